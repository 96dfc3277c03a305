// AMD's MFMA and WMMA instructions, from the layouts in the CDNA and RDNA ISA guides, and for
// f8f6f4 from those in Composable Kernel's tests of that instruction. They go from an element to
// its lane, where the kernels go from a lane to its elements, and share no code.
#pragma once

#include <string>
#include <vector>

#include "gemm/data_type.h"

namespace gemmtune::test {

// A place in the vector that a lane gives to the builtin.
struct Holder {
  int lane, element;

  auto operator<=>(const Holder&) const = default;
};

struct MatrixUnitInstruction {
  std::string architecture;
  std::string builtin;   // after __builtin_amdgcn_
  std::string mnemonic;  // as the disassembler prints it
  DataType a, b, sum;
  int side, depth, blocks;

  int wave() const { return builtin.starts_with("wmma") ? 32 : 64; }
  // gfx1100 holds every input twice: 16 lanes further on as well.
  int copies() const { return architecture == "gfx1100" ? 2 : 1; }
  // `line` is a row of A, or a column of B.
  Holder holderOfInput(int block, int line, int k, int copy) const;
  // Of f8f6f4's fp4, by nibbles. That lane also gives the scale of an element of any format.
  Holder holderOfFp4(int line, int k) const { return {line + side * (k / 32), k % 32}; }
  Holder holderOfSum(int block, int row, int column) const;
};

// Of gfx908, gfx90a, gfx942, gfx950, gfx1100 and gfx1201.
const std::vector<MatrixUnitInstruction>& matrixUnitInstructions();

// Source that turns the architecture's builtins, and no others, into calls of the simulator.
std::string builtinsOf(std::string_view architecture);

}  // namespace gemmtune::test
