#include <fmt/core.h>

#include "kernels/family.h"
#include "kernels/kernel_text.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

const std::vector<std::string_view> kParameters{"RegisterTile",
                                                "UnrollK",
                                                "PackA",
                                                "PackB",
                                                "CacheBlock",
                                                "ThreadSplit",
                                                "WorkGroup",
                                                "ThreadTile",
                                                "MatrixInstruction",
                                                "WavefrontSize",
                                                "AssertFree0ElementMultiple",
                                                "AssertFree1ElementMultiple",
                                                "AssertSummationElementMultiple"};

constexpr std::array<int64_t, 3> kDefaultCacheBlock{192, 3072, 256};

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

std::variant<Recipe, Rejection> build(const Parameters& given, const ProblemType& type,
                                      const Target& target) {
  const ParameterReader parameters(given);
  IntList tile = parameters.list("RegisterTile");
  if (tile.empty()) tile = {target.vectorRegisters / 16 + 1, target.vectorRegisters / 8 + 4};
  const auto vectors = static_cast<int>(tile[0]);
  const auto columns = static_cast<int>(tile[1]);
  // The sums, one step of A, and one element of B.
  if (vectors * columns + vectors + 1 > target.vectorRegisters) {
    return Rejection{fmt::format("RegisterTile needs more than the {} vector registers of {}",
                                 target.vectorRegisters, target.architecture)};
  }
  const auto cacheBlock = cacheBlockOf(parameters);
  if (cacheBlock[0] == 0 || cacheBlock[1] == 0) {
    return Rejection{"MatrixInstruction gives an empty tile"};
  }

  const int bytes = bytesOf(type.compute);
  const int unroll = parameters.integer("UnrollK");
  const bool packA = type.transposeA || parameters.integer("PackA") != 0;
  const bool packB = parameters.integer("PackB") != 0;
  const std::string kernel = KernelText("blocked.h", type)
                                 .constants({{"kVectorBytes", target.vectorBytes},
                                             {"kVectors", vectors},
                                             {"kColumns", columns},
                                             {"kUnroll", unroll},
                                             {"kPackA", packA},
                                             {"kPackB", packB}})
                                 .instantiate("Blocked", 1);
  Recipe recipe{
      .preconditions = parameters.asserted(),
      .launch = {.cacheBlock = cacheBlock, .threadSplit = parameters.integer("ThreadSplit")},
      .workspace = {.elementBytes = bytes, .packedA = packA, .packedB = packB},
      .passes = {{.kernel = kernel,
                  .grid = GridRule::CpuTasks,
                  .tile = {vectors * target.vectorBytes / bytes, columns, unroll}}}};
  recipe.preconditions.unitElementStrides = true;
  return recipe;
}

}  // namespace

const Family& blockedFamily() {
  static const Family family{"blocked", kParameters, build};
  return family;
}

}  // namespace gemmtune
