// A warp group's finished tile of 16- or 32-bit elements, on its way from registers to D.
//
// A piece is 64 rows by Config::kPieceColumns. It is staged as boxes whose lines are 128 bytes of a
// column, in a ring of Config::kStagedPieces.
#pragma once

#include "kernels/source/bulk_copies.h"
#include "kernels/source/mma_blocks.h"
#include "kernels/source/numbers.h"

namespace gemmtune {

template <typename Problem, typename Config, typename Team>
class HopperPieces {
  using Output = typename Problem::Output;
  static constexpr int kColumns = Config::kPieceColumns;
  static constexpr int kPiecesPerBlock = Team::kColumns / kColumns;
  static constexpr int kPieces = Team::kRows / 64 * kPiecesPerBlock;
  static constexpr int kPerWord = sizeof(Output) == 2 ? 2 : 1;
  static constexpr int kWordsPerPiece = kColumns / 2 / kPerWord;
  static constexpr int kBoxRows = 32 * kPerWord;
  static constexpr int kBoxes = 64 / kBoxRows;
  static constexpr int kBoxBytes = kColumns * 128;

 public:
  GEMMTUNE_INLINE HopperPieces(const KernelArguments& arguments, const TensorMap& map, Team team)
      : arguments_(arguments), map_(map), team_(team) {}

  // Every piece of the tile before must have been sent.
  template <typename Sums, typename Epilogue>
  GEMMTUNE_INLINE void take(const Sums& sums, const Epilogue& epilogue, Corner corner) {
    constexpr int kPerBlock = Team::kColumns / 2;
    GEMMTUNE_UNROLL
    for (int word = 0; word < kPieces * kWordsPerPiece; ++word) {
      const auto* const from = &sums[word * kPerWord / kPerBlock][word * kPerWord % kPerBlock];
      if constexpr (kSame<Output, Half>) {
        words_[word] = halvesOf(epilogue.scaled(from[0]), epilogue.scaled(from[1]));
      } else if constexpr (kSame<Output, BFloat16>) {
        words_[word] = bfloatsOf(epilogue.scaled(from[0]), epilogue.scaled(from[1]));
      } else {
        words_[word] = bitCast<unsigned>(convert<Output>(epilogue.scaled(from[0])));
      }
    }
    team_.forgetLane();
    corner_ = corner;
    next_ = 0;
  }

  GEMMTUNE_INLINE void sendNext() {
    if (next_ == kPieces) return;
    char* const piece = team_.staging() + slot_ * kBoxes * kBoxBytes;
    slot_ = slot_ == Config::kStagedPieces - 1 ? 0 : slot_ + 1;
    // Registers cannot be indexed, so every piece has its own stores.
    GEMMTUNE_UNROLL
    for (int each = 0; each < kPieces; ++each) {
      if (isPass(each, next_)) stage(piece, &words_[each * kWordsPerPiece]);
    }
    const Corner corner{corner_.position + next_ / kPiecesPerBlock * 64,
                        corner_.line + next_ % kPiecesPerBlock * kColumns, corner_.batch};
    ++next_;
    if (arguments_.hasMapOfD) {
      copyInBulk(piece, corner);
    } else {
      copyByLanes(piece, corner);
    }
  }

  GEMMTUNE_INLINE void sendRest() {
    GEMMTUNE_ROLLED
    while (next_ != kPieces) sendNext();
  }

  // Tells the compiler that the words need no registers before this point.
  GEMMTUNE_INLINE void forget() {
    GEMMTUNE_UNROLL
    for (unsigned& word : words_) word = 0;
  }

  // Until the bulk copies have read the staging area.
  GEMMTUNE_INLINE void awaitStaging() const {
    if (team_.lane == 0) awaitStoresRead<0>();
  }

 private:
  static GEMMTUNE_INLINE int swizzledOffset(unsigned row, unsigned column) {
    const unsigned byte = row * sizeof(Output);
    return byte / 128 * kBoxBytes + column * 128 + (byte % 128 ^ column % 8 * 16);
  }

  GEMMTUNE_INLINE void stage(char* piece, const unsigned* words) const {
    const unsigned lane = team_.lane;
    const unsigned firstRow = lane / 32 * 16;
    GEMMTUNE_UNROLL
    for (int column = 0; column < kColumns; column += 8, words += 4 / kPerWord) {
      char* const lines = piece + column * 128;
      if constexpr (kPerWord == 2) {
        const char* const line = lines + swizzledOffset(firstRow + lane / 8 % 2 * 8, lane % 8);
        asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(
                         sharedAddressOf(line)),
                     "r"(words[0]), "r"(words[1])
                     : "memory");
      } else {
        GEMMTUNE_UNROLL
        for (int sum = 0; sum < 4; ++sum) {
          const int offset = swizzledOffset(firstRow + rowOfSum(lane, sum), columnOfSum(lane, sum));
          *reinterpret_cast<unsigned*>(lines + offset) = words[sum];
        }
      }
    }
  }

  GEMMTUNE_INLINE void copyInBulk(const char* piece, Corner corner) const {
    publishToBulkCopies();
    // The barrier then also says that the next slot is free.
    if (team_.lane == 0) awaitStoresRead<Config::kStagedPieces - 2>();
    team_.synchronise();
    if (team_.lane != 0) return;
    GEMMTUNE_UNROLL
    for (int box = 0; box < kBoxes; ++box) {
      storeBox(map_, {corner.position + box * kBoxRows, corner.line, corner.batch},
               sharedAddressOf(piece + box * kBoxBytes));
    }
    commitStores();
  }

  // For a D that is not aligned. A warp takes a line, and a lane a word of it.
  GEMMTUNE_INLINE void copyByLanes(const char* piece, Corner corner) const {
    constexpr int kColumnsAtOnce = 4 / kBoxes;
    const KernelStrides& strides = arguments_.stridesD;
    const unsigned row = team_.lane % (32 * kBoxes) * kPerWord;
    const int firstColumn = team_.lane / (32 * kBoxes);
    const int rowsLeft = static_cast<int>(arguments_.m) - corner.position - static_cast<int>(row);
    const int columns = rowsLeft > 0 ? lesser<int>(arguments_.n - corner.line, kColumns) : 0;
    Output* to = static_cast<Output*>(arguments_.d) + corner.batch * strides.batch +
                 (corner.position + row) * strides.element +
                 (corner.line + firstColumn) * strides.ld;
    // A lane's columns are a multiple of 4 apart, and so are all aligned alike.
    const bool whole =
        kPerWord == 1 || (rowsLeft > 1 && strides.element == 1 && takesVectors<kPerWord>(to, 0));
    team_.synchronise();
    _Pragma("unroll 4") for (int column = firstColumn; column < columns; column += kColumnsAtOnce) {
      const auto word = loadVector<kPerWord>(
          reinterpret_cast<const Output*>(piece + swizzledOffset(row, column)));
      if (whole) {
        storeVector(to, word);
      } else {
        *to = word.at[0];
        if (rowsLeft > 1) to[strides.element] = word.at[kPerWord - 1];
      }
      to += kColumnsAtOnce * strides.ld;
    }
  }

  const KernelArguments& arguments_;
  const TensorMap& map_;
  Team team_;
  unsigned words_[kPieces * kWordsPerPiece] = {};
  Corner corner_ = {};
  int next_ = kPieces;
  int slot_ = 0;
};

}  // namespace gemmtune
