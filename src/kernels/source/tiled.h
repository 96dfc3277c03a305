// The portable GPU family: tiles in LDS, multiplied with ordinary multiply-adds.
#pragma once

#include "kernels/source/epilogue.h"
#include "kernels/source/slice_pipeline.h"

namespace gemmtune {

// A lane's elements of one operand, for Side::kReadDepth steps of K.
template <typename T, typename Side>
struct Fragment {
  T at[Side::kReadDepth][Side::kPerLane];

  // Lanes interleave their vectors, so that neighbours read neighbouring LDS banks.
  static GEMMTUNE_INLINE constexpr int rowOf(int lane, int element) {
    constexpr int kWidth = Side::kVectorWidth;
    return (element / kWidth * Side::kLanes + lane) * kWidth + element % kWidth;
  }

  // `lds` points at the lane's first element. Steps that are already held are not read again.
  GEMMTUNE_INLINE void read(const T* lds, int step) {
    if (step % Side::kReadDepth != 0) return;
    constexpr int kWidth = Side::kVectorWidth * Side::kReadDepth;  // one of the two is 1
    GEMMTUNE_UNROLL
    for (int element = 0; element < Side::kPerLane; element += Side::kVectorWidth) {
      const auto vector = loadVector<kWidth>(lds + ldsOffset<Side>(rowOf(0, element), step));
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        at[i % Side::kReadDepth][element + i / Side::kReadDepth] = vector.at[i];
      }
    }
  }
};

template <typename Problem, typename Config>
class Tiled {
  using T = typename Problem::Compute;
  using A = typename Config::A;
  using B = typename Config::B;
  using FragmentA = Fragment<T, A>;
  using FragmentB = Fragment<T, B>;
  static constexpr int kSteps = Config::kDepth / Config::kLocalSplit;

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    const TileWork work = workOf<A::kTile, B::kTile, Config::kDepth>(arguments, place.group);
    Tiled tile(place.lane);
    tile.accumulate(arguments, work);

    const auto epilogue = Epilogue<Problem>::forSplit(arguments, work.batch, work.split);
    const Index row = Index{work.tileM} * A::kTile;
    const Index column = Index{work.tileN} * B::kTile;
    const int rows = lesser<Index>(epilogue.rows - row, A::kTile);
    const int columns = lesser<Index>(arguments.n - column, B::kTile);
    if (Config::kLocalSplit == 1 && epilogue.template takesAlignedVectors<A::kVectorWidth>()) {
      tile.storeFromRegisters(epilogue, row, column, rows, columns);
    } else {
      tile.storeThroughLds(epilogue, row, column, rows, columns);
    }
  }

 private:
  GEMMTUNE_INLINE explicit Tiled(unsigned lane) : lane_(lane) {
    constexpr unsigned kLanesPerSplit = A::kLanes * B::kLanes;
    localSplit_ = lane / kLanesPerSplit;
    lane %= kLanesPerSplit;
    if constexpr (A::kLanes % 8 == 0 && B::kLanes % 4 == 0) {
      // 32 lanes cover 8 x 4, so that each of their LDS reads is at most 128 bytes.
      laneM_ = lane / 32 % (A::kLanes / 8) * 8 + lane % 8;
      laneN_ = lane / 32 / (A::kLanes / 8) * 4 + lane / 8 % 4;
    } else {
      laneM_ = lane % A::kLanes;
      laneN_ = lane / A::kLanes;
    }
  }

  GEMMTUNE_INLINE void accumulate(const KernelArguments& arguments, const TileWork& work) {
    SlicePipeline<T, Config> pipeline(arguments, work, lane_);
    const int offsetA = opaque(ldsOffset<A>(FragmentA::rowOf(laneM_, 0), localSplit_ * kSteps));
    const int offsetB = opaque(ldsOffset<B>(FragmentB::rowOf(laneN_, 0), localSplit_ * kSteps));
    FragmentA a;
    FragmentB b;
    pipeline.prime();
    if constexpr (Config::kReadAhead) {
      a.read(pipeline.a() + offsetA, 0);
      b.read(pipeline.b() + offsetB, 0);
    }

    GEMMTUNE_ROLLED
    for (int left = work.end - work.begin; left > 0; --left) {
      pipeline.prefetch();
      GEMMTUNE_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        if constexpr (Config::kReadAhead) {
          // The last step's multiplying hides the barrier and the first reads of the next slice.
          if (step == kSteps - 1) pipeline.advance();
          const FragmentA currentA = a;
          const FragmentB currentB = b;
          a.read(pipeline.a() + offsetA, (step + 1) % kSteps);
          b.read(pipeline.b() + offsetB, (step + 1) % kSteps);
          multiply(currentA, currentB, step);
        } else {
          a.read(pipeline.a() + offsetA, step);
          b.read(pipeline.b() + offsetB, step);
          multiply(a, b, step);
          if (step == kSteps - 1) pipeline.advance();
        }
      }
    }
  }

  // Back and forth, so that each multiply-add shares an operand with the one before it.
  GEMMTUNE_INLINE void multiply(const FragmentA& a, const FragmentB& b, int step) {
    GEMMTUNE_UNROLL
    for (int j = 0; j < B::kPerLane; ++j) {
      GEMMTUNE_UNROLL
      for (int turn = 0; turn < A::kPerLane; ++turn) {
        const int i = j % 2 == 0 ? turn : A::kPerLane - 1 - turn;
        sums_[j][i] += a.at[step % A::kReadDepth][i] * b.at[step % B::kReadDepth][j];
      }
    }
  }

  GEMMTUNE_INLINE void storeFromRegisters(const Epilogue<Problem>& epilogue, Index firstRow,
                                          Index firstColumn, int rows, int columns) const {
    constexpr int kWidth = A::kVectorWidth;
    constexpr int kVectors = A::kPerLane / kWidth;
    GEMMTUNE_UNROLL
    for (int j = 0; j < B::kPerLane; ++j) {
      const int column = FragmentB::rowOf(laneN_, j);
      if (column >= columns) return;
      const T* c = epilogue.c + firstRow + (firstColumn + column) * epilogue.stridesC.ld;
      T* d = epilogue.d + firstRow + (firstColumn + column) * epilogue.stridesD.ld;
      // C may be D, so the compiler cannot gather the loads ahead of the stores by itself.
      Vector<T, kWidth> values[kVectors] = {};
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(laneM_, v * kWidth);
        if (epilogue.readsC() && row < rows) values[v] = loadVector<kWidth>(c + row);
      }
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(laneM_, v * kWidth);
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          values[v].at[i] = epilogue.result(sums_[j][v * kWidth + i], values[v].at[i]);
        }
        if (row < rows) storeVector(d + row, values[v]);
      }
    }
  }

  // Serves any D, and is where local splits meet. In each round every lane gives some columns.
  GEMMTUNE_INLINE void storeThroughLds(const Epilogue<Problem>& epilogue, Index firstRow,
                                       Index firstColumn, int rows, int columns) const {
    constexpr int kRoundElements = Config::kColumnsPerRound * B::kLanes * A::kTile;
    T* const lds = reinterpret_cast<T*>(sharedMemory());
    GEMMTUNE_UNROLL
    for (int firstJ = 0; firstJ < B::kPerLane; firstJ += Config::kColumnsPerRound) {
      barrier();
      GEMMTUNE_UNROLL
      for (int j = 0; j < Config::kColumnsPerRound; ++j) {
        // Wide stores would tie the sums to adjacent registers, and so to the banks that A is in.
        volatile T* column =
            lds + localSplit_ * kRoundElements + (j * B::kLanes + laneN_) * A::kTile;
        GEMMTUNE_UNROLL
        for (int i = 0; i < A::kPerLane; ++i)
          column[FragmentA::rowOf(laneM_, i)] = sums_[firstJ + j][i];
      }
      barrier();

      GEMMTUNE_ROLLED
      for (unsigned index = lane_; index < kRoundElements; index += Config::kLanes) {
        const int row = index % A::kTile;
        const int column =
            FragmentB::rowOf(index / A::kTile % B::kLanes, firstJ + index / A::kTile / B::kLanes);
        T sum = lds[index];
        GEMMTUNE_UNROLL
        for (int split = 1; split < Config::kLocalSplit; ++split) {
          sum += lds[split * kRoundElements + index];
        }
        if (row < rows && column < columns) {
          epilogue.store(firstRow + row, firstColumn + column, sum);
        }
      }
    }
  }

  int lane_, laneM_, laneN_, localSplit_;
  T sums_[B::kPerLane][A::kPerLane] = {};
};

}  // namespace gemmtune
