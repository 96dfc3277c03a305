#include "support/samples.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "support/cases.h"
#include "support/parameter_values.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

constexpr int kDrawsPerType = 150;
constexpr int kDrawsPerPath = 150;
constexpr int kCasesPerDraw = 12;

// A kernel that must be among the samples, and the paths that its cases must take.
struct Goal {
  Parameters parameters;
  std::vector<std::string> paths;
  bool (*suits)(const ProblemType&) = [](const ProblemType&) { return true; };
};

bool isNotPlain(const ProblemType& type) { return !isPlain(type); }

bool isStrided(const ProblemType& type) {
  return type.grouping == Grouping::StridedBatch && type.a.stored == type.b.stored &&
         bytesOf(type.a.stored) == bytesOf(type.a.multiplied);
}

bool isWide(const ProblemType& type) {
  return isStrided(type) && type.a.stored == type.a.multiplied &&
         type.b.stored == type.b.multiplied &&
         (type.a.stored == DataType::F32 || type.a.stored == DataType::F64);
}

bool isWideTn(const ProblemType& type) {
  return isWide(type) && type.a.transposed && !type.b.transposed;
}

bool storesInBulk(const ProblemType& type) {
  return isStrided(type) && !type.hasEpilogue() && bytesOf(type.output) > 1;
}

bool isHalfInBulk(const ProblemType& type) {
  return storesInBulk(type) && bytesOf(type.a.stored) == 2;
}

Parameters splitBy(const char* algorithm, Parameters others = {}) {
  others.insert({{"StreamK", 0}, {"GlobalSplitUAlgorithm", algorithm}});
  return others;
}

std::vector<Goal> splittingGoals(bool clusters) {
  const auto streams = [](int mode, int atomic) {
    return Parameters{{"StreamK", mode}, {"StreamKAtomic", atomic}};
  };
  const std::vector<std::string> streamed{"streams many tiles", "streams few tiles"};
  std::vector<Goal> goals{
      {splitBy("MultipleBufferSingleKernel"),
       {"LastArrival", "adaptive LastArrival", "adaptive SecondKernel", "17 splits", "unsplit"}},
      {splitBy("SingleBuffer"), {"AtomicToD", "9 splits", "unsplit"}, isPlain},
      {streams(2, 0), streamed},
      {splitBy("SingleBuffer"), {"AtomicToWorkspace", "17 splits", "row-major D"}, isNotPlain},
      {splitBy("MultipleBuffer"), {"SecondKernel", "9 splits", "splits to fill"}},
      {streams(1, 0), streamed},
      {streams(3, 0), streamed},
      {streams(3, 1), streamed, isPlain},
      {streams(1, 1), streamed, isNotPlain}};
  if (clusters) {
    goals.insert(goals.begin() + 1,
                 {splitBy("Cluster"), {"Cluster", "8 splits", "splits to fill", "unsplit"}});
  }
  return goals;
}

std::vector<Goal> bulkGoals() {
  const Parameters bulk{{"BulkLoads", 1}, {"RepackOperand", "None"}};
  return {{bulk, {"repacks nothing", "repacks A", "repacks B"}, isWide},
          {{{"BulkLoads", 1}, {"RepackOperand", "AB"}}, {"repacks A", "repacks B"}, isWideTn},
          {{{"BulkLoads", 1}, {"StreamK", 2}}, {"streams many tiles", "streams few tiles"}, isWide},
          {splitBy("Cluster", bulk), {"Cluster", "unsplit"}, isWide},
          {splitBy("MultipleBufferSingleKernel", bulk), {"LastArrival"}, isWide}};
}

std::vector<Goal> ownGoals(const Family& family) {
  const IntList none;
  const Goal repacked{{{"RepackOperand", "AB"}, {"BulkLoads", 0}}, {"repacks A"}, isWideTn};
  if (family.name == "blocked") {
    return {{{{"PackA", 0}, {"PackB", 0}}},
            {{{"PackA", 1}, {"PackB", 1}}},
            {{{"PackA", 0}, {"PackB", 1}}},
            {{{"PackA", 1}, {"PackB", 0}}},
            {{{"PackA", 1}, {"PackB", 1}, {"RegisterTile", none}}}};
  }
  if (family.name == "tiled") {
    return {{{{"PipelineStages", 3}, {"TransposeLDS", 1}}},
            {{{"ThreadTile", IntList{5, 8}}, {"MatrixInstruction", none}}, {}, isPlain},
            {{{"WorkGroup", IntList{8, 8, 4}}, {"PipelineStages", 0}, {"PrefetchGlobalRead", 0}}},
            {{{"MatrixInstruction", IntList{16, 16, 4, 1, 1, 3, 2, 2, 2}}}},
            {{{"PipelineStages", 4}, {"TransposeLDS", 0}}},
            repacked};
  }
  if (family.name == "mma") {
    const auto transposes = [](const ProblemType& type) {
      return type.a.transposed || !type.b.transposed;
    };
    return {{{{"PipelineStages", 3}, {"TransposeLDS", 1}}, {"repacks A", "repacks B"}, isStrided},
            {{{"TransposeLDS", 0}}, {}, transposes},
            {{{"TransposeLDS", 1}}, {}, transposes},
            {{{"WorkGroup", IntList{16, 4, 2}}}},
            repacked};
  }
  if (family.name == "mfma") {
    const auto hasKMajor = [](const ProblemType& type) {
      return type.a.transposed || !type.b.transposed;
    };
    const Parameters padded{{"TransposeLDS", 1},
                            {"LdsPadA", 4},
                            {"LdsPadB", 8},
                            {"LdsBlockSizePerPadA", 512},
                            {"LdsBlockSizePerPadB", 1024}};
    const auto hasRowMajor = [](const ProblemType& type) {
      return (!type.a.transposed || type.b.transposed) && bytesOf(type.a.stored) <= 2;
    };
    const Parameters direct{
        {"DirectToLds", 1}, {"1LDSBuffer", 0}, {"TransposeLDS", 1}, {"DepthU", 64}};
    const Parameters inTurns{{"PingPong", 1},
                             {"1LDSBuffer", 0},
                             {"PrefetchGlobalRead", 2},
                             {"WorkGroup", IntList{16, 16, 1}},
                             {"MatrixInstruction", IntList{16, 16, 16, 1, 1, 2, 2, 2, 4}}};
    return {{padded, {}, hasKMajor},
            {direct},
            {{{"DirectToVgprA", 1}, {"SourceSwap", 1}}},
            {inTurns},
            {{{"LDSTrInst", 1}, {"DepthU", 64}}, {}, hasRowMajor},
            {{{"TransposeLDS", 0}, {"InnerUnroll", 2}, {"DepthU", 64}}, {}, hasKMajor},
            {{{"WorkGroup", IntList{16, 4, 2}}}}};
  }
  if (family.name != "hopper") return {};
  const auto tile = [](const IntList& each, const IntList& groups, const IntList& cluster) {
    return splitBy("MultipleBuffer",
                   {{"WarpGroupTile", each}, {"WarpGroups", groups}, {"Cluster", cluster}});
  };
  const std::vector<std::string> shared{"multicast", "several tiles per group", "unsplit"};
  return {
      {tile({64, 64}, {1, 1}, {1, 1}),
       {"repacks nothing", "repacks A", "repacks B", "TMA stores of several tiles"},
       isHalfInBulk},
      {tile({64, 256}, {2, 1}, {2, 1}), {"multicast", "TMA stores of several tiles"}, isHalfInBulk},
      {tile({128, 128}, {2, 1}, {1, 2}), shared},
      {tile({64, 64}, {1, 2}, {2, 2}), shared},
      {tile({48, 128}, {2, 1}, {1, 2}), shared},
      {tile({64, 128}, {2, 1}, {1, 1}),
       {"TMA stores", "TMA stores of several tiles"},
       storesInBulk}};
}

// The kinds are mixed, so that a few kernels have some of each.
std::vector<Goal> goalsOf(const Family& family, bool sm90) {
  std::vector<Goal> goals = ownGoals(family);
  if (family.reads("BulkLoads") && sm90) {
    const std::vector<Goal> bulk = bulkGoals();
    goals.insert(goals.begin() + 1, bulk.front());
    goals.insert(goals.end(), bulk.begin() + 1, bulk.end());
  }
  if (!family.reads("StreamK")) return goals;
  size_t position = 1;
  for (const Goal& goal : splittingGoals(sm90)) {
    goals.insert(goals.begin() + std::min(position, goals.size()), goal);
    position += 2;
  }
  return goals;
}

class Sampler {
 public:
  Sampler(Dice& dice, const Family& family, const Target& target, const Amount& amount)
      : dice_(dice), family_(family), target_(target), amount_(amount) {
    for (size_t last = types_.size() - 1; last > 0; --last) {
      std::swap(types_[last], types_[dice.between(0, last)]);
    }
  }

  // With the arithmetic that has waited longest, among those that can reach the goal.
  std::vector<Sample> draw(const Goal& goal) {
    for (int round = 0; round < 2; ++round) {
      for (auto arithmetic = types_.begin(); arithmetic != types_.end(); ++arithmetic) {
        std::vector<Sample> samples = drawFor(goal, *arithmetic);
        if (samples.empty()) continue;
        std::rotate(arithmetic, arithmetic + 1, types_.end());
        return samples;
      }
    }
    throw Error("no {} kernel takes the paths {}", family_.name, goal.paths);
  }

 private:
  std::optional<Sample> accepted(const Parameters& parameters, const ProblemType& type) const {
    const auto built = family_.build(parameters, type, target_);
    const auto* recipe = std::get_if<Recipe>(&built);
    if (recipe == nullptr) return std::nullopt;
    return Sample{type, {std::string(family_.name), parameters}, *recipe};
  }

  std::vector<Sample> drawFor(const Goal& goal, const ProblemType& arithmetic) {
    const auto drawType = [&] {
      return withDrawnFeatures(inLayout(arithmetic, dice_.between(0, 3)), dice_);
    };
    // The type stays for a while, or those that more parameters accept would be favoured.
    ProblemType type;
    for (int draw = 0; draw < kDrawsPerType; ++draw) {
      if (draw % 30 == 0 || !goal.suits(type)) type = drawType();
      if (!goal.suits(type)) continue;
      const Parameters compiled = withDrawn(goal.parameters, Binding::Compile, family_, dice_);
      if (!accepted(compiled, type)) continue;
      std::vector<std::string> paths = goal.paths;
      paths.resize(std::max(paths.size(), amount_.launches));
      std::vector<Sample> samples;
      for (const std::string& path : paths) {
        std::optional<Sample> sample = launchThatTakes(path, compiled, type);
        if (!sample) return {};
        samples.push_back(std::move(*sample));
      }
      return samples;
    }
    return {};
  }

  // An empty path is any.
  std::optional<Sample> launchThatTakes(const std::string& path, const Parameters& compiled,
                                        const ProblemType& type) {
    for (int draw = 0; draw < kDrawsPerPath; ++draw) {
      auto sample = accepted(withDrawn(compiled, Binding::Launch, family_, dice_), type);
      if (!sample) continue;
      if (target_.backend != Backend::Cpu) sample->units = dice_.oneOf<int>({2, 3, 5, 8, 132});
      for (int attempt = 0; attempt < kCasesPerDraw; ++attempt) {
        const Case subject = randomCase(dice_, type, sample->recipe);
        if (!path.empty() && !pathsOf(subject, sample->recipe, sample->units).contains(path)) {
          continue;
        }
        sample->cases = {subject};
        while (sample->cases.size() < amount_.cases) {
          sample->cases.push_back(randomCase(dice_, type, sample->recipe));
        }
        return sample;
      }
    }
    return std::nullopt;
  }

  Dice& dice_;
  const Family& family_;
  const Target& target_;
  Amount amount_;
  std::vector<ProblemType> types_ = everyArithmetic();
};

}  // namespace

Sample sampleOf(const Family& family, const Parameters& parameters, const ProblemType& type,
                const Target& target) {
  Sample sample{type, {std::string(family.name), parameters}};
  const auto built = family.build(parameters, type, target);
  if (const auto* rejection = std::get_if<Rejection>(&built)) {
    throw Error("{} is rejected: {}", textOf(sample), rejection->reason);
  }
  sample.recipe = std::get<Recipe>(built);
  return sample;
}

std::vector<Sample> randomSamples(Dice& dice, const Family& family, const Target& target,
                                  const Amount& amount) {
  std::vector<Goal> goals = goalsOf(family, target.computeCapability >= 90);
  goals.resize(amount.kernels);
  Sampler sampler(dice, family, target, amount);
  std::vector<Sample> samples;
  for (const Goal& goal : goals) {
    for (Sample& sample : sampler.draw(goal)) samples.push_back(std::move(sample));
  }
  return samples;
}

std::string textOf(const Sample& sample) {
  std::string text = textOf(sample.type) + '\n' + sample.solution.family;
  for (const auto& [name, value] : sample.solution.parameters) {
    const Parameter& parameter = *findParameter(name);
    if (value != parameter.defaultValue) {
      text += fmt::format(" {}={}", parameter.shortName, toText(value));
    }
  }
  return sample.units == 0 ? text : fmt::format("{}, on {} units", text, sample.units);
}

}  // namespace gemmtune::test
