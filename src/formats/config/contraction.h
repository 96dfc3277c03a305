// Tensor contractions that fold into a batched GEMM, because neighbouring indices act as one.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "gemm/shape.h"
#include "gemm/solution.h"

namespace gemmtune {

// Indices are numbered as Tensile numbers them: C's come first, in the order of its memory, and the
// others are summed over.
class Contraction {
 public:
  using Indices = std::vector<int>;
  // This is indexed by Operand, and each list is in the order of its tensor's memory. -1 or a
  // missing one means no gap.
  using TensorStrides = std::array<IntList, 4>;

  // A's and B's indices are in the order of their memory.
  Contraction(int indicesOfC, Indices a, Indices b);

  // Returns nothing if the indices allow a GEMM. Each size's strides must then allow it too.
  std::optional<std::string> whyNotGemm() const;

  size_t indexCount() const;
  const Indices& indicesOf(Operand operand) const;
  // Returns Tensile's name, such as Cij_Alik_Bljk.
  std::string name() const;
  // Returns text such as "M = i, N = j, K = l x k".
  std::string describeFolding() const;

  // Sets the transposes and the batch mode.
  void describeGemm(ProblemType& type) const;
  // `sizes` has one for each index. Returns nothing if indices that must act as one are not evenly
  // spaced.
  std::optional<Shape> fold(const IntList& sizes, const TensorStrides& strides) const;

 private:
  // Returns whether the operand has an index of `side` before any of `otherSide`.
  bool startsWith(Operand operand, const Indices& side, const Indices& otherSide) const;

  Indices a_, b_, c_;
  Indices m_, n_, batch_, k_;  // what each side of the GEMM is made of, the fastest first
};

}  // namespace gemmtune
