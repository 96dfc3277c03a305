// What Tensile's parameters come to in the mfma family. A value that a kernel cannot have is
// replaced by the nearest that it can, with a line that says so.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/amd/instructions.h"
#include "kernels/amd/overrides.h"

namespace gemmtune {

// These follow the order of amd/operand_paths.cuh.
enum class OperandPath { ThroughRegisters, DirectToLds, DirectToVgpr };

// The side is M for A, and N for B.
struct MfmaSide {
  int waves = 1;
  int tiles = 1;  // of the instruction, in one wave
  int rows = 0;   // of the instruction
  OperandPath path = OperandPath::ThroughRegisters;
  int vectorWidth = 1;
  int readWidth = 1;
  bool readsAlongK = false;
  bool transposesReads = false;
  // So many threads load a rectangle that is `run` vectors wide, or take vectors in turn if it is
  // 0.
  int loaders = 0;
  int run = 0;
  int cachePolicy = 0;
};

struct MfmaStores {
  bool remaps = false;
  int width = 1;
  int batch = 1;
  int cachePolicyC = 0, cachePolicyD = 0;
};

// This is how much of K one load of each of a packed weight's words covers, at the least.
inline constexpr int kPackedWordDepth = 32;

// Scaled sums are added by ordinary instructions, which cannot reach the accumulation registers.
inline constexpr int kMostScaledAccumRegisters = 128;

bool hasScaledSums(const ProblemType& type);

// Returns the type with a packed weight as it lies in LDS.
ProblemType asStagedInLds(ProblemType type);

bool isCdna4(const Target& target);

// Returns the chiplets of the target's largest model.
int chipletsOf(const Target& target);

class MfmaChoices {
 public:
  MfmaChoices(const ParameterReader& parameters, const ProblemType& type, const Target& target,
              const AmdInstruction& instruction, int depth);

  PipelinePlan pipeline;
  std::array<MfmaSide, 2> sides;
  MfmaStores stores;
  int localSplit;
  int unroll = 1;  // instructions along K in one step
  int steps = 1;
  int prefetch = 1;
  int algorithm = 3;
  bool pingPong = false;
  bool sourceSwap = false;
  int chiplets = 1;
  int chipletGroup = 0;
  Overrides overrides;

  const SmemTile& smemOf(size_t side) const { return side == 0 ? pipeline.a : pipeline.b; }
  // Counts a lane's elements of an operand in one step, for each tile.
  int perRead() const { return instruction_.perThread * unroll; }

 private:
  SmemTile& smemOf(size_t side) { return side == 0 ? pipeline.a : pipeline.b; }

  void choosePath(size_t side);
  const char* whyNotToVgpr(size_t side) const;
  const char* whyNotToLds(size_t side) const;
  int bytesPerLoadToLds(size_t side) const;
  bool isPackedWeight(size_t side) const { return side == 0 && isPacked(type_.a.stored); }
  void chooseUnroll();
  void chooseReads(size_t side);
  void noteUnusedReads();
  void layOutBoth();
  void layOut(size_t side, bool pads);
  void layOutFp4(bool pads);
  void notePadding(size_t side);
  void chooseLoads(size_t side);
  int runOf(size_t side, int loaders) const;
  bool loadsToLds() const;
  bool buffersFit(int buffers) const;
  bool mayHaveOneBuffer() const;
  void chooseBuffers();
  void chooseSchedule();
  void chooseStores();
  int cachePolicyOf(const std::string& operand);

  const ParameterReader& parameters_;
  const ProblemType& type_;
  const Target& target_;
  const AmdInstruction& instruction_;
};

}  // namespace gemmtune
