#include "tune/plan/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "kernels/amd/instructions.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

using enum DataType;

enum FactorIndex { Types, Layout, OutputOrder, LdsLayout, Block, BlockK, BlocksM, BlocksN, Waves };

struct TypeRow {
  const char* letters;  // Tensile's, for input, output and compute
  DataType input, output, compute;
  DataType inputB = input;
};

constexpr TypeRow kTypes[] = {
    {"HHH", F16, F16, F16},       {"HHS", F16, F16, F32},        {"HSS", F16, F32, F32},
    {"BBS", BF16, BF16, F32},     {"BSS", BF16, F32, F32},       {"XSS", TF32, F32, F32},
    {"SSS", F32, F32, F32},       {"DDD", F64, F64, F64},        {"I8II", I8, I32, I32},
    {"I8I8I", I8, I8, I32},       {"F8SS", F8, F32, F32},        {"F8F8S", F8, F8, F32},
    {"B8SS", BF8, F32, F32},      {"B8HS", BF8, F16, F32},       {"F8NSS", F8Fnuz, F32, F32},
    {"B8NSS", BF8Fnuz, F32, F32}, {"F8B8SS", F8, F32, F32, BF8}, {"I8HS", I8, F16, F32},
};
constexpr size_t kWarpGroupBlock = 2;
constexpr std::array<int64_t, 2> kWaves[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1},
                                             {1, 4}, {4, 2}, {2, 4}, {8, 1}, {1, 8}};
// Each size is M, N, batch and K.
constexpr std::array<int64_t, 4> kSizes[] = {
    {64, 64, 1, 1024},   {32, 64, 1, 1024},   {64, 32, 1, 1024},  {256, 256, 1, 1024},
    {2048, 64, 1, 1024}, {64, 2048, 1, 1024}, {512, 512, 1, 512}, {1, 1, 1, 1},
    {33, 17, 2, 65},     {255, 257, 1, 129},  {272, 136, 1, 304}};
constexpr int kDrawsPerPair = 60;

// AMD's MatrixInstruction must name its K, so this finds the deepest that the target has.
int64_t instructionDepth(int64_t side, const ProblemType& type, const Target& target) {
  int depth = 0;
  for (const AmdInstruction& one : amdInstructionsOf(target)) {
    if (one.a == type.a.multiplied && one.side == side) depth = std::max(depth, one.depth);
  }
  return depth > 0 ? depth : 16;
}

Parameters parametersOf(const MatrixCell& cell, const Target& target) {
  const int64_t blocksM = int64_t{1} << cell[BlocksM];
  const int64_t blocksN = int64_t{1} << cell[BlocksN];
  const auto [wavesM, wavesN] = kWaves[cell[Waves]];
  Parameters parameters{{"DepthU", int64_t{16} << cell[BlockK]},
                        {"TransposeLDS", static_cast<int64_t>(cell[LdsLayout])},
                        {"PipelineStages", 2},
                        {"WavefrontSize", target.backend == Backend::Hip ? target.waveSize : 32}};
  if (cell[Block] == kWarpGroupBlock) {
    parameters["WarpGroupTile"] = IntList{64 * blocksM, 32 * blocksN};
    parameters["WarpGroups"] = IntList{wavesM, wavesN};
  } else {
    const int64_t side = int64_t{16} << cell[Block];
    const int64_t depth = instructionDepth(side, typeOf(cell), target);
    parameters["MatrixInstruction"] =
        IntList{side, side, depth, 1, 1, blocksM, blocksN, wavesM, wavesN};
  }
  return parameters;
}

// Two factors, and a value of each.
using Pair = std::array<size_t, 4>;

std::vector<Pair> pairsOf(const MatrixCell& cell) {
  std::vector<Pair> pairs;
  for (size_t second = 1; second < cell.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      pairs.push_back({first, cell[first], second, cell[second]});
    }
  }
  return pairs;
}

std::set<Pair> allPairs() {
  const std::vector<MatrixFactor>& factors = matrixFactors();
  std::set<Pair> pairs;
  for (size_t second = 1; second < factors.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const size_t count = factors[first].values.size();
      for (size_t both = 0; both < count * factors[second].values.size(); ++both) {
        pairs.insert({first, both % count, second, both / count});
      }
    }
  }
  return pairs;
}

}  // namespace

const std::vector<MatrixFactor>& matrixFactors() {
  static const std::vector<MatrixFactor> factors = [] {
    std::vector<MatrixFactor> all{{"types"},
                                  {"layout", {"NN", "TN", "NT", "TT"}},
                                  {"output", {"column-major", "row-major"}},
                                  {"TransposeLDS", {"0", "1"}},
                                  {"block", {"16x16", "32x32", "64x32"}},
                                  {"block K", {"16", "32", "64", "128", "256"}},
                                  {"blocks along M", {"1", "2", "4", "8"}},
                                  {"blocks along N", {"1", "2", "4", "8"}},
                                  {"waves"}};
    for (const TypeRow& row : kTypes) all[Types].values.emplace_back(row.letters);
    for (const auto [m, n] : kWaves) all[Waves].values.push_back(fmt::format("{}x{}", m, n));
    return all;
  }();
  return factors;
}

std::string describe(const MatrixCell& cell) {
  std::string text;
  for (size_t index = 0; index < cell.size(); ++index) {
    const MatrixFactor& factor = matrixFactors()[index];
    text += fmt::format("{}{} {}", index == 0 ? "" : ", ", factor.name, factor.values[cell[index]]);
  }
  return text;
}

ProblemType typeOf(const MatrixCell& cell) {
  const TypeRow& row = kTypes[cell[Types]];
  return {.a = {storageOf(row.input), row.input, cell[Layout] % 2 == 1},
          .b = {storageOf(row.inputB), row.inputB, cell[Layout] >= 2},
          .output = row.output,
          .compute = row.compute};
}

std::variant<Recipe, Rejection> recipeOf(const MatrixCell& cell, const Target& target) {
  const Parameters parameters = parametersOf(cell, target);
  for (const auto& [name, value] : parameters) {
    if (!isValid(*findParameter(name), value)) return Rejection{name + " is out of its range"};
  }
  const ProblemType type = typeOf(cell);
  const Family& family =
      cell[Block] == kWarpGroupBlock ? hopperFamily() : familyFor(parameters, type, target);
  return family.build(parameters, type, target);
}

std::vector<Case> casesOf(const MatrixCell& cell) {
  const ProblemType type = typeOf(cell);
  std::vector<Case> cases;
  for (const auto [m, n, batch, k] : kSizes) {
    Shape shape = denseShape(type, m, n, batch, k);
    if (cell[OutputOrder] == 1) shape.c = shape.d = {n, 1, m * n};
    cases.push_back({type, shape, {.alpha = 2, .beta = 2}});
  }
  return cases;
}

std::vector<MatrixCell> allCells() {
  std::vector<MatrixCell> cells(1);
  for (const MatrixFactor& factor : matrixFactors()) {
    std::vector<MatrixCell> longer;
    for (const MatrixCell& earlier : cells) {
      for (size_t value = 0; value < factor.values.size(); ++value) {
        longer.emplace_back(earlier).push_back(value);
      }
    }
    cells = std::move(longer);
  }
  return cells;
}

std::vector<MatrixCell> sampleCells(const Target& target, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::set<Pair> unmet = allPairs();
  std::vector<MatrixCell> cells;
  while (!unmet.empty()) {
    const Pair wanted = *std::next(unmet.begin(), static_cast<long>(random() % unmet.size()));
    MatrixCell best;
    long mostNew = -1;
    // Few large tiles fit, so the draws go on for longer while none is supported.
    for (int draw = 0; draw < (mostNew > 0 ? 1 : 10) * kDrawsPerPair; ++draw) {
      MatrixCell cell;
      for (const MatrixFactor& factor : matrixFactors())
        cell.push_back(random() % factor.values.size());
      cell[wanted[0]] = wanted[1];
      cell[wanted[2]] = wanted[3];
      long met =
          std::ranges::count_if(pairsOf(cell), [&](Pair pair) { return unmet.contains(pair); });
      if (met > mostNew && std::holds_alternative<Rejection>(recipeOf(cell, target))) met = 0;
      if (met > mostNew) std::tie(best, mostNew) = std::pair{cell, met};
    }
    // An unsupported cell tests none of its other pairs, so they stay unmet.
    for (const Pair& pair : mostNew > 0 ? pairsOf(best) : std::vector{wanted}) unmet.erase(pair);
    cells.push_back(best);
  }
  return cells;
}

}  // namespace gemmtune
