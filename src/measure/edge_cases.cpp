#include "measure/edge_cases.h"

#include <algorithm>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// A longer side than this is no longer a small case.
constexpr int64_t kLongestBlock = 8192;

enum class Placement {
  Dense,
  Aligned,  // padded to whole vectors
  Awkward,  // odd strides, and pointers one element past alignment
};

struct Edge {
  int64_t m, n, k, batch;
  Placement placement;
  double alpha, beta;
  bool inPlace = false;
};

Case caseOf(const Edge& edge, const Preconditions& needs, const ProblemType& type) {
  Case subject{.type = type,
               .shape = denseShape(type, roundUp(edge.m, needs.multipleOfM),
                                   roundUp(edge.n, needs.multipleOfN), edge.batch,
                                   roundUp(edge.k, needs.multipleOfK)),
               .inputs = {.alpha = edge.alpha, .beta = edge.beta, .inPlace = edge.inPlace}};
  if (edge.placement == Placement::Dense) return subject;

  const bool awkward = edge.placement == Placement::Awkward;
  Shape& shape = subject.shape;
  int64_t extra = 0;  // so that no two operands have the same strides
  for (const auto& [operand, strides] : {std::pair{Operand::A, &shape.a},
                                         {Operand::B, &shape.b},
                                         {Operand::C, &shape.c},
                                         {Operand::D, &shape.d}}) {
    const MatrixLayout layout = layoutOf(operand, type, shape);
    extra += 4;
    strides->ld = roundUp(layout.rows, 4) + extra + (awkward ? 1 : 0);
    strides->batch = strides->ld * layout.columns + extra + (awkward ? 1 : 0);
  }
  if (awkward) subject.inputs.offsets = {1, 1, 1, 1};
  return subject;
}

}  // namespace

std::vector<Case> edgeCasesOf(const Recipe& recipe, const ProblemType& type) {
  using enum Placement;
  const auto [m, n, slice] = recipe.multiply().tile;
  // Enough slices to go round the deepest pipeline, and to give splits unequal shares.
  const int64_t k = int64_t{slice} * std::max(9, 2 * recipe.launch.splits + 1);
  const int64_t band = std::min(std::abs(recipe.launch.tileBand), 16) + 2;
  std::vector<Edge> edges{
      {1, 1, 1, 1, Dense, 1, 0},
      {m, n, k, 1, Dense, 1, 0},
      {m + 4, n + 4, k + 4, 2, Aligned, 2, -1},
      {m + 3, n + 1, k + 1, 1, Aligned, -1, 0},
      {2 * m - 1, n + 3, k - 1, 3, Awkward, 2, 2},
      {m + 1, n - 1, k + 2, 1, Aligned, 1, 1, true},
      {band * m, 2 * n + 1, 3, 1, Dense, 1, 0},
      {2 * m + 1, band * n, 3, 1, Dense, 1, 0},
      {3, 5, int64_t{slice} * recipe.launch.staggerSlices * 4 * recipe.launch.splits + 1, 2, Dense,
       1, 0},
      {m + 1, n + 1, k, 1, Dense, 0, 2},
      {m + 1, n + 1, 0, 2, Awkward, 2, -1},
      {0, n, k, 1, Dense, 1, 1},
  };
  if (recipe.multiply().grid == GridRule::CpuTasks) {
    const auto past = [&](size_t side) {
      return 2 * std::min(recipe.launch.cacheBlock[side], kLongestBlock) + 1;
    };
    edges.push_back({past(0) + m, n + 1, past(2), 1, Awkward, 2, -1});
    edges.push_back({m + 1, past(1) + n, 5, 1, Dense, 1, 1, true});
  }

  std::vector<Case> cases;
  cases.reserve(edges.size());
  for (const Edge& edge : edges) cases.push_back(caseOf(edge, recipe.preconditions, type));
  return cases;
}

}  // namespace gemmtune
