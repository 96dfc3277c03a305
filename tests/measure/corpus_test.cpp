// The problem types of public Tensile configs are supported, and are computed rightly.
#include "support/corpus.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/config/read_config.h"
#include "measure/worker_client.h"
#include "support/catch.h"
#include "support/platform.h"
#include "support/sandbox.h"
#include "tune/plan/plan.h"

namespace gemmtune::test {
namespace {

void forEachCorpusGroup(
    const std::function<void(const std::string& kind, const Problem&, const Group&)>& visit) {
  std::string file;
  Config config;
  for (const Row& row : readTable(corpus() / "expected.tsv")) {
    if (row.at("tensile") == "error") continue;
    if (file != row.at("file")) {
      file = row.at("file");
      config = readConfig(corpus() / file);
    }
    const Problem& problem = config.problems.at(std::stoi(row.at("problem")));
    visit(row.at("kind"), problem, problem.groups.at(std::stoi(row.at("group"))));
  }
}

TEST_CASE("the corpus's groups are supported, apart from those that the manual lists") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  std::map<std::string, uint64_t> counts;
  forEachCorpusGroup([&](const std::string& kind, const Problem& problem, const Group& group) {
    const auto features = fmt::to_string(fmt::join(unsupportedFeatures(problem, group), ", "));
    CAPTURE(group.where, features);
    ++counts[features.empty() ? "supported" : "refused " + kind];
    const auto names = [&](const char* name) { return features.find(name) != std::string::npos; };
    if (kind == "gemm" || kind == "grouped") CHECK((features.empty() || names("Fp16AltImpl")));
    if (kind == "sparse") CHECK(names("sparsity"));
    if (kind == "convolution") CHECK(names("convolution"));
  });
  fmt::print("{}\n", describeCounts(counts));
  CHECK(counts["supported"] >= 1610);
}

struct DistinctType {
  ProblemType type;
  std::string where;
  std::vector<Solution> candidates;  // the general kernel, and the first other that any group has
};

std::vector<DistinctType> distinctTypesFor(const Target& target) {
  std::vector<DistinctType> types;
  forEachCorpusGroup([&](const std::string& /*kind*/, const Problem& problem, const Group& group) {
    if (!unsupportedFeatures(problem, group).empty()) return;
    auto known = std::ranges::find(types, problem.type, &DistinctType::type);
    if (known == types.end()) {
      known = types.insert(known, {problem.type, "", {generalCandidate(problem.type, target)}});
    }
    if (known->candidates.size() > 1) return;
    known->where = fmt::format("{}, {}", group.where, problem.operation);
    expand(group, problem.type, target, [&](Solution candidate) {
      if (known->candidates.size() == 1) known->candidates.push_back(std::move(candidate));
    });
  });
  return types;
}

void checkEveryType(DeviceId device) {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  WorkerClient worker(device, {.engine = enginePath()});
  const std::vector<DistinctType> types = distinctTypesFor(worker.info().target);
  std::set<std::string> sources;
  for (const DistinctType& distinct : types) {
    for (const Solution& candidate : distinct.candidates) {
      for (const Pass& pass : candidate.recipe.passes) sources.insert(pass.kernel);
    }
  }
  fmt::print("{} problem types, with {} kernels to compile\n", types.size(), sources.size());
  std::fflush(stdout);
  const CompiledKernels kernels = worker.cache().compile(sources);

  std::map<std::string, uint64_t> outcomes;
  for (const auto& [type, where, candidates] : types) {
    for (const Solution& candidate : candidates) {
      Measurement verdict;
      for (const Pass& pass : candidate.recipe.passes) {
        const auto& failure = kernels.at(pass.kernel).failure;
        if (failure) verdict = {Status::NotCompiled, *failure};
      }
      if (verdict.ok())
        verdict = worker.checkEdges(implementationOf(candidate.recipe, kernels), type);
      INFO(where << ", " << candidate.family << ": " << verdict.reason);
      CHECK(verdict.ok());
      ++outcomes[fmt::format("{} {}", candidate.family, nameOf(verdict.status))];
    }
  }
  fmt::print("{}\n", describeCounts(outcomes));
}

// These compile for many minutes, so they only run when they are named.
TEST_CASE("every problem type of the corpus passes the edge cases on the CPU", "[.][corpus]") {
  checkEveryType({});
}

TEST_CASE("every problem type of the corpus passes the edge cases on CUDA", "[.][corpus][cuda]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  checkEveryType({Backend::Cuda});
}

}  // namespace
}  // namespace gemmtune::test
