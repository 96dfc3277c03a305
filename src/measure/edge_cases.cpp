#include "measure/edge_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/rounding.h"
#include "gemm/activation.h"
#include "gemm/features.h"
#include "measure/buffers.h"
#include "select/cpu_tasks.h"

namespace gemmtune {
namespace {

// A longer side than this is no longer a small case.
constexpr int64_t kLongestBlock = 8192;

enum class Placement {
  Dense,
  Aligned,   // padded to whole vectors
  Awkward,   // odd strides, and pointers one element past alignment
  RowMajor,  // C and D
};

struct Edge {
  int64_t m, n, k, batch;
  Placement placement;
  double alpha, beta;
  bool inPlace = false;
  Activation activation = Activation::None;
  bool imaginary = false;  // alpha and beta have no real part
  GroupLengths lengths = GroupLengths::InTurn;
  GateFunction gate = GateFunction::SwiGlu;
};

int64_t elementsPerVector(DataType type) { return kAlignedBytes * 8 / bitsOf(type); }

void pad(Case& subject, bool awkward) {
  Shape& shape = subject.shape;
  int64_t vectors = 0;  // so that no two operands have the same strides
  for (const auto& [operand, strides] : {std::pair{Operand::A, &shape.a},
                                         {Operand::B, &shape.b},
                                         {Operand::C, &shape.c},
                                         {Operand::D, &shape.d}}) {
    const MatrixLayout layout = layoutOf(operand, subject.type, shape);
    // A packed weight is always aligned.
    const bool packed = isPacked(typeOf(operand, subject.type));
    const int64_t vector = packed ? kPackedDepth : layout.elementsIn(kAlignedBytes);
    const int64_t past = awkward && !packed ? 1 : 0;
    const int64_t extra = ++vectors * vector + past;
    strides->ld = roundUp(layout.rows, vector) + extra;
    strides->batch = layout.isDivided ? 0 : strides->ld * layout.columns + extra;
    subject.inputs.offsets.at(static_cast<size_t>(operand)) = past;
  }
  subject.inputs.transposedBlockScales =
      awkward && (subject.type.a.blocks.exists() || subject.type.b.blocks.exists());
}

Case caseOf(const Edge& edge, const Preconditions& needs, const ProblemType& type) {
  Case subject{
      .type = type,
      .shape = denseShape(
          type, roundUp(edge.m, std::lcm(needs.multipleOfM, type.isGated() ? 2 : 1)),
          roundUp(edge.n, needs.multipleOfN), edge.batch, roundUp(edge.k, needs.multipleOfK)),
      .inputs = {.alpha = edge.alpha,
                 .beta = edge.beta,
                 .inPlace = edge.inPlace,
                 .activation = edge.activation,
                 .gate = edge.gate,
                 .lengths = edge.lengths}};
  Inputs& inputs = subject.inputs;
  // Kernels of dense types take a beta whatever their type says.
  if (!type.useBeta && hasFeatures(type)) inputs.beta = 0;
  if (edge.imaginary) {
    std::swap(inputs.alpha, inputs.alphaImaginary);
    std::swap(inputs.beta, inputs.betaImaginary);
  }
  if (edge.placement != Placement::Dense) pad(subject, edge.placement == Placement::Awkward);
  if (Shape& shape = subject.shape; edge.placement == Placement::RowMajor) {
    const MatrixLayout d = layoutOf(Operand::D, type, shape);
    const int64_t rowsPerBatch = d.isDivided ? 0 : d.rows;
    shape.c = {shape.n + 1, 1, (shape.n + 1) * rowsPerBatch};
    shape.d = {shape.n, 1, shape.n * rowsPerBatch};
  }
  return subject;
}

// Returns enough K tiles to wrap round the deepest pipeline, and to give splits unequal shares.
int64_t tilesKFor(const GpuSchedule& launch) {
  // A split that only fills the device needs four K tiles or more, so this many allow five splits.
  constexpr int kTilesKForFiveSplits = 21;
  return launch.splitsToFill > 0 ? kTilesKForFiveSplits : std::max(9, 2 * launch.splits + 1);
}

// `tile` is a cluster's, and `vector` suits every operand.
void addEdgesOfFeatures(std::vector<Edge>& edges, const ProblemType& type,
                        const std::array<int64_t, 3>& tile, int64_t vector) {
  using enum Placement;
  // This is more groups than one or two warps can scan at once.
  constexpr int64_t kManyGroups = 70;
  constexpr int64_t kLongestScaledBlock = 512;
  const auto [m, n, tileK] = tile;
  int64_t k = roundUp(2 * tileK, vector);
  if (type.a.blocks.exists() || type.b.blocks.exists()) {
    const auto depthOf = [&](const BlockScaling& blocks) {
      return blocks.depth() == kAllOfK ? 1 : blocks.depth();
    };
    const int64_t depth =
        std::clamp<int64_t>(std::max(depthOf(type.a.blocks), depthOf(type.b.blocks)), kPackedDepth,
                            kLongestScaledBlock);
    const int64_t rows = std::min(type.a.blocks.rows(), kLongestScaledBlock);
    const int64_t columns = std::min(type.b.blocks.rows(), kLongestScaledBlock);
    // These cases have whole scale blocks, more than cuBLASLt pads to, and then partial ones.
    edges.push_back({2 * std::max(m, rows), std::max(n, columns), 5 * depth, 1, Dense, 1, 0});
    edges.push_back({m + rows + vector, n + columns + 1, 2 * depth + vector, 2, Aligned, 2, -1});
    edges.push_back({m + rows + 1, n + columns + 2, depth + 37, 2, Awkward, -1, 0});
    k = std::max(k, depth + vector);
  }
  for (const GateFunction gate : {GateFunction::GeGlu, GateFunction::GptOss}) {
    if (type.isGated())
      edges.push_back({.m = 2 * m + 6,
                       .n = 19,
                       .k = 3,
                       .batch = 2,
                       .placement = Aligned,
                       .alpha = 2,
                       .beta = -1,
                       .gate = gate});
  }
  if (!type.isGrouped()) return;
  const auto addGroups = [&](int64_t groups, double tilesEach, GroupLengths lengths,
                             Placement placement, double beta) {
    Edge edge{.m = m + vector,
              .n = n + vector,
              .k = k,
              .batch = groups,
              .placement = placement,
              .alpha = 1,
              .beta = beta,
              .inPlace = beta == 1,
              .lengths = lengths};
    int64_t& side = type.grouping == Grouping::RaggedM   ? edge.m
                    : type.grouping == Grouping::RaggedK ? edge.k
                                                         : edge.n;
    const int64_t count = type.grouping == Grouping::Masked ? 1 : groups;
    side = 1 + static_cast<int64_t>(tilesEach * static_cast<double>(side * count));
    edges.push_back(edge);
  };
  addGroups(5, 1, GroupLengths::InTurn, Dense, 0);
  addGroups(kManyGroups, 0.02, GroupLengths::InTurn, Aligned, 0);
  addGroups(7, 0.4, GroupLengths::Sparse, Aligned, 0);
  addGroups(4, 0.3, GroupLengths::Sparse, Awkward, 1);
  addGroups(9, 0.3, GroupLengths::Invalid, Aligned, 0);
  addGroups(kManyGroups, 0.05, GroupLengths::Invalid, Dense, -1);
  addGroups(1, 1, GroupLengths::Invalid, Dense, 0);
}

std::vector<Edge> edgesOf(const Recipe& recipe, const ProblemType& type, int units) {
  using enum Placement;
  const Pass& pass = recipe.multiply();
  // A CPU's tasks get the cases of a plain grid too.
  const GpuSchedule launch =
      recipe.hasCpuTasks() ? GpuSchedule{.splits = recipe.splits()} : recipe.gpu();
  const int64_t m = int64_t{pass.tile[0]} * launch.cluster()[0];
  const int64_t n = int64_t{pass.tile[1]} * launch.cluster()[1];
  const int64_t tileK = pass.tile[2];
  const int64_t k = tileK * tilesKFor(launch);
  const int64_t rasterGroup = std::min(std::abs(launch.rasterGroupSize), 16) + 2;
  const int64_t vector =
      std::max({elementsPerVector(type.a.stored), elementsPerVector(type.b.stored),
                elementsPerVector(type.output)});
  std::vector<Edge> edges{
      {1, 1, 1, 1, Dense, 1, 0},
      {m, n, k, 1, Dense, 1, 0},
      {m + vector, n + vector, k + vector, 2, Aligned, 2, -1},
      {m + vector, n + vector, tileK + vector, 2, Aligned, -2, 0},
      {m + 3, n + 1, k + 1, 1, Aligned, -1, 0},
      {2 * m - 1, n + 3, k - 1, 3, Awkward, 2, 2},
      {m + 1, n - 1, k + 2, 1, Aligned, 1, 1, true},
      {m + 2, n + 1, k - 2, 2, RowMajor, 2, -1},
      {m + 1, n + 2, tileK + 1, 2, RowMajor, 2, 0},
      {rasterGroup * m, 2 * n + 1, 3, 1, Dense, 1, 0},
      {2 * m + 1, rasterGroup * n, 3, 1, Dense, 1, 0},
      {3, 5, tileK * launch.staggerStride * 4 * launch.splits + 1, 2, Dense, 1, 0},
      {m + 1, n + 1, k, 1, Dense, 0, 2},
      {m + 1, n + 1, 0, 2, Awkward, 2, -1},
      {0, n, k, 1, Dense, 1, 1},
  };
  if (launch.streamK != 0 || launch.blocksPerSm > 0) {
    // Persistent blocks take several tiles each, and Stream-K tiles are cut in uneven places.
    const int64_t resident = units * std::max(launch.blocksPerSm, 1) / launch.clusterSize();
    edges.push_back({m + vector, n, 5 * tileK, resident + 7, Aligned, 2, 0});
    // On Hopper, an aligned C shares the staging area with D.
    if (launch.hopper()) edges.push_back({m, n, 2 * tileK, resident + 7, Aligned, 1, -1, true});
    edges.push_back({m - 1, n - 1, 2 * tileK, resident + 7, Awkward, 1, 0});
    edges.push_back({m - 1, n + 1, 7 * tileK - 1, resident / 2 + 3, Awkward, 1, -1});
    edges.push_back({2 * m + 1, n + 1, tileK * (resident / 2 + 1), 1, Aligned, 1, 1});
  }
  if (recipe.hasCpuTasks()) {
    const auto past = [&](size_t side) {
      return 2 * std::min(recipe.cpu().cacheBlock[side], kLongestBlock) + 1;
    };
    edges.push_back({past(0) + m, n + 1, past(2), 1, Awkward, 2, -1});
    edges.push_back({m + 1, past(1) + n, 5, 1, Dense, 1, 1, true});
    if (recipe.cpu().packedA && !recipe.cpu().packedB && !type.b.transposed) {
      // These cases leave the most rows that are multiplied as dot products, for each vector width.
      // K is the deepest block, and then one that ends in a partial vector.
      for (const int64_t lanes : {4, 8, 16}) {
        if (m % lanes != 0) continue;
        edges.push_back({m - lanes / 2 - 1, n + 1, past(2) / 2, 1, Awkward, -1, 2});
        edges.push_back({m - lanes / 2 - 1, n + 1, past(2) / 2 - 1, 1, Dense, 1, 0});
      }
    }
    if (launch.splits > 1) {
      // One case has work for two threads and one for many, with too few tiles of D for either.
      const auto forTwo = static_cast<int64_t>(1.25 * kLeastFlopsPerThread) / ((m + 1) * (n + 1));
      edges.push_back({m + 1, n + 1, forTwo + 1, 1, Dense, 1, 0});
      edges.push_back({m + 1, n + 1, kLongestBlock * 8 + 3, 1, Awkward, 2, -1});
    }
  }
  if (isComplex(type.compute)) {
    edges.push_back({m + 1, 7, tileK + 1, 1, Dense, -1, 2, false, Activation::None, true});
  }
  addEdgesOfFeatures(edges, type, {m, n, tileK}, vector);
  if (type.hasBiasGradient()) {
    // Each sum of the bias's gradient takes several rounds, along either side.
    constexpr int64_t kLongSum = 601;
    if (type.epilogue.biasSource == BiasSource::D) {
      edges.insert(edges.end(), 2, {17, kLongSum, 2, 1, Awkward, 1, 0});
      edges.insert(edges.end(), 2, {kLongSum, 17, 2, 1, Awkward, 1, 0});
    } else {
      edges.push_back({65, 67, kLongSum, 1, Awkward, 1, 0});
    }
  }
  // A short K keeps the sums small, in the range where the activations are not linear.
  for (size_t index = 1; type.epilogue.activation && index < kActivationNames.size(); ++index) {
    edges.push_back({m + 3, 19, 3, 1, Aligned, 1, -1, false, static_cast<Activation>(index)});
  }
  return edges;
}

}  // namespace

std::vector<Case> edgeCasesOf(const Recipe& recipe, const ProblemType& type, int units) {
  const int biasTypes = std::max(static_cast<int>(type.epilogue.biasTypes.size()), 1);
  std::vector<Case> cases;
  for (const Edge& edge : edgesOf(recipe, type, units)) {
    const auto turn = static_cast<int>(cases.size());
    Inputs& inputs = cases.emplace_back(caseOf(edge, recipe.preconditions, type)).inputs;
    inputs.alongN = turn % 2 == 1;
    inputs.biasType = turn / 2 % biasTypes;
  }
  return cases;
}

std::string describeEdge(const Case& edge) {
  const Inputs& inputs = edge.inputs;
  const Epilogue& epilogue = edge.type.epilogue;
  std::string text =
      fmt::format("{} with alpha {} and beta {}", describe(edge.shape), inputs.alpha, inputs.beta);
  if (inputs.alphaImaginary != 0) text += " plus imaginary parts";
  if (edge.shape.d.element != 1) text += ", row-major D";
  if (inputs.lengths == GroupLengths::Sparse) text += ", mostly empty groups";
  if (inputs.lengths == GroupLengths::Invalid) text += ", groups out of order and range";
  if (inputs.transposedBlockScales) text += ", turned block scales";
  if (edge.type.isGated())
    text +=
        std::array{", SwiGLU", ", GeGLU", ", gpt-oss's gate"}.at(static_cast<size_t>(inputs.gate));
  if (epilogue.bias != VectorSide::None) {
    text += fmt::format(", a bias of {}", nameOf(epilogue.biasTypes.at(inputs.biasType)));
  }
  if (epilogue.bias == VectorSide::Either || epilogue.alphaVector == VectorSide::Either) {
    text += inputs.alongN ? ", vectors along N" : ", vectors along M";
  }
  if (inputs.activation != Activation::None) {
    text += fmt::format(", {}", kActivationNames.at(static_cast<size_t>(inputs.activation)));
  }
  return text;
}

}  // namespace gemmtune
