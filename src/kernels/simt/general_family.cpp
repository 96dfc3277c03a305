#include "kernels/common/kernel_text.h"
#include "kernels/common/passes.h"
#include "kernels/family.h"
#include "kernels/invariance.h"

namespace gemmtune {
namespace {

std::variant<Recipe, Rejection> buildGeneral(const Parameters& /*parameters*/,
                                             const ProblemType& type, const Target& target) {
  const bool cpu = target.backend == Backend::Cpu;
  const int threadsPerSide = cpu ? 1 : 16;
  const int rows = cpu ? 8 : 4;
  const int columns = cpu ? 8 : 4;
  const int threads = threadsPerSide * threadsPerSide;
  const bool inBlocks = cpu && hasFixedOrder(type);
  KernelText text(inBlocks ? "cpu/general_in_blocks.hpp" : "simt/general.cuh", type);
  text.constants({{"kThreadsM", threadsPerSide},
                  {"kThreadsN", threadsPerSide},
                  {"kRows", rows},
                  {"kColumns", columns}});
  if (inBlocks) {
    text.constants({{"kDeepestBlock", kInvariantBlockDepth}, {"kUnroll", kInvariantUnroll}});
  }
  const std::string kernel = text.instantiate(inBlocks ? "GeneralInBlocks" : "General", threads);
  Recipe recipe{.passes = {{.kernel = kernel,
                            .grid = GridRule::TileLoop,
                            .tile = {threadsPerSide * rows, threadsPerSide * columns, 1},
                            .threads = threads}}};
  addPasses(recipe, type, target);
  return recipe;
}

}  // namespace

const Family& generalFamily() {
  static const Family family{"general", {}, buildGeneral};
  return family;
}

}  // namespace gemmtune
