#include "select/launch_plan.h"

#include <algorithm>
#include <climits>

#include "base/rounding.h"
#include "select/cpu_tasks.h"

namespace gemmtune {
namespace {

// Enough looping groups to even out the load.
constexpr int64_t kLoopingGroupsPerUnit = 64;

bool isEmpty(const Shape& shape) { return shape.m == 0 || shape.n == 0 || shape.batch == 0; }

int64_t slicesOf(const Recipe& recipe, int64_t k) { return ceilDiv(k, recipe.multiply().tile[2]); }

int splitsOf(const Recipe& recipe, int64_t k) {
  return static_cast<int>(std::clamp<int64_t>(slicesOf(recipe, k), 1, recipe.launch.splits));
}

int64_t partialLdOf(const Recipe& recipe, int64_t m) {
  return roundUp(m, kPartialColumnBytes / recipe.workspace.elementBytes);
}

// As in Tensile: no more starting places than the split's slices hold.
int staggerCountOf(const Recipe& recipe, int64_t k) {
  const int64_t slices = slicesOf(recipe, k) / splitsOf(recipe, k);
  int count = std::max(recipe.launch.staggerCount, 1);
  while (count > 1 && slices < int64_t{count} * recipe.launch.staggerSlices) count /= 2;
  return count;
}

KernelStrides forKernel(const Strides& strides) {
  return {strides.element, strides.ld, strides.batch};
}

}  // namespace

std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape) {
  const Preconditions& needs = recipe.preconditions;
  if (shape.m % needs.multipleOfM != 0) return "M is not a multiple of what it asserts";
  if (shape.n % needs.multipleOfN != 0) return "N is not a multiple of what it asserts";
  if (shape.k % needs.multipleOfK != 0) return "K is not a multiple of what it asserts";
  if (needs.unitElementStrides && (shape.a.element != 1 || shape.b.element != 1)) {
    return "the elements of a column of A or B are not adjacent";
  }
  if ((needs.maxLdA != 0 && shape.a.ld > needs.maxLdA) ||
      (needs.maxLdB != 0 && shape.b.ld > needs.maxLdB)) {
    return "a leading dimension is too large for 32-bit offsets within a tile";
  }
  const Pass& pass = recipe.multiply();
  if (pass.grid != GridRule::Tiles) return std::nullopt;
  const double groups = static_cast<double>(ceilDiv(shape.m, pass.tile[0])) *
                        static_cast<double>(ceilDiv(shape.n, pass.tile[1])) *
                        static_cast<double>(shape.batch) * splitsOf(recipe, shape.k);
  if (groups > INT_MAX || slicesOf(recipe, shape.k) > INT_MAX) {
    return "it has more tiles or slices than one launch can count";
  }
  return std::nullopt;
}

int64_t partialSumBytes(const Recipe& recipe, const Shape& shape) {
  const int splits = splitsOf(recipe, shape.k);
  if (!recipe.workspace.partialSums || splits == 1) return 0;
  return splits * shape.batch * shape.n * partialLdOf(recipe, shape.m) *
         recipe.workspace.elementBytes;
}

int64_t workspaceBytes(const Recipe& recipe, const Shape& shape, int units) {
  if (isEmpty(shape)) return 0;
  if (recipe.multiply().grid != GridRule::CpuTasks) return partialSumBytes(recipe, shape);
  return units * planCpuTasks(recipe, shape, units).threadWorkspaceBytes;
}

KernelArguments argumentsFor(const Recipe& recipe, const Call& call, int units) {
  const Shape& shape = call.shape;
  const int64_t k = call.alpha == 0 ? 0 : shape.k;
  KernelArguments arguments{.a = call.a,
                            .b = call.b,
                            .c = call.beta == 0 ? nullptr : call.c,
                            .d = call.d,
                            .workspace = call.workspace,
                            .m = shape.m,
                            .n = shape.n,
                            .batch = shape.batch,
                            .k = k,
                            .stridesA = forKernel(shape.a),
                            .stridesB = forKernel(shape.b),
                            .stridesC = forKernel(shape.c),
                            .stridesD = forKernel(shape.d),
                            .alpha = k == 0 ? 0 : call.alpha,
                            .beta = call.beta,
                            .splits = splitsOf(recipe, k),
                            .tileBand = recipe.launch.tileBand,
                            .staggerCount = staggerCountOf(recipe, k),
                            .staggerSlices = recipe.launch.staggerSlices,
                            .staggerMapping = recipe.launch.staggerMapping};
  if (recipe.workspace.partialSums && arguments.splits > 1) {
    arguments.partials = arguments.splits;
    arguments.partialLd = partialLdOf(recipe, shape.m);
  }
  if (recipe.multiply().grid == GridRule::CpuTasks && !isEmpty(shape)) {
    const CpuTasks tasks = planCpuTasks(recipe, shape, units);
    arguments.taskM = tasks.taskM;
    arguments.taskN = tasks.taskN;
    arguments.blockM = tasks.blockM;
    arguments.blockK = tasks.blockK;
    arguments.threadWorkspaceBytes = tasks.threadWorkspaceBytes;
    arguments.packedBOffset = tasks.packedBOffset;
  }
  return arguments;
}

int64_t groupsOf(const Pass& pass, const KernelArguments& arguments, int units) {
  const int64_t elements = arguments.m * arguments.n * arguments.batch;
  if (elements == 0 || (pass.kind != PassKind::Multiply && arguments.splits == 1)) return 0;
  const auto partsOf = [&](int64_t rows, int64_t columns) -> int64_t {
    return ceilDiv(arguments.m, rows) * ceilDiv(arguments.n, columns) * arguments.batch;
  };
  switch (pass.grid) {
    case GridRule::Tiles:
      return partsOf(pass.tile[0], pass.tile[1]) * arguments.splits;
    case GridRule::TileLoop:
      return std::min(partsOf(pass.tile[0], pass.tile[1]), units * kLoopingGroupsPerUnit);
    case GridRule::LaneLoop:
      return std::min(ceilDiv(partsOf(pass.tile[0], pass.tile[1]), pass.lanes),
                      units * kLoopingGroupsPerUnit);
    case GridRule::CpuTasks:
      return partsOf(arguments.taskM, arguments.taskN);
  }
  return 0;
}

}  // namespace gemmtune
