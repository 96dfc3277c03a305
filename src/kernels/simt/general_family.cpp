#include <utility>

#include "kernels/common/kernel_text.h"
#include "kernels/common/passes.h"
#include "kernels/common/training_passes.h"
#include "kernels/family.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

std::variant<Recipe, Rejection> buildGeneral(const Parameters& /*parameters*/,
                                             const ProblemType& whole, const Target& target) {
  const ProblemType type = withoutBiasPass(whole);
  const bool sumsD = sumsUnroundedD(whole);
  const bool forTraining =
      sumsD || type.isRoundedAtRandom(type.a) || type.isRoundedAtRandom(type.b);
  const bool cpu = target.backend == Backend::Cpu;
  const int threadsPerSide = cpu ? 1 : 16;
  const int rows = cpu ? 8 : 4;
  const int columns = cpu ? 8 : 4;
  const int threads = threadsPerSide * threadsPerSide;
  const bool inBlocks = cpu && hasFixedOrder(type);
  const auto [header, name] =
      hasFeatures(type) ? std::pair{"simt/general_with_features.cuh", "GeneralWithFeatures"}
      : forTraining     ? std::pair{"simt/general_for_training.cuh", "GeneralForTraining"}
      : inBlocks        ? std::pair{"cpu/general_in_blocks.hpp", "GeneralInBlocks"}
                        : std::pair{"simt/general.cuh", "General"};
  KernelText text(header, type);
  text.constants({{"kThreadsM", threadsPerSide},
                  {"kThreadsN", threadsPerSide},
                  {"kRows", rows},
                  {"kColumns", columns}});
  if (inBlocks) {
    text.constants({{"kDeepestBlock", kInvariantBlockDepth}, {"kUnroll", kInvariantUnroll}});
  }
  const std::string kernel = text.instantiate(name, threads);
  Recipe recipe{.passes = {{.kernel = kernel,
                            .grid = GridRule::TileLoop,
                            .tile = {threadsPerSide * rows, threadsPerSide * columns, 1},
                            .threads = threads,
                            .sharedBytes = sumsD && !cpu ? threads * int{sizeof(float)} : 0}}};
  if (type.isGated()) recipe.preconditions.multipleOfM = 2;
  addPasses(recipe, type, target);
  if (whole.hasBiasGradient() && !sumsD) addBiasPass(recipe, whole, target);
  return recipe;
}

}  // namespace

const Family& generalFamily() {
  static const Family family{
      .name = "general",
      .buildAsGiven = buildGeneral,
      .features = {Feature::Groups, Feature::ScaledSums, Feature::PackedWeight, Feature::Gate,
                   Feature::Prepacked, Feature::Microscaling}};
  return family;
}

}  // namespace gemmtune
