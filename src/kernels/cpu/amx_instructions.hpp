// Intel's AMX: eight tile registers, which we always configure as 16 rows of 64 bytes. It is
// written in assembly, since GCC's intrinsics do not tell the compiler what memory they read.
#pragma once

#include "kernels/common/numbers.cuh"

namespace gemmtune {

constexpr int kTileRows = 16;
constexpr int kTileRowBytes = 64;

// Configures the calling thread's tiles for as long as it lives. Some programs configure theirs
// only once, so it then puts back what it found, which releases the tiles if that was nothing.
class TileConfiguration {
 public:
  GEMMTUNE_INLINE TileConfiguration() {
    static constexpr Layout kOurs{
        1, 0, {}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    asm volatile("sttilecfg %0" : "=m"(found_));
    asm volatile("ldtilecfg %0" ::"m"(kOurs));
  }

  TileConfiguration(const TileConfiguration&) = delete;

  GEMMTUNE_INLINE ~TileConfiguration() {
    if (found_.palette == 0) {
      asm volatile("tilerelease");
    } else {
      asm volatile("ldtilecfg %0" ::"m"(found_));
    }
  }

 private:
  struct alignas(64) Layout {
    unsigned char palette, startRow, reserved[14];
    unsigned short rowBytes[16];
    unsigned char rows[16];
  };

  Layout found_;
};

template <int Tile>
GEMMTUNE_INLINE void zeroTile() {
  asm volatile("tilezero %%tmm%c0" ::"i"(Tile));
}

// A tile that `Streams` is not kept in L1.
template <int Tile, bool Streams = false>
GEMMTUNE_INLINE void loadTile(const void* from, Index strideBytes) {
  if constexpr (Streams) {
    asm volatile("tileloaddt1 (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(strideBytes), "i"(Tile)
                 : "memory");
  } else {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(strideBytes), "i"(Tile)
                 : "memory");
  }
}

template <int Tile>
GEMMTUNE_INLINE void storeTile(void* to, Index strideBytes) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(to), "r"(strideBytes), "i"(Tile) : "memory");
}

// Sums[r][c] += Plain[r][k] . Interleaved[k][c], over the 16 words k. A word is two bf16 or four
// int8, which are successive along K. Denormals count as zero.
template <typename Accum, int Sums, int Plain, int Interleaved>
GEMMTUNE_INLINE void addTileProduct() {
  if constexpr (kSame<Accum, float>) {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Plain),
                 "i"(Interleaved));
  } else {
    asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Plain), "i"(Interleaved));
  }
}

}  // namespace gemmtune
