// How the dot kernel reads a 4-bit weight. A row's 128 codes of a packed tile are one cache line,
// of 16 words. A permute brings each code's word to the lane of its K, a shift picks its nibble,
// and a second permute looks up its value. AVX2 has a way of its own, in byte_tables.hpp. dot.hpp
// describes the interface.
#pragma once

#include "kernels/cpu/byte_tables.hpp"
#include "kernels/cpu/task.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
class PackedRows {
  using Stored = typename Problem::A::Stored;
  using Multiplied = typename Problem::A::Multiplied;
  using Scale = ScaleOf<Stored, Multiplied>;
  using Table = WordTable<Config::kVectorBytes>;
  using Words = typename Table::Words;
  using Vec = typename VecOf<float, Config::kVectorBytes>::Type;
  using Values = BlockValues<Stored, Multiplied, Config::kVectorBytes>;
  static constexpr int kPerLane = Config::kInPairs ? 2 : 1;
  static constexpr int kPerVector = Table::kLanes * kPerLane;
  static constexpr Index kBlockDepth = BlocksOfA::kBlockDepth;
  static constexpr int kTileWords = kPackedRows * kPackedDepth / 8;
  using ByBytes = ByteLookup<Stored, Multiplied>;
  static constexpr bool kByBytes = Config::kVectorBytes == 32 && kX86Bytes >= 32;
  static_assert(kPackedRows % Config::kRows == 0);

 public:
  static constexpr int kStep = kPackedDepth;
  static constexpr int kVectors = kStep / kPerVector;

  GEMMTUNE_INLINE PackedRows(const KernelArguments& arguments, Index batch)
      : words_(Problem::kPointerBatch
                   ? reinterpret_cast<const unsigned*>(
                         Operand<Problem, typename Problem::A>::matrix(arguments, batch))
                   : packedWords(arguments.a, arguments.stridesA, batch)),
        ld_(arguments.stridesA.ld),
        scales_(arguments.blockScalesA),
        batch_(batch) {}

  GEMMTUNE_INLINE Region region(Index row, Index k, Index rows, Index depth) const {
    return {words_ + packedWordOf(row, k, ld_),
            ceilDiv<Index>(depth, kStep) * kTileWords * Index{sizeof(unsigned)},
            ceilDiv<Index>(rows, kPackedRows), ld_ * kPackedRows / 2};
  }

  static GEMMTUNE_INLINE Vec vectorOf(const Multiplied* line, int v) {
    if constexpr (kByBytes) {
      return ByBytes::vectorOf(line, v);
    } else {
      return Config::kInPairs ? loadVec<Vec>(line + v * kPerVector)
                              : loadFloats<Vec>(line + v * kPerVector);
    }
  }

  class Reader {
   public:
    // The weight is padded, so its last rows and its last step are like any others.
    struct Tails {};

    // The rows lie within one packed tile.
    GEMMTUNE_INLINE Reader(const PackedRows& a, const CacheBlock& rows, Tails& /*tails*/)
        : lines_(a.words_ + packedWordOf(rows.row, rows.k, a.ld_)),
          scales_(BlocksOfA::scaleAt(a.scales_, rows.row, 0, a.batch_)),
          depthStride_(a.scales_.depthStride),
          k_(rows.k) {}

    // A row's vectors are loaded in order.
    GEMMTUNE_INLINE Vec load(int i, int v) {
      if (i == 0 && v == 0) prefetchScales();
      if constexpr (kByBytes) {
        if (v == 0) {
          ByBytes::dequantize(values_[i], lines_ + packedWordOf(i, 0, 0),
                              [&](int k) { return scaleAt(i, k); });
        }
        return ByBytes::vectorOf(values_[i], v);
      } else {
        return lookUp(i, v * kPerVector);
      }
    }

    GEMMTUNE_INLINE void nextStep() {
      lines_ += kTileWords;
      k_ += kStep;
    }

    GEMMTUNE_INLINE void moveToTail(const Tails& /*tails*/) {}

   private:
    GEMMTUNE_INLINE Vec lookUp(int i, int k) {
      if (k % minOf<Index>(kBlockDepth, kStep) == 0) tables_[i] = tableAt(i, k);
      if (k % kWordDepth == 0 || kPerVector < 8) {
        words_[i] = Table::at(lines_ + packedWordOf(i, 0, 0)).lookUp(byLane(k, [](int at) {
          return packedWordOf(0, at, 0);
        }));
      }
      const Words codes = words_[i] >> byLane(k, [](int at) { return 4 * packedNibbleOf(at); });
      if constexpr (Config::kInPairs) {
        return lookUpPairs(tables_[i].parts[0], codes);
      } else {
        return reinterpret_cast<Vec>(tables_[i].lookUp(codes));
      }
    }

    // Returns a constant for each lane of the vector that starts at `k`.
    template <typename Of>
    static GEMMTUNE_INLINE Words byLane(int k, const Of& of) {
      Words constants = {};
      GEMMTUNE_UNROLL
      for (int lane = 0; lane < Table::kLanes; ++lane) constants[lane] = of(k + lane * kPerLane);
      return constants;
    }

    // `k` counts from the start of the step. It is worked out as BlocksOfA::scaleAt() does, but so
    // that the compiler knows what is constant.
    GEMMTUNE_INLINE const Scale* scaleAt(int i, int k) const {
      constexpr int kAdjacent = BlocksOfA::kAdjacentAlongK;
      constexpr int kRowStride = BlocksOfA::kZeroPoint != ZeroPoint::None ? 2 : kAdjacent;
      const int block = k / kBlockDepth;
      const Index first = static_cast<unsigned long long>(k_) / (kBlockDepth * kAdjacent);
      return scales_ + (first + block / kAdjacent) * depthStride_ + i * kRowStride +
             block % kAdjacent;
    }

    // The scales of each step lie far apart, where no hardware prefetcher finds them.
    GEMMTUNE_INLINE void prefetchScales() const {
      constexpr int kApart = minOf<Index>(kBlockDepth * BlocksOfA::kAdjacentAlongK, kStep);
      GEMMTUNE_UNROLL
      for (int k = 0; k < kStep; k += kApart) {
        __builtin_prefetch(scaleAt(0, k) + kLineBytes / sizeof(Scale), 0, 2);
      }
    }

    // A table of pairs has 32 bf16: a block's values twice, or those of two blocks.
    GEMMTUNE_INLINE Table tableAt(int i, int k) const {
      const Scale* const scale = scaleAt(i, k);
      if constexpr (!Config::kInPairs) {
        if constexpr (kSame<Stored, Int4>) {
          return Values::of(scale);
        } else {
          return Table::at(kTablesOfBytes<Multiplied, unsigned, sizeof(Vec)>.entries[scale->bits]);
        }
      } else {
        Words table;
        if constexpr (kSame<Stored, Int4>) {
          asm("vcvtne2ps2bf16 %1, %1, %0" : "=v"(table) : "v"(Values::exact(scale, 0)));
        } else {
          const auto& entries = kTablesOfBytes<Multiplied, unsigned short, sizeof(Vec)>.entries;
          asm("vbroadcasti64x4 %1, %0" : "=v"(table) : "m"(entries[scale->bits]));
          if constexpr (kBlockDepth < kPerVector) {
            asm("vinserti64x4 $1, %1, %0, %0" : "+v"(table) : "m"(entries[scale[1].bits]));
          }
        }
        return {{table}};
      }
    }

    // A word has the codes of K and K + 1 at the same place in its two halves.
    static GEMMTUNE_INLINE Vec lookUpPairs(Words table, Words codes) {
      if constexpr (kBlockDepth < kPerVector) {
        codes =
            (codes & 0x000F000F) | byLane(0, [](int at) { return at / kBlockDepth * 0x00100010; });
      }
      Vec values;
      asm("vpermw %2, %1, %0" : "=v"(values) : "v"(codes), "v"(table));
      return values;
    }

    const unsigned* lines_;
    const Scale* scales_;
    Index depthStride_, k_;
    Table tables_[Config::kRows];
    Words words_[Config::kRows];  // each lane's
    typename ByBytes::Line values_[Config::kRows];
  };

 private:
  const unsigned* words_;
  Index ld_;
  BlockScales scales_;
  Index batch_;
};

}  // namespace gemmtune
