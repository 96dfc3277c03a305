#include <fmt/core.h>

#include <algorithm>

#include "base/rounding.h"
#include "kernels/common/kernel_text.h"
#include "kernels/cpu/cpu_recipe.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

constexpr std::array<int64_t, 3> kDefaultCacheBlock{192, 3072, 256};

// Describes one of the products in kernels/cpu/vector_products.hpp.
struct Product {
  std::string_view name;
  int subwordBytes;  // of a number, as it is packed
  std::string_view extension;
};

struct DotProduct {
  std::string_view architecture;
  DataType multiplied;
  Product product;
};

constexpr std::array kDotProducts{
    DotProduct{"avx512", DataType::I8, {"VpdpbusdProduct", 1, "avx512vnni"}},
    DotProduct{"avx512", DataType::BF16, {"Vdpbf16psProduct", 2, "avx512bf16"}},
    DotProduct{"avx2", DataType::I8, {"VpdpbusdProduct", 1, "avxvnni"}},
    DotProduct{"neon", DataType::I8, {"SdotProduct", 1, "dotprod"}},
};

Product productFor(const ProblemType& type, const Target& target, bool wantsDotProduct) {
  const DataType number = type.a.multiplied == DataType::I8x4 ? DataType::I8 : type.a.multiplied;
  for (const auto& [architecture, multiplied, product] : kDotProducts) {
    if (wantsDotProduct && architecture == target.architecture && multiplied == number &&
        type.a.multiplied == type.b.multiplied && hasExtension(target, product.extension)) {
      return product;
    }
  }
  if (isInteger(number)) return {"PairProduct", 2};
  return {isComplex(number) ? "ComplexProduct" : "RealProduct", bytesOf(sumTypeOf(type))};
}

// B can be read in place only if it is stored in the type that is summed.
bool isStoredAsSummed(const OperandType& operand, DataType sum) {
  return operand.stored == sum && operand.multiplied == sum &&
         !(operand.conjugate && isComplex(sum));
}

// A GPU's macro tile becomes the block of D that a thread works through.
std::array<int64_t, 3> cacheBlockOf(const ParameterReader& parameters) {
  if (const IntList& block = parameters.list("CacheBlock"); !block.empty()) {
    return {block[0], block[1], block[2]};
  }
  if (!parameters.has("WorkGroup") && !parameters.has("ThreadTile") &&
      !parameters.has("MatrixInstruction")) {
    return kDefaultCacheBlock;
  }
  const auto [m, n] = parameters.macroTile();
  return {m, n, kDefaultCacheBlock[2]};
}

std::variant<Recipe, Rejection> buildBlocked(const Parameters& given, const ProblemType& type,
                                             const Target& target) {
  const ParameterReader parameters(given);
  IntList tile = parameters.list("RegisterTile");
  if (tile.empty()) tile = {target.vectorRegisters / 16 + 1, target.vectorRegisters / 8 + 4};
  const auto vectors = static_cast<int>(tile[0]);
  const auto columns = static_cast<int>(tile[1]);
  // The registers must hold the accumulators, one step of A, and one element of B.
  if (vectors * columns + vectors + 1 > target.vectorRegisters) {
    return Rejection{fmt::format("RegisterTile needs more than the {} vector registers of {}",
                                 target.vectorRegisters, target.architecture)};
  }
  const auto cacheBlock = cacheBlockOf(parameters);
  if (cacheBlock[0] == 0 || cacheBlock[1] == 0) {
    return Rejection{"MatrixInstruction gives an empty tile"};
  }

  const DataType sum = sumTypeOf(type);
  const int bytes = bytesOf(sum);
  const Product product = productFor(type, target, parameters.integer("DotProduct") != 0);
  const int packedBytes = product.subwordBytes * (type.a.multiplied == DataType::I8x4 ? 4 : 1);
  // A word of a prepacked strip is two steps of a product that widens it.
  const bool stepsInPairs = type.a.prepacked && product.subwordBytes > bytesOf(type.a.stored) &&
                            type.a.stored != DataType::F16;
  const auto unroll =
      static_cast<int>(roundUp(parameters.integer("UnrollK"), stepsInPairs ? 2 : 1));
  // Only the streamed loops walk groups, and pair the halves of a gate.
  const bool packA = parameters.integer("PackA") != 0 && !type.isGrouped() &&
                     type.epilogue.gate != GateLayout::Halves;
  const int splits = parameters.integer("ThreadSplitK");
  if (packA && splits > 1) return Rejection{"ThreadSplitK needs PackA: 0"};
  const bool packB = parameters.integer("PackB") != 0 || !isStoredAsSummed(operandB(type), sum);
  // Without a buffer, alpha rounds the sums of each block of K.
  const bool buffered = !packA || type.batchInvariant || !isPlain(type) || isComplex(sum);
  KernelText text = KernelText(packA ? "cpu/blocked.hpp" : "cpu/streamed.hpp", type)
                        .macro("GEMMTUNE_PRODUCT", product.name)
                        .constants({{"kVectorBytes", target.vectorBytes},
                                    {"kVectors", vectors},
                                    {"kColumns", columns},
                                    {"kUnroll", unroll},
                                    {"kPackB", packB},
                                    {"kBuffered", buffered}});
  // A batch-invariant kernel must sum in the general kernel's order.
  if (type.batchInvariant) text.macro("GEMMTUNE_UNBROKEN_CHAINS", "1");
  return cpuRecipeOf({.text = text,
                      .kernel = packA ? "Blocked" : "Streamed",
                      .tile = {vectors * target.vectorBytes / bytes, columns,
                               unroll * std::max(bytes / packedBytes, 1)},
                      .schedule = {.cacheBlock = cacheBlock,
                                   .packedA = packA,
                                   .packedB = packB,
                                   .sums = buffered,
                                   .packedBytes = {packedBytes, packedBytes},
                                   .sharedA = packA && !type.a.prepacked,
                                   .sharedB = packB},
                      .accumulatorBytes = bytes,
                      .extension = product.extension},
                     parameters, type, target);
}

}  // namespace

const Family& blockedFamily() {
  static const Family family{
      .name = "blocked",
      .parameters = withCpuParameters({"RegisterTile", "UnrollK", "PackA", "PackB", "SharedPacking",
                                       "DotProduct", "WorkGroup", "ThreadTile", "MatrixInstruction",
                                       "WavefrontSize"}),
      .buildAsGiven = buildBlocked,
      .features = {Feature::Groups, Feature::Gate, Feature::Prepacked},
      .groupsOnlyColumns = true};
  return family;
}

}  // namespace gemmtune
