// What Tensile's kernel generator can build, by the rules of Tensile 4.44 and TensileLite 4.33.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "formats/config/config.h"
#include "kernels/amd/instructions.h"

namespace gemmtune {

// The tile runs along M for A, and along N for B. Widths and padding count elements.
struct TensileOperand {
  int64_t tile = 0;
  int64_t wavesOrThreads = 1;  // waves with a matrix instruction, and otherwise threads
  int64_t blocks = 1;          // of the instruction
  int64_t loadWidth = 0;
  std::optional<int64_t> pad;
  int64_t bytesPerPad = 0;  // 0: each row of LDS is padded
};

struct TensileKernel {
  bool isAssembly = true;
  std::optional<AmdInstruction> instruction;
  std::array<TensileOperand, 2> operands;
  int64_t localSplit = 1;
  int64_t depth = 0;
  int64_t prefetchGlobal = 1;
  bool prefetchLocal = true;
  bool transposeLds = false;
  bool singleBuffer = false;
  bool sourceSwap = false;
  int64_t vectorWidth = 1;
  int64_t readsAtOnce = 1;  // matrix instructions whose operands one LDS read brings
  int64_t multipleOfM = 1;

  // Counts a thread's elements, or the instructions of a wave, along the operand's side of the
  // tile.
  int64_t waveOrThreadTile(size_t side) const;
  // Counts the passes of the inner loop over one K tile.
  int64_t steps() const { return depth / localSplit / (instruction ? instruction->depth : 1); }
  // Without SourceSwap, Tensile refuses the last two kinds of instruction, or stores their sums
  // apart.
  bool swapsOperands() const {
    return instruction && (sourceSwap || instruction->accumRun == 1 || instruction->side == 4);
  }
};

class TensileGenerator {
 public:
  TensileGenerator(Dialect dialect, const std::string& architecture, const Problem& problem);

  bool isClassic() const { return dialect_ == Dialect::Classic; }
  const Target& target() const { return target_; }
  int64_t waveOf(const TensileKernel& kernel) const;
  int64_t threadsOf(const TensileKernel& kernel) const;
  // Returns the elements of one read from LDS, in a kernel with a matrix instruction.
  int64_t readWidthOf(const TensileKernel& kernel) const;

  // Returns Tensile's own choice of instruction for the type, if it has any.
  std::optional<AmdInstruction> usualInstruction() const;
  // Returns whether Tensile generates kernels in that language and with that instruction at all.
  bool writes(const TensileKernel& kernel) const;
  // Returns a kernel with the same tile, threads and depth, and as much of the rest as Tensile's
  // rules admit.
  std::optional<TensileKernel> fitted(TensileKernel kernel) const;

 private:
  int64_t elementBytes() const { return bytesOf(type_.a.multiplied); }
  bool isKMajor(size_t side) const;
  bool isKMajorInLds(const TensileKernel& kernel, size_t side) const;

  bool admitsGeometry(const TensileKernel& kernel) const;
  bool fitWidths(TensileKernel& kernel) const;
  bool fitLoads(TensileKernel& kernel, size_t side) const;
  std::optional<int64_t> linesPerLoad(const TensileKernel& kernel, size_t side) const;
  void fitPadding(TensileKernel& kernel, size_t side) const;
  bool fitLds(TensileKernel& kernel) const;
  bool fitRegisters(TensileKernel& kernel) const;
  bool fitsRegisters(const TensileKernel& kernel) const;

  Dialect dialect_;
  Target target_;
  AmdArchitecture architecture_;
  ProblemType type_;
  TypeDetails details_;
};

}  // namespace gemmtune
