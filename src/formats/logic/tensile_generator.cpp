#include "formats/logic/tensile_generator.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"

namespace gemmtune {
namespace {

constexpr int64_t kTensileLdsBytes = 64 << 10;
constexpr int64_t kTensileLdsAlignment = 256;
constexpr int64_t kWidestAccessBytes = 16;
constexpr int64_t kRegisterBytes = 4;
constexpr int64_t kRegistersPerFile = 256;
// Tensile needs these for addresses, temporaries and the first batch of stores.
constexpr int64_t kTensileSpareRegisters = 40;

template <typename T>
bool isOneOf(const T& value, std::initializer_list<std::type_identity_t<T>> choices) {
  return std::ranges::count(choices, value) > 0;
}

}  // namespace

int64_t TensileKernel::waveOrThreadTile(size_t side) const {
  const TensileOperand& operand = operands.at(side);
  return operand.tile / operand.wavesOrThreads /
         (instruction ? instruction->side * operand.blocks : 1);
}

TensileGenerator::TensileGenerator(Dialect dialect, const std::string& architecture,
                                   const Problem& problem)
    : dialect_(dialect),
      target_{.backend = Backend::Hip, .architecture = architecture},
      architecture_(amdArchitecture(architecture).value_or(AmdArchitecture{})),
      type_(problem.type),
      details_(problem.details) {
  // Tensile multiplies such a type as plain fp32.
  if (type_.a.multiplied == DataType::TF32x3)
    type_.a.multiplied = type_.b.multiplied = DataType::F32;
}

int64_t TensileGenerator::waveOf(const TensileKernel& kernel) const {
  return kernel.isAssembly && architecture_.simd.waveSize == 32 ? 32 : 64;
}

int64_t TensileGenerator::threadsOf(const TensileKernel& kernel) const {
  const auto& [a, b] = kernel.operands;
  return a.wavesOrThreads * b.wavesOrThreads * kernel.localSplit *
         (kernel.instruction ? waveOf(kernel) : 1);
}

int64_t TensileGenerator::readWidthOf(const TensileKernel& kernel) const {
  const int64_t width = kernel.instruction->perThread * kernel.readsAtOnce;
  // Only WMMA may ask for more than one access, so gfx950's 32 bytes of fp8 are read in halves.
  return kernel.instruction->isWmma() ? width
                                      : std::min(width, kWidestAccessBytes / elementBytes());
}

std::optional<AmdInstruction> TensileGenerator::usualInstruction() const {
  ProblemType real = type_;
  if (isComplex(type_.a.multiplied)) {
    real.a.multiplied = type_.a.multiplied == DataType::ComplexF32 ? DataType::F32 : DataType::F64;
    real.b.multiplied = real.a.multiplied;
  }
  return deepestAmdInstruction(real, target_);
}

bool TensileGenerator::writes(const TensileKernel& kernel) const {
  using enum DataType;
  if (!kernel.isAssembly) return !kernel.instruction;
  const TensileSupport& support = architecture_.tensile;
  if (isClassic() && !support.classicAssembly) return false;
  if (kernel.instruction) {
    return (elementBytes() >= kRegisterBytes || details_.highPrecisionAccumulate) &&
           !(isClassic() && architecture_.matrixCores == AmdMatrixCores::Rdna4);
  }
  // With ECC, Tensile writes fp16 in pairs, and so serves only an even M.
  if (type_.compute == F16)
    return isClassic() && (!support.eccHalves || kernel.multipleOfM % 2 == 0);
  if (type_.a.multiplied == I8x4) return support.dot4;
  return elementBytes() > 1 || !isClassic();
}

std::optional<TensileKernel> TensileGenerator::fitted(TensileKernel kernel) const {
  if (!admitsGeometry(kernel)) return std::nullopt;
  kernel.transposeLds &= kernel.instruction && (isKMajor(0) || isKMajor(1));
  kernel.prefetchGlobal = std::min<int64_t>(kernel.prefetchGlobal, kernel.instruction ? 2 : 1);
  kernel.prefetchLocal &= kernel.steps() > 1;
  kernel.singleBuffer &= kernel.instruction && kernel.prefetchGlobal > 0;
  if (!fitWidths(kernel) || !fitRegisters(kernel) || !fitLds(kernel)) return std::nullopt;
  return kernel;
}

bool TensileGenerator::isKMajor(size_t side) const {
  return side == 0 ? type_.a.transposed : !type_.b.transposed;
}

bool TensileGenerator::isKMajorInLds(const TensileKernel& kernel, size_t side) const {
  return kernel.transposeLds && isKMajor(side);
}

bool TensileGenerator::admitsGeometry(const TensileKernel& kernel) const {
  const auto& [a, b] = kernel.operands;
  const auto& instruction = kernel.instruction;
  const int64_t threads = threadsOf(kernel);
  const int64_t sums = a.tile * b.tile;
  for (const size_t side : {0, 1}) {
    const TensileOperand& operand = kernel.operands.at(side);
    const int64_t unit =
        operand.wavesOrThreads * (instruction ? instruction->side * operand.blocks : 1);
    if (operand.tile % unit != 0 || (!instruction && kernel.waveOrThreadTile(side) > 16))
      return false;
  }
  if (threads > 1024 || threads % waveOf(kernel) != 0 || sums < threads ||
      std::max(a.tile, b.tile) > 64 * std::min(a.tile, b.tile) || kernel.depth % 2 != 0 ||
      kernel.depth % (kernel.localSplit * (instruction ? instruction->depth : 1)) != 0) {
    return false;
  }
  // Tensile lays an instruction's blocks along M before it lays waves there.
  if (instruction && b.blocks > 1 && a.wavesOrThreads > 1) return false;
  if (kernel.localSplit == 1) return true;
  return threads % a.tile == 0 && sums % threads == 0 &&
         kernel.localSplit * sums * bytesOf(type_.compute) <= kTensileLdsBytes &&
         (instruction ? isOneOf(kernel.localSplit, {2, 4}) : elementBytes() > 1) &&
         (isClassic() || (instruction && isOneOf(type_.compute, {DataType::F32, DataType::I32})));
}

bool TensileGenerator::fitWidths(TensileKernel& kernel) const {
  if (kernel.instruction || !isClassic()) {
    // With SourceSwap, the vector width is the number of adjacent rows that a lane holds and
    // stores.
    const bool widens = kernel.sourceSwap && kernel.instruction &&
                        kernel.instruction->blocks == 1 && kernel.localSplit == 1 &&
                        !isComplex(type_.compute);
    const int64_t widest =
        kWidestAccessBytes / std::max<int64_t>(elementBytes(), bytesOf(type_.output));
    kernel.vectorWidth = widens ? std::gcd(std::min({kernel.vectorWidth, widest, int64_t{8}}),
                                           kernel.waveOrThreadTile(0))
                                : 1;
    return fitLoads(kernel, 0) && fitLoads(kernel, 1);
  }
  const auto& [a, b] = kernel.operands;
  const int64_t least = kernel.isAssembly ? ceilDiv(kRegisterBytes, elementBytes()) : 1;
  const TensileKernel asked = kernel;
  for (int64_t width = std::max(asked.vectorWidth, least); width >= least; width /= 2) {
    kernel = asked;
    kernel.vectorWidth = width;
    const int64_t stored = a.tile * b.tile / threadsOf(kernel);
    if (width * elementBytes() <= kWidestAccessBytes && kernel.waveOrThreadTile(0) % width == 0 &&
        kernel.waveOrThreadTile(1) % width == 0 && stored % width == 0 && fitLoads(kernel, 0) &&
        fitLoads(kernel, 1)) {
      return true;
    }
  }
  return false;
}

bool TensileGenerator::fitLoads(TensileKernel& kernel, size_t side) const {
  const auto& instruction = kernel.instruction;
  const int64_t storedBytes = bytesOf(side == 0 ? type_.a.stored : type_.b.stored);
  const int64_t least =
      isClassic() && kernel.isAssembly ? ceilDiv(kRegisterBytes, elementBytes()) : 1;
  int64_t most = kWidestAccessBytes / std::max(storedBytes, elementBytes());
  if (details_.elementStridesAB || (!instruction && !isClassic())) most = 1;
  if (instruction && !isKMajor(side)) {
    // At an edge Tensile shifts a load back into the matrix, and the sums within a wave afterwards.
    const int64_t shiftable = instruction->accumRun * waveOf(kernel) / instruction->side;
    most = std::min(most, std::max(least, std::min<int64_t>(shiftable, instruction->side)));
  }
  int64_t& width = kernel.operands.at(side).loadWidth;
  for (width = std::min(std::max(width, least), most); width >= least; width /= 2) {
    const bool shifts = instruction || width == 1 || width == kernel.vectorWidth;
    if (shifts && linesPerLoad(kernel, side)) return true;
  }
  return false;
}

// All threads together load a rectangle of the K tile at a time. Those must tile it.
std::optional<int64_t> TensileGenerator::linesPerLoad(const TensileKernel& kernel,
                                                      size_t side) const {
  const TensileOperand& operand = kernel.operands.at(side);
  const int64_t length = isKMajor(side) ? kernel.depth : operand.tile;
  const int64_t lines = isKMajor(side) ? operand.tile : kernel.depth;
  const int64_t vectors = length / operand.loadWidth;
  if (length % operand.loadWidth != 0 || vectors * lines % threadsOf(kernel) != 0) {
    return std::nullopt;
  }
  const int64_t loads = vectors * lines / threadsOf(kernel);
  for (int64_t along = 1; along <= loads; ++along) {
    const int64_t across = loads / along;
    if (loads % along == 0 && vectors % along == 0 && lines % across == 0) return lines / across;
  }
  return std::nullopt;
}

void TensileGenerator::fitPadding(TensileKernel& kernel, size_t side) const {
  TensileOperand& operand = kernel.operands.at(side);
  if (!isKMajorInLds(kernel, side)) {
    const int64_t usual = isKMajor(side) ? ceilDiv(kRegisterBytes, elementBytes()) : 0;
    const int64_t alignment = isKMajor(side) ? 1 : operand.loadWidth;
    const int64_t pad =
        roundUp(operand.pad.value_or(usual), std::max(alignment, kernel.vectorWidth));
    operand.pad = kernel.isAssembly ? pad : 0;
    operand.bytesPerPad = 0;
    return;
  }
  const int64_t read = kernel.instruction->perThread * kernel.readsAtOnce;
  const int64_t alignment =
      std::max(operand.loadWidth, std::min(read, kWidestAccessBytes / elementBytes()));
  operand.pad = roundUp(operand.pad.value_or(alignment), alignment);
  // A block of rows must lie within one load, and within one instruction's operand.
  const int64_t rowBytes = kernel.depth * elementBytes();
  const int64_t rows = operand.bytesPerPad / rowBytes;
  const bool inBlocks = std::has_single_bit<uint64_t>(operand.bytesPerPad) &&
                        operand.bytesPerPad % rowBytes == 0 && rows <= kernel.instruction->side &&
                        *linesPerLoad(kernel, side) % rows == 0 &&
                        bytesOf(side == 0 ? type_.a.stored : type_.b.stored) == elementBytes();
  if (!inBlocks) operand.bytesPerPad = 0;
}

// Tensile gives up the second LDS buffer before it gives up the padding.
bool TensileGenerator::fitLds(TensileKernel& kernel) const {
  constexpr int64_t kAmaxBytes = 1024;
  const int64_t room = kTensileLdsBytes - (type_.epilogue.amax ? kAmaxBytes : 0);
  const auto& [a, b] = kernel.operands;
  if (kernel.localSplit > 1 &&
      kernel.localSplit * a.tile * b.tile * bytesOf(type_.compute) > room) {
    return false;
  }
  for (const bool padded : {true, false}) {
    int64_t buffer = 0;
    for (const size_t side : {0, 1}) {
      TensileOperand& operand = kernel.operands.at(side);
      if (!padded) operand.pad = 0;
      fitPadding(kernel, side);
      const int64_t bytes = operand.tile * kernel.depth * elementBytes();
      const int64_t rows = isKMajorInLds(kernel, side) ? operand.tile : kernel.depth;
      const int64_t pads = operand.bytesPerPad > 0 ? bytes / operand.bytesPerPad : rows;
      buffer += roundUp(bytes + pads * *operand.pad * elementBytes(), kTensileLdsAlignment);
    }
    if (buffer > room) continue;
    // The second buffer starts at a power of two.
    if (static_cast<int64_t>(std::bit_ceil<uint64_t>(buffer)) + buffer <= room) return true;
    if (!kernel.instruction) kernel.prefetchGlobal = 0;
    kernel.singleBuffer = kernel.prefetchGlobal > 0;
    return true;
  }
  return false;
}

// A wide read needs the operands of a whole K tile in registers, so it is the first to go.
bool TensileGenerator::fitRegisters(TensileKernel& kernel) const {
  if (isKMajorInLds(kernel, 0) && isKMajorInLds(kernel, 1) && kernel.prefetchLocal) {
    const int64_t readBytes = kernel.instruction->perThread * elementBytes();
    const int64_t most = isComplex(type_.compute) ? 1 : kWidestAccessBytes / readBytes;
    for (kernel.readsAtOnce = most; kernel.readsAtOnce > 1; kernel.readsAtOnce /= 2) {
      if (kernel.steps() % kernel.readsAtOnce == 0 && kernel.steps() > kernel.readsAtOnce &&
          fitsRegisters(kernel)) {
        return true;
      }
    }
  }
  kernel.readsAtOnce = 1;
  if (!fitsRegisters(kernel)) kernel.prefetchLocal = false;
  return fitsRegisters(kernel);
}

// Tensile's parser does not count registers, but it builds no kernel that lacks them.
bool TensileGenerator::fitsRegisters(const TensileKernel& kernel) const {
  if (!kernel.isAssembly) return true;
  const auto& instruction = kernel.instruction;
  const auto& [a, b] = kernel.operands;
  const int64_t threads = threadsOf(kernel);
  // Tensile spends spare registers on its stores, and then refuses a larger workgroup for having
  // too many.
  if (threads > 256) return false;
  const int64_t sums =
      a.tile * b.tile * kernel.localSplit / threads * bytesOf(type_.compute) / kRegisterBytes;
  const int64_t buffers = kernel.readsAtOnce > 1 ? kernel.steps() : kernel.prefetchLocal ? 2 : 1;
  int64_t others = kTensileSpareRegisters;
  for (const size_t side : {0, 1}) {
    const TensileOperand& operand = kernel.operands.at(side);
    // Narrow elements that are read or loaded one by one take a register each until packed.
    const int64_t readBytes =
        isKMajorInLds(kernel, side) ? elementBytes() : std::max(elementBytes(), kRegisterBytes);
    const int64_t read = kernel.waveOrThreadTile(side) * (instruction ? instruction->perThread : 1);
    const int64_t loads = operand.tile * kernel.depth / threads / operand.loadWidth;
    const int64_t storedBytes =
        std::max<int64_t>(bytesOf(side == 0 ? type_.a.stored : type_.b.stored), 2);
    const int64_t loadBytes = operand.loadWidth * std::max(storedBytes, elementBytes());
    others += ceilDiv(buffers * read * readBytes, kRegisterBytes) +
              loads * (ceilDiv(loadBytes, kRegisterBytes) + 1);
  }
  // MFMA keeps its accumulators in a second register file.
  return (instruction && !instruction->isWmma() ? std::max(sums, others) : sums + others) <=
         kRegistersPerFile;
}

}  // namespace gemmtune
