// The mfma family: a GEMM on AMD's matrix cores, with MFMA on CDNA and WMMA on RDNA.
//
//     for each tile from the GroupScheduler:                       this file
//       for each K tile: issue its instructions, and between       mainloop.cuh, schedule.cuh
//         them move later K tiles towards the fragments            operand_paths.cuh
//       store the accumulators, directly or through LDS            vector_stores.cuh
//
// A workgroup is A::kWaves x B::kWaves x kLocalSplit waves. An instruction's blocks are laid out, M
// first, as a tile of A::kRows x B::kRows, and each wave holds A::kTiles x B::kTiles of those.
#pragma once

#include "kernels/amd/mainloop.cuh"
#include "kernels/amd/packed_to_lds.cuh"
#include "kernels/amd/scaled_path.cuh"
#include "kernels/amd/vector_stores.cuh"

namespace gemmtune {

// Workgroups are dealt out to the chiplets in turn, and each chiplet has its own L2. This renumbers
// them so that, within each group, those of one chiplet are adjacent. A group of 0 is all of them.
template <unsigned Chiplets>
GEMMTUNE_INLINE constexpr unsigned byChiplet(unsigned block, unsigned blocks, unsigned group) {
  if constexpr (Chiplets == 1) return block;
  const unsigned whole = group < Chiplets ? blocks : group / Chiplets * Chiplets;
  const unsigned inGroup = block % whole;
  const unsigned first = block - inGroup;
  const unsigned share = minOf(whole, blocks - first) / Chiplets;
  if (inGroup >= share * Chiplets) return block;
  return first + inGroup % Chiplets * share + inGroup / Chiplets;
}

template <typename Problem, typename Config>
class Mfma {
  using Accum = typename Problem::Accum;
  using A = typename Config::A;
  using B = typename Config::B;
  using Instruction = WaveInstruction<Problem, typename Config::Instruction>;
  using Stores = VectorStores<Problem, Config>;
  static constexpr int kWave = Instruction::kWave;
  static constexpr int kWaveRows = A::kRows * A::kTiles;
  static constexpr int kWaveColumns = B::kRows * B::kTiles;
  static constexpr int kRows = kWaveRows * A::kWaves;
  static constexpr int kColumns = Config::kColumnsPerRound;
  static constexpr int kStride = Config::kStagingStride;
  // A lane's accumulators of one tile along N, and how many of them at a time are adjacent in D.
  static constexpr int kPerColumnTile = A::kTiles * Instruction::kAccums;
  static constexpr int kAdjacent =
      A::kVectorWidth * (Config::kSourceSwap ? 1 : Instruction::kAccumRun);

  static constexpr bool kPacked = kIsPacked<typename Problem::A::Stored>;
  static constexpr bool kScalesA = BlocksOfA::kExist && (!kPacked || kIsMicroscaled);
  static constexpr bool kScalesB = BlocksOfB::kExist;

  // A packed weight, as it lies in LDS.
  struct Dequantized : Problem::A {
    using Stored = typename Problem::A::Multiplied;
  };

  template <bool IsA>
  struct Of {
    using Traits = Conditional<IsA, Conditional<kPacked, Dequantized, typename Problem::A>,
                               typename Problem::B>;
    using Side = Conditional<IsA, A, B>;
    using Smem = Conditional<IsA, typename Config::SmemA, typename Config::SmemB>;
    using Fragment = Conditional<IsA && kPacked && kIsMicroscaled, Fp4Fragment<Side, Instruction>,
                                 MfmaFragment<Problem, Traits, Side, Instruction, Config::kUnroll>>;
    static constexpr int kSmemStart = IsA ? 0 : Config::SmemA::kSmemBytes;
  };

  template <bool IsA>
  using UnscaledPath =
      Conditional<IsA && kPacked,
                  ThroughLds<Problem, Of<IsA>, PackedToLds<Problem, Config, Of<IsA>>>,
                  OperandPath<Problem, Config, Of<IsA>>>;
  template <bool IsA>
  using Path =
      Conditional<(IsA ? kScalesA : kScalesB),
                  ScaledPath<UnscaledPath<IsA>, Config, Instruction, IsA>, UnscaledPath<IsA>>;

 public:
  static constexpr int kPerStep = Config::kUnroll * A::kTiles * B::kTiles;

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    using Scheduler = GroupScheduler<Config>;
    Scheduler scheduler(arguments,
                        byChiplet<Config::kChiplets>(id.block, id.blocks, Config::kChipletGroup),
                        id.blocks);
    for (;; syncThreads()) {
      const GroupTile work = inScalars(scheduler.take(id.thread));
      if constexpr (kIsGrouped) {
        if (!work.exists) return;
      }
      // Nothing that follows from the thread's number is to stay in a register for the next tile.
      Mfma tile(Scheduler::kLoops ? opaque(id.thread) : id.thread);
      tile.accumulate(arguments, work);
      tile.store(arguments, work);
      if (!Scheduler::kLoops || scheduler.isDone()) return;
    }
  }

  // K is outermost, so that no instruction waits for the result of the one before it. With
  // kSourceSwap, the instruction computes the transposed tile, so that lanes lie along M.
  template <typename InputsA, typename InputsB>
  GEMMTUNE_INLINE void multiply(int n, const InputsA& a, const InputsB& b) {
    const int i = n % A::kTiles, j = n / A::kTiles % B::kTiles, k = n / A::kTiles / B::kTiles;
    if constexpr (kIsMicroscaled) {
      accum_[j][i] =
          product(a.at[i][k], b.at[j][k], accum_[j][i], a.scaleOf(i, 0), b.scaleOf(j, 0));
    } else if constexpr (kScalesA || kScalesB) {
      multiplyScaled(n, a, b);
    } else {
      accum_[j][i] = product(a.at[i][k], b.at[j][k], accum_[j][i]);
    }
  }

  template <typename InputsA, typename InputsB>
  GEMMTUNE_INLINE void multiplyAll(const InputsA& a, const InputsB& b) {
    GEMMTUNE_UNROLL
    for (int n = 0; n < kPerStep; ++n) multiply(n, a, b);
  }

  // Left to itself, clang 22 mixes many accumulators with the rest, and moves them about in the
  // loop.
  GEMMTUNE_INLINE void pinAccums() {
    if constexpr (Config::kAccumsInAgprs) {
      GEMMTUNE_UNROLL
      for (int n = 0; n < A::kTiles * B::kTiles; ++n)
        pinInAgprs(accum_[n / A::kTiles][n % A::kTiles]);
    }
  }

 private:
  GEMMTUNE_INLINE explicit Mfma(unsigned thread)
      : thread_(thread), wave_(uniform(thread / kWave)) {}

  // What was found in LDS is the same for all lanes, but the compiler cannot know that.
  static GEMMTUNE_INLINE GroupTile inScalars(GroupTile work) {
    if constexpr (kIsGrouped) {
      const auto move = [](auto&... values) GEMMTUNE_LAMBDA {
        ((values = uniform(static_cast<int>(values))), ...);
      };
      move(work.exists, work.batch, work.tileM, work.tileN, work.origin, work.first, work.last);
    }
    return work;
  }

  using Input = typename Instruction::Input;
  using Accums = typename Instruction::Accums;

  static GEMMTUNE_INLINE Accums product(Input a, Input b, Accums accum, int scaleA = 0,
                                        int scaleB = 0) {
    return Config::kSourceSwap ? Instruction::multiply(b, a, accum, scaleB, scaleA)
                               : Instruction::multiply(a, b, accum, scaleA, scaleB);
  }

  // Here K is innermost. A tile's step is summed from zero, and is scaled and added in the shadow
  // of the next tile's instructions.
  template <typename InputsA, typename InputsB>
  GEMMTUNE_INLINE void multiplyScaled(int n, const InputsA& a, const InputsB& b) {
    const int tile = n / Config::kUnroll, k = n % Config::kUnroll;
    Accums& partial = partials_[tile % 2];
    partial =
        product(a.at[tile % A::kTiles][k], b.at[tile / A::kTiles][k], k == 0 ? Accums{} : partial);
    if (k == Config::kUnroll - 1 && tile > 0) addScaled(tile - 1, a, b);
    if (n == kPerStep - 1) addScaled(tile, a, b);
  }

  template <typename InputsA, typename InputsB>
  GEMMTUNE_INLINE void addScaled(int tile, const InputsA& a, const InputsB& b) {
    const int i = tile % A::kTiles, j = tile / A::kTiles;
    Accums scales;
    GEMMTUNE_UNROLL
    for (int index = 0; index < Instruction::kAccums; ++index) {
      scales[index] = 1;
      if constexpr (kScalesA) scales[index] *= a.scaleOf(i, index);
      if constexpr (kScalesB) scales[index] *= b.scaleOf(j, index);
    }
    accum_[j][i] += scales * partials_[tile % 2];
    // The compiler would otherwise put off the additions, and hold every tile's partial sums.
    pinInRegister(accum_[j][i]);
  }

  GEMMTUNE_INLINE unsigned lane() const { return thread_ % kWave; }
  GEMMTUNE_INLINE int waveM() const { return wave_ % A::kWaves; }
  GEMMTUNE_INLINE int waveN() const { return wave_ / A::kWaves % B::kWaves; }
  GEMMTUNE_INLINE int localSplit() const {
    return Config::kLocalSplit == 1 ? 0 : wave_ / A::kWaves / B::kWaves;
  }

  GEMMTUNE_INLINE void accumulate(const KernelArguments& arguments, const GroupTile& work) {
    using PathA = Path<true>;
    using PathB = Path<false>;
    const int k = localSplit() * (Config::kTileK / Config::kLocalSplit);
    const Coord block = placeOfBlock(Instruction::blockOf(lane()));
    const RowAndK inA = Of<true>::Fragment::firstOf(lane());
    const RowAndK inB = Of<false>::Fragment::firstOf(lane());
    PathA a(arguments, {work, work.batch, work.tileM}, thread_,
            {waveM() * kWaveRows + rowInWave<A>(0, block.row) + inA.row, k + inA.k});
    PathB b(arguments, {work, work.batch, work.tileN}, thread_,
            {waveN() * kWaveColumns + rowInWave<B>(0, block.column) + inB.row, k + inB.k});
    MfmaMainloop<Config, Mfma, PathA, PathB>(*this, a, b).run(work, work.depth(arguments), wave_);
  }

  GEMMTUNE_INLINE void store(const KernelArguments& arguments, const GroupTile& work) {
    // The stores' addresses would otherwise be worked out before the main loop, and held during it.
    thread_ = opaque(static_cast<int>(thread_));
    constexpr int kAllColumns = kWaveColumns * B::kWaves;
    TileEpilogue<Problem, typename Config::Split,
                 ThreadGroup<kRows, kAllColumns, Config::kThreads, 1>>
        general(arguments, work, {static_cast<int>(thread_), 0}, work.firstRow<true, kRows>(),
                work.firstRow<false, kAllColumns>(), work.range());
    Stores stores(arguments, work);
    const bool usual = general.isUnsplit() && stores.applies();
    if constexpr (!Config::Store::kRemaps) {
      if (usual) return storeDirectly(stores);
    }

    // In each round, every wave stages some of its columns. Local splits are added on the way out.
    Accum* const staged = reinterpret_cast<Accum*>(sharedMemory());
    Accum* const own =
        staged + (localSplit() * B::kWaves + waveN()) * kColumns * kStride + waveM() * kWaveRows;
    syncThreads();
    GEMMTUNE_NO_UNROLL
    for (int first = 0; first < kWaveColumns; first += kColumns) {
      const auto coordOf = [&](Coord coord) {
        return Coord{coord.row,
                     coord.column / kColumns * kWaveColumns + first + coord.column % kColumns};
      };
      stage(own, first);
      if constexpr (Config::Store::kRemaps) {
        if (usual) {
          storeRemapped(stores, staged, coordOf, thread_);
          continue;
        }
      }
      general.template storeStaged<kRows, kColumns * B::kWaves, kStride, Config::kLocalSplit>(
          staged, coordOf);
    }
    if (Config::Store::kRemaps && usual) return stores.finish();
    general.finish(reinterpret_cast<int*>(sharedMemory()));
  }

  // Returns where a block starts in the instruction's tile.
  static GEMMTUNE_INLINE Coord placeOfBlock(unsigned block) {
    return {static_cast<int>(block * Instruction::kSide % A::kRows),
            static_cast<int>(block * Instruction::kSide / A::kRows * Instruction::kSide)};
  }

  // A lane's accumulators are numbered so that those which are adjacent in D follow each other.
  struct AccumIndex {
    int i, j, index;
  };

  static GEMMTUNE_INLINE AccumIndex accumIndexOf(unsigned number) {
    constexpr unsigned kWidth = A::kVectorWidth;
    const unsigned inColumn = number % kPerColumnTile;
    return {static_cast<int>(inColumn / (kWidth * Instruction::kAccums) * kWidth + number % kWidth),
            static_cast<int>(number / kPerColumnTile),
            static_cast<int>(inColumn / kWidth % Instruction::kAccums)};
  }

  // Returns an accumulator's place in the wave's tile. It is the sum of coordOf(lane, 0) and
  // coordOf(0, number).
  static GEMMTUNE_INLINE Coord coordOf(unsigned lane, unsigned number) {
    const AccumIndex place = accumIndexOf(number);
    const unsigned stacked = Instruction::rowOfAccum(lane, place.index);
    const Coord block = placeOfBlock(stacked / Instruction::kSide);
    const int across = stacked % Instruction::kSide, line = Instruction::lineOf(lane);
    return {rowInWave<A>(place.i, block.row + (Config::kSourceSwap ? line : across)),
            rowInWave<B>(place.j, block.column + (Config::kSourceSwap ? across : line))};
  }

  template <int Width>
  GEMMTUNE_INLINE Vector<Accum, Width> vectorAt(int number) const {
    Vector<Accum, Width> vector;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) {
      const AccumIndex place = accumIndexOf(number + i);
      vector.at[i] = accum_[place.j][place.i][place.index];
    }
    return vector;
  }

  // In a loop, the compiler would gather all the vectors beforehand, in as many registers again.
  template <int Width>
  GEMMTUNE_INLINE Vector<Accum, Width> pinnedVectorAt(int number) const {
    Vector<Accum, Width> vector = vectorAt<Width>(number);
    GEMMTUNE_UNROLL
    for (Accum& accum : vector.at) pinInRegister(accum);
    return vector;
  }

  // Finds the nth of the vectors [First, End) by branches, since registers cannot be indexed.
  template <int First, int End>
  GEMMTUNE_INLINE typename Stores::Accums pick([[maybe_unused]] int n) const {
    constexpr int kMiddle = (First + End) / 2;
    if constexpr (End - First > 1) {
      return n < kMiddle ? pick<First, kMiddle>(n) : pick<kMiddle, End>(n);
    } else {
      return pinnedVectorAt<Stores::kWidth>(First * Stores::kWidth);
    }
  }

  // Features are too much code to repeat for every vector, so they get a loop.
  GEMMTUNE_INLINE void storeDirectly(Stores& stores) const {
    constexpr int kWidth = Stores::kWidth;
    constexpr int kVectors = B::kTiles * kPerColumnTile / kWidth;
    const Coord own = coordOf(lane(), 0);
    const auto coordAt = [&](int n) GEMMTUNE_LAMBDA {
      const Coord fixed = coordOf(0, n * kWidth);
      return Coord{waveM() * kWaveRows + own.row + fixed.row,
                   waveN() * kWaveColumns + own.column + fixed.column};
    };
    if constexpr (Problem::kHasFeatures) {
      GEMMTUNE_NO_UNROLL
      for (int n = 0; n < kVectors; ++n) {
        stores.template store<1>([&](int) GEMMTUNE_LAMBDA { return coordAt(n); },
                                 [&](int) GEMMTUNE_LAMBDA { return pick<0, kVectors>(n); });
      }
    } else {
      constexpr int kBatch = Config::Store::kBatch;
      unrolled<0, (kVectors + kBatch - 1) / kBatch>([&](auto batch) GEMMTUNE_LAMBDA {
        constexpr int kFirst = batch.kValue * kBatch;
        stores.template store<minOf(kBatch, kVectors - kFirst)>(
            [&](int i) GEMMTUNE_LAMBDA { return coordAt(kFirst + i); },
            [&](int i) GEMMTUNE_LAMBDA { return vectorAt<kWidth>((kFirst + i) * kWidth); });
      });
    }
    stores.finish();
  }

  // Stages those of the lane's accumulators that lie in the round's columns.
  GEMMTUNE_INLINE void stage(Accum* staged, int firstColumn) const {
    constexpr int kWidth = minOf<int>(kAdjacent, 16 / sizeof(Accum));
    constexpr int kPerGroup = A::kVectorWidth * Instruction::kAccums;
    const Coord own = coordOf(lane(), 0);
    GEMMTUNE_UNROLL
    for (int j = 0; j < B::kTiles; ++j) {
      GEMMTUNE_UNROLL
      for (int first = j * kPerColumnTile; first < j * kPerColumnTile + kPerGroup;
           first += kWidth) {
        const unsigned column = own.column - firstColumn + coordOf(0, first).column;
        if (column >= kColumns) continue;
        GEMMTUNE_UNROLL
        for (int group = 0; group < kPerColumnTile; group += kPerGroup) {
          storeVector(staged + column * kStride + own.row + coordOf(0, first + group).row,
                      pinnedVectorAt<kWidth>(first + group));
        }
      }
    }
  }

  // Adjacent threads read adjacent vectors of the staged columns.
  template <typename CoordOf>
  static GEMMTUNE_INLINE void storeRemapped(Stores& stores, const Accum* staged,
                                            const CoordOf& coordOf, unsigned thread) {
    constexpr int kWidth = Stores::kWidth;
    constexpr int kPiece = minOf<int>(kWidth, 16 / sizeof(Accum));
    constexpr unsigned kPerColumn = kRows / kWidth;
    constexpr int kStagedColumns = kColumns * B::kWaves;
    constexpr int kVectors = kPerColumn * kStagedColumns;
    constexpr int kBatch = minOf(Config::Store::kBatch, ceilDiv(kVectors, Config::kThreads));
    syncThreads();
    GEMMTUNE_NO_UNROLL
    for (unsigned first = thread; first < kVectors; first += kBatch * Config::kThreads) {
      const auto inStaged = [&](int i) GEMMTUNE_LAMBDA {
        const unsigned index = minOf<unsigned>(first + i * Config::kThreads, kVectors - 1);
        return Coord{static_cast<int>(index % kPerColumn * kWidth),
                     static_cast<int>(index / kPerColumn)};
      };
      stores.template store<kBatch>(
          [&](int i) GEMMTUNE_LAMBDA {
            return first + i * Config::kThreads < kVectors ? coordOf(inStaged(i)) : Coord{kRows, 0};
          },
          [&](int i) GEMMTUNE_LAMBDA {
            const Accum* const from = staged + inStaged(i).column * kStride + inStaged(i).row;
            typename Stores::Accums sum;
            GEMMTUNE_UNROLL
            for (int split = 0; split < Config::kLocalSplit; ++split) {
              GEMMTUNE_UNROLL
              for (int row = 0; row < kWidth; row += kPiece) {
                const auto piece =
                    loadVector<kPiece>(from + split * kStagedColumns * kStride + row);
                GEMMTUNE_UNROLL
                for (int e = 0; e < kPiece; ++e) {
                  sum.at[row + e] = split == 0 ? piece.at[e] : sum.at[row + e] + piece.at[e];
                }
              }
            }
            return sum;
          });
    }
    syncThreads();
  }

  unsigned thread_, wave_;
  Accums accum_[B::kTiles][A::kTiles] = {};
  Accums partials_[2];
};

}  // namespace gemmtune
