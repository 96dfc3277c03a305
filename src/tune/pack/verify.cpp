#include "tune/pack/verify.h"

#include <algorithm>

#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "gemm/encoding.h"
#include "select/launch_plan.h"

namespace gemmtune {
namespace {

// A size that no program could call on this device needs no check.
bool cannotBeCalled(const Case& subject, const Recipe& recipe, const DeviceInfo& device) {
  long double bytes = 0;
  for (const Operand operand : {Operand::A, Operand::B, Operand::D}) {
    bytes += layoutOf(operand, subject.type, subject.shape).spanBytes();
  }
  return bytes > device.memoryBytes || whyNotServed(recipe, subject.shape, device) ||
         layoutOf(Operand::D, subject.type, subject.shape).overlaps();
}

std::optional<std::string> faultOfPacked(const PackedProblem& problem, size_t index,
                                         const Implementation& implementation, WorkerClient& worker,
                                         Observer& observer) {
  const PackedSolution& solution = problem.solutions[index];
  observer.working(fmt::format("verifying {}", solution.name), std::nullopt);
  if (const Measurement edges = worker.checkEdges(implementation, problem.type); !edges.ok()) {
    return edges.reason;
  }
  for (const TunedSize& entry : problem.entries) {
    const Case subject{
        problem.type, entry.shape, {.alpha = 2, .beta = problem.type.useBeta ? 2.0 : 0.0}};
    if (entry.solution != index || cannotBeCalled(subject, solution.recipe, worker.info()))
      continue;
    throwIfInterrupted();
    const std::string size = describe(entry.shape);
    observer.working(fmt::format("verifying {} at {}", solution.name, size), std::nullopt);
    try {
      const Measurement check = worker.check(implementation, subject);
      if (!check.ok()) return fmt::format("at {}, {}", size, check.reason);
    } catch (const OutOfMemory& error) {
      observer.notice(
          fmt::format("{} is not checked at {}: {}", solution.name, size, error.what()));
    }
  }
  return std::nullopt;
}

}  // namespace

Implementation unpacked(const PackedSolution& solution, const std::filesystem::path& folder) {
  Implementation implementation{.recipe = encode(solution.recipe)};
  std::string identity = implementation.recipe;
  for (const std::string& binary : solution.binaries) {
    const std::string name = hashOf(binary);
    if (!exists(folder / name)) replaceFile(folder / name, binary);
    implementation.binaries.push_back(folder / name);
    identity += name;
  }
  implementation.key = hashOf(identity);
  return implementation;
}

PackedLibrary packFor(WorkerClient& worker, const std::vector<LogicFile>& sources,
                      Observer& observer, Evidence evidence) {
  const auto cache = [&]() -> const KernelCache& { return worker.cache(); };
  return pack(sources, worker.info().target, cache, observer, evidence);
}

std::vector<std::string> verifyLibrary(PackedLibrary& library, VerifyScope scope,
                                       WorkerClient& worker, Observer& observer) {
  const TemporaryFolder folder;
  std::vector<std::string> failures;
  for (PackedProblem& problem : library.problems) {
    for (size_t index = 0; index < problem.solutions.size(); ++index) {
      PackedSolution& solution = problem.solutions[index];
      if (scope == VerifyScope::Unverified && solution.verified) continue;
      throwIfInterrupted();
      if (!hasInstructionsFor(worker.info().target, solution.recipe)) {
        observer.notice(fmt::format("{} is not checked, as this device lacks {}", solution.name,
                                    solution.recipe.preconditions.extension));
        continue;
      }
      const auto fault =
          faultOfPacked(problem, index, unpacked(solution, folder.path()), worker, observer);
      solution.verified = !fault;
      if (fault) failures.push_back(fmt::format("{}: {}", solution.name, *fault));
    }
  }
  return failures;
}

}  // namespace gemmtune
