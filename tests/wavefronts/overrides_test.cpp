// That an AMD kernel has each value as it was given, or else says that it has not.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"
#include "support/parameter_values.h"
#include "wavefronts/instruction_samples.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

std::string overridesOf(const Parameters& parameters, const Recipe& recipe, const ProblemType& type,
                        const Target& target) {
  const Family& family = familyFor(parameters, type, target);
  return fmt::format("{}", fmt::join(family.overridden(parameters, recipe, type, target), "\n"));
}

TEST_CASE("a value that a kernel cannot have is replaced, and reported") {
  const IntList tile{16, 16, 16, 1, 1, 2, 2, 2, 2};
  auto [architecture, parameters, name, asked, used, line] =
      GENERATE_COPY(table<std::string, Parameters, std::string, Value, Value, std::string>({
          {"gfx942", {}, "PrefetchGlobalRead", 3, 2, "3 to 2"},
          {"gfx942", {}, "PrefetchLocalRead", 5, 1, "5 to 1"},
          {"gfx942", {}, "VectorWidthB", 4, 2, "4 to 2"},
          {"gfx942", {}, "StoreVectorWidth", 8, 4, "8 to 4"},
          {"gfx942", {{"StoreRemapVectorWidth", 4}}, "StoreVectorWidth", 2, 4, "2 to 4"},
          {"gfx942", {}, "GlobalReadVectorWidthA", 16, 8, "16 to 8"},
          {"gfx942", {}, "PingPong", 1, 0, "1 to 0"},
          {"gfx942", {}, "DepthU", 24, 32, "24 to 32"},
          {"gfx942", {}, "LdsPadA", 4, 8, "4 to 8"},
          {"gfx942", {{"DirectToVgprA", 1}}, "DirectToLds", 2, 0, "for A to 0"},
          {"gfx942",
           {},
           "MatrixInstruction",
           IntList{16, 16, 32, 1, 1, 2, 2, 2, 2},
           tile,
           "[16, 16, 32, 1] to [16, 16, 16, 1]"},
          {"gfx90a", {}, "NonTemporalD", 6, 2, "6 to 2"},
          {"gfx1100", {}, "WavefrontSize", 64, 32, "64 to 32"},
          {"gfx1100", {}, "DirectToLds", 2, 0, "for A to 0"},
      }));
  const Target target = Target::named(architecture);
  const ProblemType type = inLayout(typeOf(DataType::F16, DataType::F16, DataType::F32), kTN);
  parameters.insert({{"MatrixInstruction", tile}, {"DepthU", 64}, {"TransposeLDS", 1}});
  INFO(name);
  parameters[name] = asked;
  const Recipe recipe = sampleOf(mfmaFamily(), parameters, type, target).recipe;
  CHECK_THAT(overridesOf(parameters, recipe, type, target),
             containing(fmt::format("{} {}, as ", name, line)) && !containing("\n"));
  parameters[name] = used;
  CHECK(sampleOf(mfmaFamily(), parameters, type, target).recipe == recipe);
  CHECK(overridesOf(parameters, recipe, type, target).empty());
}

TEST_CASE("under a gate, the parameters of stores are ignored, and reported") {
  const Target target = Target::named("gfx942");
  const ProblemType type = featureType("DataType: b, Gated: Halves");
  Parameters parameters{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 2, 2, 2, 2}},
                        {"DepthU", 64}};
  const Recipe usual = sampleOf(mfmaFamily(), parameters, type, target).recipe;
  const std::string name = GENERATE("StoreVectorWidth", "StoreRemapVectorWidth", "NonTemporalD");
  parameters[name] = 4;
  CHECK(sampleOf(mfmaFamily(), parameters, type, target).recipe == usual);
  CHECK_THAT(overridesOf(parameters, usual, type, target), containing(name + " 4 is ignored"));
}

// Two values of one parameter that come to the same recipe cannot both be as they were given.
TEST_CASE("no value is replaced in silence") {
  const Target target = Target::named(GENERATE("gfx942", "gfx950", "gfx1100"));
  const std::vector<std::tuple<std::string, int, int>> pairs{{"DepthU", 16, 24},
                                                             {"PrefetchGlobalRead", 1, 2},
                                                             {"PrefetchGlobalRead", 2, 3},
                                                             {"PrefetchLocalRead", 0, 1},
                                                             {"PrefetchLocalRead", 1, 2},
                                                             {"1LDSBuffer", 0, 1},
                                                             {"ScheduleIterAlg", 0, 1},
                                                             {"ScheduleIterAlg", 2, 3},
                                                             {"PingPong", 0, 1},
                                                             {"DirectToLds", 0, 1},
                                                             {"DirectToLdsA", 0, 1},
                                                             {"DirectToVgprB", 0, 1},
                                                             {"WaveSeparateGlobalReadA", 0, 1},
                                                             {"LDSTrInst", 0, 1},
                                                             {"SourceSwap", 0, 1},
                                                             {"VectorWidth", 1, 2},
                                                             {"VectorWidthA", 1, 2},
                                                             {"VectorWidthB", 2, 4},
                                                             {"GlobalReadVectorWidthA", 1, 2},
                                                             {"GlobalReadVectorWidthB", 2, 4},
                                                             {"LocalReadVectorWidth", 1, 2},
                                                             {"InnerUnroll", 2, 4},
                                                             {"TransposeLDS", 1, 2},
                                                             {"LdsPadA", 0, 8},
                                                             {"LdsPadB", 1, 2},
                                                             {"LdsBlockSizePerPadA", 128, 256},
                                                             {"StoreVectorWidth", 1, 2},
                                                             {"StoreRemapVectorWidth", 2, 4},
                                                             {"NumElementsPerBatchStore", 1, 2},
                                                             {"StorePriorityOpt", 0, 1},
                                                             {"NonTemporalA", 1, 4},
                                                             {"WorkGroupMappingXCC", 2, 4},
                                                             {"GlobalSplitU", 1, 2},
                                                             {"StreamK", 3, 4},
                                                             {"StaggerU", 4, 8},
                                                             {"PipelineStages", 2, 3},
                                                             {"OverlapLaunch", 0, 1}};
  std::vector<ProblemType> types{typeOf(DataType::F32, DataType::F32, DataType::F32),
                                 typeOf(DataType::F16, DataType::F16, DataType::F32),
                                 typeOf(DataType::I8, DataType::I32, DataType::I32)};
  types.emplace_back(types[1]).batchInvariant = true;
  Dice dice(std::stoi(target.architecture.substr(3)));
  for (int drawn = 0; drawn < (isExhaustive() ? 150 : 6);) {
    const ProblemType type =
        dice.oneIn(5) ? dice.oneOf(scaledTypes()) : inLayout(dice.oneOf(types), dice.between(0, 3));
    const Family& family = dice.oneIn(4) ? tiledFamily() : mfmaFamily();
    Parameters base =
        withDrawn(withDrawn({}, Binding::Compile, family, dice), Binding::Launch, family, dice);
    // These are other names of parameters that are compared.
    for (const char* name : {"GlobalLoadVectorWidthA", "GlobalLoadVectorWidthB"}) base.erase(name);
    if (&familyFor(base, type, target) != &family ||
        std::holds_alternative<Rejection>(family.build(base, type, target))) {
      continue;
    }
    ++drawn;
    for (const auto& [name, first, second] : pairs) {
      if (!family.reads(name)) continue;
      Parameters one = base;
      // What else would stand for the parameter, or switch it off.
      if (name == "VectorWidth") one.erase("VectorWidthA");
      if (name.starts_with("DirectToLds"))
        one["DirectToLds"] = one["DirectToLdsA"] = one["DirectToLdsB"] = 0;
      if (name == "LdsBlockSizePerPadA") one["LdsPadA"] = 16;
      if (name == "1LDSBuffer") one["PrefetchGlobalRead"] = 1;
      if (name == "StaggerU") one["StaggerUMapping"] = 0;
      Parameters other = one;
      one[name] = first;
      other[name] = second;
      const auto built = family.build(one, type, target), again = family.build(other, type, target);
      const Recipe* recipe = std::get_if<Recipe>(&built);
      if (recipe == nullptr || !std::holds_alternative<Recipe>(again) ||
          *recipe != std::get<Recipe>(again))
        continue;
      // One wave has all the lines in any case.
      if (name == "WaveSeparateGlobalReadA" && recipe->multiply().threads == target.waveSize)
        continue;
      INFO(name << ' ' << first << " and " << second << ": "
                << textOf(Sample{type, {std::string(family.name), one}, *recipe}));
      const std::string lines =
          overridesOf(one, *recipe, type, target) + overridesOf(other, *recipe, type, target);
      const bool isExplained =
          name == "LdsBlockSizePerPadA" && lines.find("LdsPadA 16 to 0") != std::string::npos;
      if (!isExplained)
        CHECK_THAT(lines, containing(name == "DirectToLdsA" ? "DirectToLds for A" : name + ' '));
    }
  }
}

TEST_CASE("proposed candidates are built as they are given") {
  const Target target = Target::named(
      GENERATE(from_range(everyNth(4, std::vector{"gfx950", "gfx942", "gfx1100", "gfx906"}))));
  std::vector<ProblemType> types{scaledTypes().at(1), scaledTypes().at(0), scaledTypes().at(6)};
  for (const size_t layout : {kTN, kNT}) {
    for (const DataType data : {DataType::F16, DataType::F32})
      types.push_back(inLayout(typeOf(data, data, DataType::F32), layout));
  }
  std::set<std::string> lines{""};
  for (const ProblemType& type : everyNth(3, types)) {
    for (const Shape& shape : largeAndSkinnySizes(type)) {
      for (const Sample& one : shortlistAt(shape, type, target))
        lines.insert(overridesOf(one.solution.parameters, one.recipe, type, target));
    }
  }
  CHECK(lines == std::set<std::string>{""});
}

}  // namespace
}  // namespace gemmtune::test
