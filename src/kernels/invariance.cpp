#include "kernels/invariance.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {
namespace {

struct WayOfSumming {
  Summation summation;
  const Family* family;
  Parameters reference;
  std::string_view words;
};

// Picks the target's fastest instructions for the type: the first for which a reference kernel can
// be built.
WayOfSumming wayOfSumming(ProblemType type, const Target& target) {
  if (target.backend == Backend::Cpu) {
    return {Summation::MultiplyAdds, &blockedFamily(), {}, "the blocked family"};
  }
  const Parameters smallTile{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 1, 1, 2, 2}},
                             {"WavefrontSize", target.waveSize},
                             {"DepthU", 32}};
  const std::array<WayOfSumming, 3> withMatrixUnits{
      {{Summation::Wgmma, &hopperFamily(), {{"WarpGroupTile", IntList{64, 64}}}, "WarpGroupTile"},
       {Summation::MmaSync, &mmaFamily(), smallTile, "a MatrixInstruction that suits mma.sync"},
       {Summation::Mfma, &mfmaFamily(), smallTile, "a MatrixInstruction with 16 x 16 blocks"}}};
  type.batchInvariant = false;
  for (const WayOfSumming& way : withMatrixUnits) {
    if (std::holds_alternative<Recipe>(way.family->build(way.reference, type, target))) return way;
  }
  return {Summation::MultiplyAdds, &tiledFamily(), {}, "no matrix instructions"};
}

}  // namespace

bool hasFixedOrder(const ProblemType& type) {
  return type.batchInvariant && !isInteger(sumTypeOf(type));
}

Parameters withFixedOrder(Parameters parameters, const ProblemType& type) {
  if (!type.batchInvariant) return parameters;
  const auto drop = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) parameters.erase(name);
  };
  drop({"AssertFree0ElementMultiple", "AssertFree1ElementMultiple",
        "AssertSummationElementMultiple"});
  if (!hasFixedOrder(type)) return parameters;

  drop({"GlobalSplitU", "GlobalSplitUAlgorithm", "AdaptiveGemmGSUA", "StreamK", "StreamKAtomic",
        "StaggerUStride", "StaggerUMapping", "InnerUnroll", "ThreadSplitK"});
  parameters["StaggerU"] = 0;
  parameters["UnrollK"] = kInvariantUnroll;
  parameters["DotProduct"] = 0;
  for (const auto& [name, alongK] : {std::pair{"WorkGroup", 1},  // the local split
                                     {"CacheBlock", kInvariantBlockDepth}}) {
    if (!parameters.contains(name)) continue;
    if (auto& sides = std::get<IntList>(parameters.at(name)); !sides.empty()) sides[2] = alongK;
  }
  // Beside a B that is read in place along K, the last rows of A would be dot products.
  if (ParameterReader(parameters).integer("PackA") != 0 && !type.b.transposed) {
    parameters["PackB"] = 1;
  }
  return parameters;
}

std::variant<Summation, Rejection> summationOf(const Family& family, const Parameters& parameters,
                                               const ProblemType& type, const Target& target) {
  if (!hasFixedOrder(type)) return Summation::Exact;
  if (&family == &generalFamily()) return Summation::MultiplyAdds;
  const WayOfSumming way = wayOfSumming(type, target);
  if (&family != way.family) {
    return Rejection{
        fmt::format("with BatchInvariant, this type needs {} on this device", way.words)};
  }
  // With B in registers, the two small products of each step would be summed in the other order.
  if (way.summation == Summation::Wgmma && type.a.multiplied == DataType::TF32x3 &&
      ParameterReader(parameters).word("RegisterOperand") != "A") {
    return Rejection{"with BatchInvariant, RegisterOperand must be A"};
  }
  return way.summation;
}

Recipe referenceFor(Summation summation, const ProblemType& type, const Target& target) {
  const WayOfSumming way = wayOfSumming(type, target);
  const bool isGeneral = summation == Summation::Exact || summation == Summation::MultiplyAdds;
  auto built = (isGeneral ? generalFamily() : *way.family).build(way.reference, type, target);
  if (const auto* rejection = std::get_if<Rejection>(&built)) {
    throw Error("the reference for BatchInvariant cannot be built: {}", rejection->reason);
  }
  return std::get<Recipe>(std::move(built));
}

}  // namespace gemmtune
