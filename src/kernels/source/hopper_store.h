// From a warp group's registers to D, through its own staging area.
#pragma once

#include "kernels/source/bulk_copies.h"
#include "kernels/source/mma_blocks.h"
#include "kernels/source/tile_output.h"

namespace gemmtune {

template <typename Config, typename A = typename Config::A, typename B = typename Config::B>
struct WarpGroup : Team<A::kPerWarpGroup, B::kPerWarpGroup, 128,
                        A::kWarpGroups * B::kWarpGroups * A::kMembers * B::kMembers> {
  GEMMTUNE_INLINE void synchronise() const {
    asm volatile("bar.sync %0, 128;" ::"r"(1 + number) : "memory");
  }

  int number;  // within the group
};

template <typename Problem, typename Config>
class HopperStore {
  using Sum = typename Problem::Sum;
  using Output = typename Problem::Output;
  using Destination = TileOutput<Problem, typename Config::Split, WarpGroup<Config>>;
  static constexpr int kBlocks = Config::A::kPerWarpGroup / 64;
  static constexpr int kColumns = Config::B::kPerWarpGroup;
  static constexpr int kBulkColumns = Config::kBulkColumns;

 public:
  using Sums = Sum[kBlocks][kColumns / 2];

  GEMMTUNE_INLINE explicit HopperStore(WarpGroup<Config> team) : team_(team) {}

  GEMMTUNE_INLINE void store(const KernelArguments& arguments, const TensorMap& map,
                             const TileWork& work, int row, int column, const Sums& sums) {
    Destination output(arguments, work, team_, row, column);
    if constexpr (kBulkColumns > 0) {
      if (arguments.hasMapOfD && output.isAlone() && !output.epilogue.readsC()) {
        return storeInBulk(output, map, {row, column, static_cast<int>(work.batch)}, sums);
      }
      finish();
      team_.synchronise();
    }
    if constexpr (Config::Split::kInCluster) {
      // The staging areas lie over the ring, which other warp groups may still be reading.
      asm volatile("bar.sync 15, %0;" ::"n"(128 * Config::A::kWarpGroups * Config::B::kWarpGroups)
                   : "memory");
    }
    storeInRounds(output, sums);
    output.finish(reinterpret_cast<int*>(staging()));
  }

  // Shared memory must outlast the stores that read it.
  GEMMTUNE_INLINE void finish() const {
    if (kBulkColumns > 0 && team_.lane == 0) awaitStoresRead<0>();
  }

 private:
  GEMMTUNE_INLINE char* staging() const {
    return sharedMemory() + Config::kStagingOffset + team_.number * Config::kStagingBytes;
  }

  GEMMTUNE_INLINE void storeInRounds(Destination& output, const Sums& sums) const {
    constexpr int kPerRound = Config::kColumnsPerRound;
    constexpr int kRoundsPerBlock = kColumns / kPerRound;
    constexpr int kStride = 64 + 4;
    Sum* const staged = reinterpret_cast<Sum*>(staging());
    GEMMTUNE_ROLLED
    for (int round = 0; round < kBlocks * kRoundsPerBlock; ++round) {
      GEMMTUNE_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        stageSums<kPerRound, kStride>(staged + team_.lane / 32 * 16, sums[block],
                                      round - block * kRoundsPerBlock, team_.lane);
      }
      output.template drain<64, kPerRound, kStride, 1>(staged, [&](Cell cell) {
        return Cell{round / kRoundsPerBlock * 64 + cell.row,
                    round % kRoundsPerBlock * kPerRound + cell.column};
      });
    }
  }

  // The stores go on while the next tile is multiplied. A piece is 64 rows by kBulkColumns, as
  // boxes whose lines are 128 bytes of a column.
  GEMMTUNE_INLINE void storeInBulk(const Destination& output, const TensorMap& map, Corner corner,
                                   const Sums& sums) {
    constexpr int kBoxRows = 128 / sizeof(Output);
    constexpr int kBoxBytes = kBulkColumns * 128;
    GEMMTUNE_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      GEMMTUNE_UNROLL
      for (int first = 0; first < kColumns; first += kBulkColumns) {
        char* const piece = staging() + piece_ * (64 / kBoxRows * kBoxBytes);
        piece_ = piece_ == Config::kBulkPieces - 1 ? 0 : piece_ + 1;
        GEMMTUNE_UNROLL
        for (int column = 0; column < kBulkColumns; column += 8) {
          writeColumns(output, piece + column * 128, &sums[block][(first + column) / 2]);
        }
        publishToBulkCopies();
        // The barrier then also says that the next piece is free.
        if (team_.lane == 0) awaitStoresRead<Config::kBulkPieces - 2>();
        team_.synchronise();
        if (team_.lane != 0) continue;
        GEMMTUNE_UNROLL
        for (int box = 0; box < 64 / kBoxRows; ++box) {
          storeBox(
              map,
              {corner.position + 64 * block + box * kBoxRows, corner.line + first, corner.batch},
              sharedAddressOf(piece + box * kBoxBytes));
        }
        commitStores();
      }
    }
  }

  // Of a row and one of 8 columns within a piece.
  static GEMMTUNE_INLINE int swizzledOffset(int row, int column) {
    const int byte = row * sizeof(Output);
    return byte / 128 * kBulkColumns * 128 + column * 128 + (byte % 128 ^ column * 16);
  }

  // The lane's four sums of 8 columns.
  GEMMTUNE_INLINE void writeColumns(const Destination& output, char* lines, const Sum* sums) const {
    const unsigned lane = team_.lane;
    const auto value = [&](int sum) { return output.epilogue.scaled(sums[sum]); };
    if constexpr (sizeof(Output) == 2) {
      const auto pair = [&](int sum) {
        return kSame<Output, Half> ? halvesOf(value(sum), value(sum + 1))
                                   : bfloatsOf(value(sum), value(sum + 1));
      };
      const unsigned line =
          sharedAddressOf(lines + swizzledOffset(lane / 32 * 16 + lane / 8 % 2 * 8, lane % 8));
      asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(line),
                   "r"(pair(0)), "r"(pair(2))
                   : "memory");
    } else {
      GEMMTUNE_UNROLL
      for (int sum = 0; sum < 4; ++sum) {
        const int offset =
            swizzledOffset(lane / 32 * 16 + rowOfSum(lane, sum), columnOfSum(lane, sum));
        *reinterpret_cast<Output*>(lines + offset) = convert<Output>(value(sum));
      }
    }
  }

  WarpGroup<Config> team_;
  int piece_ = 0;
};

}  // namespace gemmtune
