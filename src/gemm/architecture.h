// The one table of GPU architectures, for each vendor. A device's own figures replace these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gemmtune {

// What kernels, their rules and their compilers may ask of an architecture. Each is a bit.
enum class NvidiaFeature {
  None = 0,
  Mma = 1,              // mma.sync and ldmatrix, for fp16 and int8
  AmpereMma = 2,        // m16n8k16, and mma.sync for bf16, TF32 and fp64
  Fp8Mma = 4,           // mma.sync for 8-bit floats
  CpAsync = 8,          // cp.async
  ReservedShared = 16,  // Each block costs kReservedSharedBytes more than it asks for.
  Clusters = 32,        // with distributed shared memory
  Pdl = 64,             // programmatic dependent launch
  Tma = 128,            // cp.async.bulk.tensor
  TmaByCall = 256,      // The compiler turns each TMA load into a call.
  Wgmma = 512,          // Only the architecture with the suffix has it, and no later one.
};

constexpr NvidiaFeature operator|(NvidiaFeature left, NvidiaFeature right) {
  return static_cast<NvidiaFeature>(static_cast<int>(left) | static_cast<int>(right));
}

struct NvidiaArchitecture {
  int capability;  // such as 90
  int sharedKiB;   // the most that a block may have
  int threadsPerSm;
  NvidiaFeature features;
  int oldestCuda;           // the first release that serves it, or 0 if that is not known
  int lastCuda = 0;         // the last one, or 0 if none has dropped it
  std::string_view suffix;  // for the compiler, if our kernels use instructions of its own
  std::string_view codeName;

  bool has(NvidiaFeature feature) const {
    return (static_cast<int>(features) & static_cast<int>(feature)) != 0;
  }
};

// A compute capability with no row inherits the row before it, but not its wgmma nor, from Ampere
// on, its oldest CUDA.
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

// Where MFMA's accumulation registers (AGPRs) are.
enum class AmdAccumRegisters {
  None,
  Separate,  // in a second file, which nothing else can use
  Unified,   // in one file with the ordinary registers
};

// The limits of one SIMD. Registers are counted per lane, at the architecture's usual wave size.
struct AmdSimd {
  int waveSize;
  int registers;
  int registerGranule;
  int waves;
  AmdAccumRegisters accumRegisters = AmdAccumRegisters::None;
};

// What Tensile's kernel generator can do for it, which logic that is written for Tensile must heed.
struct TensileSupport {
  bool classicAssembly = false;  // Classic Tensile writes assembly for it.
  bool eccHalves = false;        // Tensile's HasEccHalf: it writes fp16 in pairs.
  bool dot4 = false;  // The assembler takes Tensile's spelling of the int8x4 dot product.
};

struct AmdArchitecture {
  std::string_view name;
  AmdSimd simd;
  AmdMatrixCores matrixCores = AmdMatrixCores::None;
  int computeUnits = 64;  // of a usual model, for compiling where there is none
  int ldsKiB = 64;        // the most that a workgroup may have
  TensileSupport tensile;
  std::string_view codeName;
};

// Returns nothing unless the name is gfx and a number from 800 on. One that has no row gets the
// SIMDs of its generation, and no matrix cores.
std::optional<AmdArchitecture> amdArchitecture(std::string_view name);

// Returns whether LLVM 22, or an earlier release, has a processor of this name.
bool isKnownAmdArchitecture(std::string_view name);

// Maps a code name to its architecture, such as aquavanjaram to gfx942. Tensile's logic files use
// code names, in lower case.
std::optional<std::string> architectureWithCodeName(std::string_view codeName);

}  // namespace gemmtune
