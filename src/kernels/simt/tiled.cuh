// The tiled family: a SIMT GEMM for any GPU and any type, on ordinary multiply-adds. It runs in the
// skeleton of common/mainloop.cuh.
//
// A block is A::kThreads x B::kThreads x kLocalSplit threads. Each holds A::kPerThread x
// B::kPerThread accumulators, and adds to them the outer product of its two fragments for each K.
#pragma once

#include "kernels/common/copy_pipeline.cuh"

namespace gemmtune {

// A thread's elements of one operand, for Side::kReadDepth of K. A step of the main loop is
// `StepDepth` of K.
template <typename Source, typename Smem, typename Side, int StepDepth>
struct TiledFragment {
  using Stored = typename Source::Stored;

  // `k` is where the thread's part of a K tile starts.
  GEMMTUNE_INLINE TiledFragment(const KernelArguments& arguments, unsigned thread, unsigned k)
      : source(arguments), swizzle(k % kLine ^ thread % 8 * kChunk) {}

  // Threads interleave their vectors, so that neighbours read neighbouring shared memory banks.
  static GEMMTUNE_INLINE constexpr int rowOf(int thread, int element) {
    constexpr int kWidth = Side::kVectorWidth;
    return (element / kWidth * Side::kThreads + thread) * kWidth + element % kWidth;
  }

  // In a swizzled stage, this is the offset of the line that holds the element.
  static GEMMTUNE_INLINE constexpr int offsetOf(int row, int k) {
    if constexpr (Smem::kSwizzled) return (k / kLine * kLinesPerBox + row) * kLine;
    return smemOffset<Smem>(row, k);
  }

  // `smem` points at the thread's own offset. What is already held is not read again.
  GEMMTUNE_INLINE void read(const Stored* smem, int step) {
    const int k = step * StepDepth;
    if (k % Side::kReadDepth != 0) return;
    constexpr int kWidth = Side::kVectorWidth * Side::kReadDepth;  // One of the two is 1.
    GEMMTUNE_UNROLL
    for (int element = 0; element < Side::kPerThread; element += Side::kVectorWidth) {
      const int row = rowOf(0, element);
      const int inLine = (swizzle ^ (k % kLine / kChunk ^ row % 8) * kChunk) + k % kChunk;
      const auto vector =
          loadVector<kWidth>(smem + (Smem::kSwizzled ? inLine : 0) + offsetOf(row, k));
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        at[i % Side::kReadDepth][element + i / Side::kReadDepth] = source.wide(vector.at[i]);
      }
    }
  }

  // A swizzled line is 8 chunks of 16 bytes, whose numbers are XORed with the line's.
  static constexpr int kLine = 128 / sizeof(Stored), kChunk = kLine / 8;
  static constexpr int kLinesPerBox = (Smem::kTile + 7) / 8 * 8;

  Source source;
  int swizzle;
  typename Source::Wide at[Side::kReadDepth][Side::kPerThread];
};

template <typename Problem, typename Config>
class Tiled {
  using Accum = typename Problem::Accum;
  using A = typename Config::A;
  using B = typename Config::B;
  using SmemA = typename Config::SmemA;
  using SmemB = typename Config::SmemB;
  // A step is as deep as one read, so that each read is made a whole step ahead.
  static constexpr int kStepDepth = minOf(A::kReadDepth, B::kReadDepth);
  static constexpr int kSplitDepth = Config::kTileK / Config::kLocalSplit;
  using FragmentA = TiledFragment<Operand<Problem, typename Problem::A>, SmemA, A, kStepDepth>;
  using FragmentB = TiledFragment<Operand<Problem, typename Problem::B>, SmemB, B, kStepDepth>;

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    runWithCopyPipeline<Problem, Config, Tiled>(arguments, id);
  }

  GEMMTUNE_INLINE explicit Tiled(unsigned thread) {
    constexpr unsigned kThreadsPerSplit = A::kThreads * B::kThreads;
    localSplit_ = thread / kThreadsPerSplit;
    thread %= kThreadsPerSplit;
    // A warp's threads form a rectangle, which they fill pair by pair along M. Those fill the tile
    // along M.
    constexpr unsigned kPair = Config::kPairsThreads ? 2 : 1;
    constexpr unsigned kLaneLayoutM = Config::kLaneLayoutM, kLaneLayoutN = Config::kLaneLayoutN;
    const unsigned rectangle = thread / (kLaneLayoutM * kLaneLayoutN);
    threadM_ =
        rectangle % (A::kThreads / kLaneLayoutM) * kLaneLayoutM + thread / kPair % kLaneLayoutM;
    threadN_ = rectangle / (A::kThreads / kLaneLayoutM) * kLaneLayoutN +
               thread / (kPair * kLaneLayoutM) % (kLaneLayoutN / kPair) * kPair + thread % kPair;
  }

  template <typename Pipeline>
  GEMMTUNE_INLINE void accumulate(const KernelArguments& arguments, Pipeline& pipeline) {
    const int k = localSplit_ * kSplitDepth;
    mainloop<kSplitDepth / kStepDepth>(pipeline, *this, FragmentA(arguments, threadM_, k),
                                       FragmentA::offsetOf(FragmentA::rowOf(threadM_, 0), k),
                                       FragmentB(arguments, threadN_, k),
                                       FragmentB::offsetOf(FragmentB::rowOf(threadN_, 0), k));
  }

  GEMMTUNE_INLINE void multiply(const FragmentA& a, const FragmentB& b, int step) {
    GEMMTUNE_UNROLL
    for (int k = 0; k < kStepDepth; ++k) multiplyAccumulate(a, b, step * kStepDepth + k);
    if constexpr (Config::kFencesSteps) schedulingFence();
#ifdef __AMDGCN__
    // The stores to shared memory that come next can branch. AMD's compiler would put off all of
    // the K tile's multiplying until after them, and keep every operand in a register until then.
    if (step == kSplitDepth / kStepDepth - (Config::kReadAhead ? 2 : 1)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < B::kPerThread; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < A::kPerThread; ++i) pinInRegister(accum_[j][i]);
      }
    }
#endif
  }

  template <typename Output>
  GEMMTUNE_INLINE void store(Output& output) const {
    if constexpr (Problem::kPlain && !kIsComplex<Accum> && Config::kLocalSplit == 1 &&
                  A::kVectorWidth <= Output::kWidth) {
      PlainTarget<Accum> target;
      if (output.template findPlainTarget<A::kVectorWidth>(target)) {
        return storeFromRegisters(target, output.rows, output.columns);
      }
    }
    storeThroughSmem(output);
  }

 private:
  // The order is serpentine, so that each multiply-add reuses an operand of the one before it. The
  // reused one is the one read along K, whose register bank changes with k.
  GEMMTUNE_INLINE void multiplyAccumulate(const FragmentA& a, const FragmentB& b, int k) {
    constexpr bool kSharesA = A::kReadDepth > B::kReadDepth;
    constexpr int kRun = kSharesA ? B::kPerThread : A::kPerThread;
    GEMMTUNE_UNROLL
    for (int shared = 0; shared < (kSharesA ? A::kPerThread : B::kPerThread); ++shared) {
      GEMMTUNE_UNROLL
      for (int iter = 0; iter < kRun; ++iter) {
        const int other = shared % 2 == 0 ? iter : kRun - 1 - iter;
        const int i = kSharesA ? shared : other, j = kSharesA ? other : shared;
        multiplyAdd(accum_[j][i], a.at[k % A::kReadDepth][i], b.at[k % B::kReadDepth][j]);
      }
    }
  }

  GEMMTUNE_INLINE void storeFromRegisters(const PlainTarget<Accum>& target, int rows,
                                          int columns) const {
    constexpr int kWidth = A::kVectorWidth;
    constexpr int kVectors = A::kPerThread / kWidth;
    GEMMTUNE_UNROLL
    for (int j = 0; j < B::kPerThread; ++j) {
      const int column = FragmentB::rowOf(threadN_, j);
      if (column >= columns) return;

      // C may be D, so the compiler cannot gather the loads ahead of the stores by itself.
      Vector<Accum, kWidth> values[kVectors] = {};
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(threadM_, v * kWidth);
        if (target.c != nullptr && row < rows) {
          values[v] = loadVector<kWidth>(target.c + column * target.ldc + row);
        }
      }
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(threadM_, v * kWidth);
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          values[v].at[i] = target.result(accum_[j][v * kWidth + i], values[v].at[i]);
        }
        if (row < rows) storeVector(target.d + column * target.ldd + row, values[v]);
      }
    }
  }

  // This path serves any D, and also adds up the local splits. In each round, every thread stages
  // some of its columns.
  template <typename Output>
  GEMMTUNE_INLINE void storeThroughSmem(Output& output) const {
    constexpr int kStride = Config::kStagedStride;
    constexpr int kPerRound = Config::kColumnsPerRound;
    Accum* const staged = reinterpret_cast<Accum*>(sharedMemory());
    syncThreads();
    GEMMTUNE_NO_UNROLL
    for (int first = 0; first < B::kPerThread; first += kPerRound) {
      GEMMTUNE_UNROLL
      for (int each = 0; each < B::kPerThread; each += kPerRound) {
        if (!isIteration(each, first)) continue;
        GEMMTUNE_UNROLL
        for (int j = 0; j < kPerRound; ++j) {
          stage(staged + ((localSplit_ * kPerRound + j) * B::kThreads + threadN_) * kStride,
                accum_[each + j]);
        }
      }
      output.template storeStaged<SmemA::kTile, kPerRound * B::kThreads, kStride,
                                  Config::kLocalSplit, Config::kStagesVectors>(
          staged, [&](Coord coord) {
            return Coord{coord.row, FragmentB::rowOf(coord.column % B::kThreads,
                                                     first + coord.column / B::kThreads)};
          });
    }
  }

  // A wide store ties accumulators to adjacent registers. Swapping their pairs keeps each out of
  // the register bank that its element of A is in.
  GEMMTUNE_INLINE void stage(Accum* column, const Accum (&accum)[A::kPerThread]) const {
    if constexpr (Config::kStagesVectors) {
      GEMMTUNE_UNROLL
      for (int first = 0; first < A::kPerThread; first += A::kVectorWidth) {
        Vector<Accum, A::kVectorWidth> vector;
        GEMMTUNE_UNROLL
        for (int i = 0; i < A::kVectorWidth; ++i) vector.at[i ^ 1] = accum[first + i];
        storeVector(column + FragmentA::rowOf(threadM_, first), vector);
      }
    } else {
#ifdef __AMDGCN__
      // AMD's compiler would reach a volatile through flat stores, and wait for each.
      Accum* const oneByOne = column;
#else
      Conditional<kIsComplex<Accum>, Accum, volatile Accum>* const oneByOne = column;
#endif
      GEMMTUNE_UNROLL
      for (int i = 0; i < A::kPerThread; ++i) oneByOne[FragmentA::rowOf(threadM_, i)] = accum[i];
    }
  }

  int threadM_, threadN_, localSplit_;
  Accum accum_[B::kPerThread][A::kPerThread] = {};
};

}  // namespace gemmtune
