// The one table of GPU architectures, for each vendor. A device's own figures replace these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gemmtune {

struct NvidiaArchitecture {
  int capability;  // such as 90
  int sharedKiB;   // the most that a block may have
  int threadsPerSm;
  int oldestCuda;           // the first release that serves it, or 0 if that is not known
  std::string_view suffix;  // for the compiler, if our kernels use instructions of its own
  std::string_view codeName;
};

// One that has no row is taken to be like the one before it, but for its oldest CUDA.
NvidiaArchitecture nvidiaArchitecture(int capability);

// Each generation is a bit, since several may have the same instruction.
enum class AmdMatrixCores {
  None = 0,
  Cdna1 = 1,
  Cdna2 = 2,
  Cdna3 = 4,
  Cdna4 = 8,
  Rdna3 = 16,
  Rdna4 = 32
};

constexpr AmdMatrixCores operator|(AmdMatrixCores left, AmdMatrixCores right) {
  return static_cast<AmdMatrixCores>(static_cast<int>(left) | static_cast<int>(right));
}

// Of one SIMD. Registers are counted per lane, at the architecture's usual wave size.
struct AmdSimd {
  int waveSize;
  int registers;  // from gfx90a on, CDNA has one file for ordinary and accumulation registers
  int registerGranule;
  int waves;
};

struct AmdArchitecture {
  std::string_view name;
  AmdSimd simd;
  AmdMatrixCores matrixCores = AmdMatrixCores::None;
  int computeUnits = 64;  // of a usual model, for compiling where there is none
  int ldsKiB = 64;        // the most that a workgroup may have
  std::string_view codeName;
};

// Nothing unless the name is gfx and a number from 800 on. One that has no row gets the SIMDs of
// its generation, and no matrix cores.
std::optional<AmdArchitecture> amdArchitecture(std::string_view name);

// Whether LLVM 22, or an earlier release, has a processor of this name.
bool isKnownAmdArchitecture(std::string_view name);

// Such as gfx942 for aquavanjaram. Tensile's logic files use these names, in lower case.
std::optional<std::string> architectureWithCodeName(std::string_view codeName);

}  // namespace gemmtune
