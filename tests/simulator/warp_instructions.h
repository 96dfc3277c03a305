// ldmatrix and mma.sync, from the fragment layouts in the PTX ISA. There a lane's "group" is
// lane / 4, and its place in the group is lane % 4.
#pragma once

#include "calls.h"

namespace gemmtune {

struct MatrixLoad {
  unsigned* words;
  const unsigned short* line;
};

// ldmatrix.m8n8.x4.b16: lanes 8 i to 8 i + 7 give the rows of matrix i.
template <bool Transposed>
void exchangeMatrices(void* const* lanes) {
  const auto of = [&](int lane) { return static_cast<const MatrixLoad*>(lanes[lane]); };
  for (int lane = 0; lane < 32; ++lane) {
    for (int matrix = 0; matrix < 4; ++matrix) {
      const auto element = [&](int row, int column) -> unsigned {
        return Transposed ? of(8 * matrix + column)->line[row] : of(8 * matrix + row)->line[column];
      };
      of(lane)->words[matrix] =
          element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16;
    }
  }
}

template <bool Transposed>
void loadMatrices(unsigned (&words)[4], const void* line) {
  if (reinterpret_cast<unsigned long long>(line) % 16 != 0) {
    gemmtune_simulate_fault("a misaligned matrix load");
  }
  MatrixLoad load{words, static_cast<const unsigned short*>(line)};
  gemmtune_simulate_warp(&load, exchangeMatrices<Transposed>);
}

// A lane's fragments. A register holds `PerWord` elements.
template <typename Sum, int PerWord>
struct BlockProduct {
  Sum* c;
  Sum a[4 * PerWord], b[2 * PerWord];
};

// m16n8k8 for TF32 and fp64, m16n8k16 for 16-bit floats and m16n8k32 for int8.
template <typename Sum, int PerWord>
void exchangeProducts(void* const* lanes) {
  constexpr int kDepth = 8 * PerWord;
  Sum a[16][kDepth];
  Sum b[kDepth][8];
  for (int lane = 0; lane < 32; ++lane) {
    const auto& own = *static_cast<const BlockProduct<Sum, PerWord>*>(lanes[lane]);
    for (int i = 0; i < PerWord; ++i) {
      const int k = lane % 4 * PerWord + i;
      a[lane / 4][k] = own.a[i];
      a[lane / 4 + 8][k] = own.a[PerWord + i];
      a[lane / 4][k + kDepth / 2] = own.a[2 * PerWord + i];
      a[lane / 4 + 8][k + kDepth / 2] = own.a[3 * PerWord + i];
      b[k][lane / 4] = own.b[i];
      b[k + kDepth / 2][lane / 4] = own.b[PerWord + i];
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    Sum* const c = static_cast<const BlockProduct<Sum, PerWord>*>(lanes[lane])->c;
    for (int i = 0; i < 4; ++i) {
      const int row = lane / 4 + (i < 2 ? 0 : 8);
      const int column = lane % 4 * 2 + i % 2;
      Sum sum = c[i];
      for (int k = 0; k < kDepth; ++k) sum += a[row][k] * b[k][column];
      c[i] = sum;
    }
  }
}

template <typename Element, typename Sum, typename Word>
void multiplyBlock(Sum* sums, const Word (&a)[4], Word b0, Word b1) {
  constexpr int kPerWord = sizeof(Word) / sizeof(Element);
  const Word words[]{a[0], a[1], a[2], a[3], b0, b1};
  Element elements[6 * kPerWord];
  __builtin_memcpy(elements, words, sizeof words);
  BlockProduct<Sum, kPerWord> own;
  own.c = sums;
  for (int i = 0; i < 6 * kPerWord; ++i) {
    Sum& value = i < 4 * kPerWord ? own.a[i] : own.b[i - 4 * kPerWord];
    if constexpr (__is_class(Element)) {
      value = widen(elements[i]);
    } else {
      value = elements[i];
    }
  }
  gemmtune_simulate_warp(&own, exchangeProducts<Sum, kPerWord>);
}

}  // namespace gemmtune
