#include "support/samples.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/rounding.h"
#include "kernels/parameters.h"

namespace gemmtune::test {
namespace {

using Values = std::vector<Value>;

constexpr int kMostDraws = 10000;
constexpr int64_t kMostMultiplications = 6'000'000;

Values lists(const std::vector<IntList>& items) { return {items.begin(), items.end()}; }

const Values& valuesOf(std::string_view name) {
  static const Values widths{-1, -1, 1, 2, 4};
  static const Values loads{-2, -1, -1, -1, 1, 2, 3, 4, 8};
  static const Values pads{-1, 0, 1, 2, 4, 8};
  static const Values multiples{1, 1, 1, 1, 1, 1, 1, 2, 8};
  static const std::map<std::string_view, Values> values{
      {"WorkGroup", lists({{16, 16, 1},
                           {16, 8, 1},
                           {8, 8, 1},
                           {32, 4, 1},
                           {4, 16, 1},
                           {32, 1, 1},
                           {12, 16, 1},
                           {8, 24, 1},
                           {32, 16, 1},
                           {8, 8, 2},
                           {16, 4, 4},
                           {4, 4, 8},
                           {8, 8, 3},
                           {2, 2, 16}})},
      {"ThreadTile", lists({{1, 1},
                            {2, 2},
                            {4, 4},
                            {8, 8},
                            {8, 4},
                            {4, 8},
                            {5, 8},
                            {10, 6},
                            {3, 3},
                            {6, 1},
                            {1, 7},
                            {12, 2},
                            {2, 32}})},
      {"MatrixInstruction", lists({{},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {},
                                   {32, 32, 1, 2},
                                   {16, 16, 4, 1},
                                   {16, 16, 4, 1, 1, 3, 2, 2, 2},
                                   {32, 32, 2, 1, 1, 1, 2, 2, 1},
                                   {16, 16, 1, 4, 2, 1, 1, 1, 2}})},
      {"WavefrontSize", {-1, 32, 64}},
      {"DepthU", {-1, 1, 2, 4, 6, 8, 8, 12, 16, 16, 24, 32, 64}},
      {"VectorWidth", widths},
      {"VectorWidthA", widths},
      {"VectorWidthB", widths},
      {"GlobalReadVectorWidth", loads},
      {"GlobalReadVectorWidthA", loads},
      {"GlobalReadVectorWidthB", loads},
      {"GlobalLoadVectorWidthA", loads},
      {"GlobalLoadVectorWidthB", loads},
      {"LocalReadVectorWidth", widths},
      {"PrefetchGlobalRead", {0, 1, 2}},
      {"PrefetchLocalRead", {0, 1, 3}},
      {"PipelineStages", {0, 0, 1, 2, 3, 4, 6}},
      {"TransposeLDS", {0, 1}},
      {"LdsPadA", pads},
      {"LdsPadB", pads},
      {"MinWorkGroupsPerCU", {1, 2, 4}},
      {"GlobalSplitU", {1, 1, 2, 3, 4, 5, 8, 9, 16, 17}},
      {"GlobalSplitUAlgorithm", {"SingleBuffer", "MultipleBuffer"}},
      {"AdaptiveGemmGSUA", {0, 1}},
      {"StreamK", {0, 0, 0, 1, 2, 3}},
      {"StreamKAtomic", {0, 1}},
      {"OverlapLaunch", {0, 1}},
      {"WorkGroupMapping", {-8, -3, -2, 0, 1, 2, 3, 8, 64}},
      {"StaggerU", {0, 2, 3, 4, 32}},
      {"StaggerUStride", {-1, 0, 16, 64, 256}},
      {"StaggerUMapping", {0, 1, 2, 3, 4}},
      {"AssertFree0ElementMultiple", multiples},
      {"AssertFree1ElementMultiple", multiples},
      {"AssertSummationElementMultiple", multiples},
      {"MacroTileShapeMin", {1, 1, 1, 2}},
      {"MacroTileShapeMax", {4, 64, 1024}},
      {"RegisterTile", lists({{},
                              {1, 1},
                              {1, 12},
                              {2, 4},
                              {2, 5},
                              {2, 6},
                              {3, 4},
                              {4, 2},
                              {4, 6},
                              {3, 8},
                              {2, 14},
                              {6, 1}})},
      {"UnrollK", {1, 2, 3, 4, 8}},
      {"PackA", {0, 1}},
      {"PackB", {0, 1}},
      {"DotProduct", {0, 1, 1}},
      {"CacheBlock",
       lists({{}, {1, 1, 1}, {16, 12, 8}, {50, 7, 33}, {24, 1000, 5}, {1000, 20, 64}})},
      {"ThreadSplit", {-1, 0, 1, 2, 3}},
  };
  const auto found = values.find(name);
  if (found == values.end()) throw Error("tests/support/samples.cpp has no values for {}", name);
  return found->second;
}

std::vector<Parameters> sureFeatures(const Target& target) {
  if (target.backend == Backend::Cpu) {
    return {{{"PackA", 0}, {"PackB", 0}},
            {{"PackA", 1}, {"PackB", 1}},
            {{"PackA", 0}, {"PackB", 1}},
            {{"PackA", 1}, {"PackB", 0}},
            {{"PackA", 1}, {"PackB", 1}, {"RegisterTile", IntList{}}}};
  }
  const IntList none;
  return {{{"ThreadTile", IntList{5, 8}}, {"MatrixInstruction", none}},
          {{"PipelineStages", 3}, {"TransposeLDS", 1}},
          {{"ThreadTile", IntList{10, 6}}, {"MatrixInstruction", none}},
          {{"WorkGroup", IntList{8, 8, 4}}, {"PipelineStages", 0}, {"PrefetchGlobalRead", 0}},
          {{"MatrixInstruction", IntList{16, 16, 4, 1, 1, 3, 2, 2, 2}}},
          {{"PipelineStages", 4}, {"TransposeLDS", 0}}};
}

// Some parameters are left to their defaults.
Parameters withDrawn(Parameters parameters, Binding binding, const Family& family, Dice& dice) {
  for (const std::string_view name : family.parameters) {
    if (findParameter(name)->binding != binding) continue;
    const Value value = dice.oneOf(valuesOf(name));
    if (!dice.oneIn(5)) parameters.emplace(name, value);
  }
  return parameters;
}

Parameters drawAccepted(const Parameters& fixed, Binding binding, const ProblemType& type,
                        const Target& target, Dice& dice) {
  const Family& family = familyFor({}, {}, target);
  for (int draw = 0; draw < kMostDraws; ++draw) {
    Parameters parameters = withDrawn(fixed, binding, family, dice);
    if (std::holds_alternative<Recipe>(family.build(parameters, type, target))) return parameters;
  }
  throw Error("nothing is accepted with {}", textOf({std::string(family.name), fixed}));
}

int64_t randomLength(Dice& dice, int64_t tile, int64_t mostTiles) {
  const int64_t whole = tile * dice.between(1, mostTiles);
  return std::max<int64_t>(1, dice.oneOf({whole, whole + dice.between(-4, 4),
                                          dice.between(1, whole), dice.between(1, whole + tile)}));
}

// Operands are mostly all fit for vectors, since one that is not can hide a fast path.
void scatter(Dice& dice, Case& subject, bool unitElementStrides) {
  const bool mostlyAligned = dice.oneIn(2);
  Shape& shape = subject.shape;
  for (const auto& [operand, strides] : {std::pair{Operand::A, &shape.a},
                                         {Operand::B, &shape.b},
                                         {Operand::C, &shape.c},
                                         {Operand::D, &shape.d}}) {
    const auto awkward = [&] { return dice.oneIn(mostlyAligned ? 16 : 2); };
    const auto padded = [&](int64_t least) {
      return awkward() ? least + dice.between(0, 3) : roundUp(least, 4) + 4 * dice.between(0, 2);
    };
    const bool isFactor = operand == Operand::A || operand == Operand::B;
    const MatrixLayout layout = layoutOf(operand, subject.type, shape);
    if (!(isFactor && unitElementStrides) && awkward() && dice.oneIn(4)) strides->element = 3;
    strides->ld = padded(layout.rows * strides->element);
    strides->batch = isFactor && dice.oneIn(8) ? 0 : padded(strides->ld * layout.columns);
    if (awkward()) subject.inputs.offsets[static_cast<size_t>(operand)] = dice.between(1, 3);
  }
}

}  // namespace

ProblemType layoutNumber(size_t number) {
  return {.transposeA = number % 2 == 1, .transposeB = number % 4 >= 2};
}

Sample sampleOf(const Family& family, const Parameters& parameters, const ProblemType& type,
                const Target& target) {
  const Solution solution{std::string(family.name), parameters};
  const auto built = family.build(parameters, type, target);
  if (const auto* rejection = std::get_if<Rejection>(&built)) {
    throw Error("{} is rejected: {}", textOf(solution), rejection->reason);
  }
  return {type, solution, std::get<Recipe>(built)};
}

std::vector<Sample> randomSamples(Dice& dice, const Target& target, size_t kernels,
                                  size_t launches) {
  std::vector<Parameters> features = sureFeatures(target);
  features.resize(kernels);
  std::vector<Sample> samples;
  for (size_t kernel = 0; kernel < kernels; ++kernel) {
    const ProblemType type = layoutNumber(kernel);
    const Parameters compiled =
        drawAccepted(features[kernel], Binding::Compile, type, target, dice);
    for (size_t launch = 0; launch < launches; ++launch) {
      samples.push_back(sampleOf(familyFor({}, {}, target),
                                 drawAccepted(compiled, Binding::Launch, type, target, dice), type,
                                 target));
    }
  }
  return samples;
}

Case randomCase(Dice& dice, const Sample& sample) {
  const auto [tileM, tileN, tileK] = sample.recipe.multiply().tile;
  const Preconditions& needs = sample.recipe.preconditions;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 0;
  int64_t tiles = 20;
  do {
    m = roundUp(randomLength(dice, tileM, 1 + tiles * 16 / (tileM + 16)), needs.multipleOfM);
    n = roundUp(randomLength(dice, tileN, 1 + tiles * 16 / (tileN + 16)), needs.multipleOfN);
    k = roundUp(randomLength(dice, tileK, dice.oneOf({3, 12, 50})), needs.multipleOfK);
    batch = dice.oneOf({1, 1, 2, 3});
    tiles = std::max<int64_t>(tiles - 1, 0);
  } while (m * n * (k + 16) * batch > kMostMultiplications);

  Case subject{.type = sample.type,
               .shape = denseShape(sample.type, m, n, batch, k),
               .inputs = {.a = {dice.oneIn(2) ? Fill::Integers : Fill::Random},
                          .alpha = dice.oneOf<double>({1, 1, -1, 2, 0.5, -1.25}),
                          .beta = dice.oneOf<double>({0, 0, 1, -1, 0.75}),
                          .inPlace = dice.oneIn(4),
                          .seed = static_cast<uint64_t>(dice.between(0, 1 << 30))}};
  if (!dice.oneIn(4)) scatter(dice, subject, needs.unitElementStrides);
  return subject;
}

std::vector<Recipe> recipesOf(const std::vector<Sample>& samples) {
  std::vector<Recipe> recipes;
  recipes.reserve(samples.size());
  for (const Sample& sample : samples) recipes.push_back(sample.recipe);
  return recipes;
}

std::string textOf(const Solution& solution) {
  std::string text = solution.family;
  for (const auto& [name, value] : solution.parameters) text += ", " + name + ": " + toText(value);
  return text;
}

}  // namespace gemmtune::test
