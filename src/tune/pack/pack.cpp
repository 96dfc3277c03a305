#include "tune/pack/pack.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.h"
#include "gemm/encoding.h"
#include "measure/worker_client.h"
#include "select/launch_plan.h"
#include "tune/kept/kept_kernels.h"
#include "tune/kept/timing_method.h"
#include "tune/plan/built_logic.h"

namespace gemmtune {
namespace {

bool wasMeasuredFor(const Logic& logic, const Target& target) {
  return !logic.fromTensile && logic.architecture == target.architecture;
}

std::string measuredDeviceOf(const std::vector<LogicFile>& sources, const Target& target) {
  const LogicFile* first = nullptr;
  for (const LogicFile& source : sources) {
    if (!wasMeasuredFor(source.logic, target)) continue;
    if (first == nullptr) first = &source;
    if (!isSameDevice(first->logic, source.logic)) {
      throw InputError("a library is for one device, but {} is from {} and {} from {}",
                       first->file.string(), describeDevice(first->logic), source.file.string(),
                       describeDevice(source.logic));
    }
  }
  return first != nullptr ? first->logic.deviceName : "";
}

// In release 0.1, a block of a Hopper cluster could exit before its partner, and so fault. That
// release's recipes are recognised by having no count of stages.
bool mayFault(const Recipe& recipe) {
  return !recipe.hasCpuTasks() && recipe.gpu().clusterSize() > 1 &&
         recipe.gpu().hopper()->stages == 0;
}

// Finds the kernels that a logic file's solutions were measured with.
class MeasuredKernels {
 public:
  MeasuredKernels(const LogicFile& source, const Target& target)
      : source_(source), target_(target) {}

  void giveTo(PackedSolution& solution, const LogicSolution& named) {
    // Another release may round an activation differently, which would break batch invariance, so
    // such kernels are always compiled again.
    const ProblemType& type = source_.logic.problem.type;
    if (type.batchInvariant && type.epilogue.activation) return;
    const std::filesystem::path folder = weakly_canonical(absolute(source_.file)).parent_path();
    for (const std::filesystem::path& out : {folder.parent_path(), folder}) {
      auto kept = findKeptKernels(named.fingerprint, out);
      if (!kept || mayFault(kept->recipe) || !isRecipeOf(kept->recipe, named)) continue;
      solution.recipe = std::move(kept->recipe);
      solution.binaries = std::move(kept->binaries);
      solution.verified = true;
      return;
    }
  }

 private:
  // Checks that a kept recipe belongs to the logic's solution, which someone may have edited
  // without changing its fingerprint. The family may since have changed its recipes too, so a
  // mismatch is settled by the parameters that results.db has for the kept one.
  bool isRecipeOf(const Recipe& recipe, const LogicSolution& named) {
    const std::optional<Recipe> today = build(named, recipe.preconditions.extension);
    if (!today || *today == recipe) return today.has_value();
    if (!checked_) {
      std::optional<Results> store = storeBesideLogic(source_.file);
      checked_ = store ? store->checkedSolutions() : Checked();
    }
    return std::ranges::any_of(*checked_, [&](const auto& checked) {
      const auto& [solution, type] = checked;
      if (solution.recipe != recipe || type != source_.logic.problem.type) return false;
      LogicSolution then = named;
      then.family = solution.family;
      then.parameters = solution.parameters;
      return build(then, recipe.preconditions.extension) == today;
    });
  }

  // Builds with the tuned device's instruction set extension, which this machine need not have.
  std::optional<Recipe> build(const LogicSolution& named, const std::string& extension) const {
    Target target = target_;
    target.extensions.clear();
    if (!extension.empty()) target.extensions.push_back(extension);
    auto built = candidateOf(named, source_.logic.problem.type, target);
    auto* solution = std::get_if<Solution>(&built);
    return solution != nullptr ? std::optional(std::move(solution->recipe)) : std::nullopt;
  }

  using Checked = std::vector<std::pair<Solution, ProblemType>>;
  const LogicFile& source_;
  const Target& target_;
  std::optional<Checked> checked_;
};

// One logic's problem. Solutions that have no binaries yet are to be compiled.
struct PackDraft {
  PackedProblem problem;
  // Each solution as the logic has it, or null if it was not measured for the target.
  std::vector<const LogicSolution*> measured;

  std::string fingerprintAt(size_t index) const {
    return measured[index] != nullptr ? measured[index]->fingerprint : "";
  }
  std::optional<std::string> methodAt(size_t index) const {
    return measured[index] != nullptr ? std::optional(measured[index]->method) : std::nullopt;
  }
};

PackDraft draftOf(const LogicFile& source, const Target& target, Observer& observer) {
  const Logic& logic = source.logic;
  BuiltLogic built = buildLogic(logic, target);
  for (const std::string& notice : built.notices) observer.notice(notice);
  PackDraft draft{{logic.problem.type, logic.problem.operation, {}, std::move(built.entries)}};
  MeasuredKernels kernels(source, target);
  for (size_t index = 0; index < built.solutions.size(); ++index) {
    PackedSolution& solution =
        draft.problem.solutions.emplace_back(PackedSolution{std::move(built.solutions[index])});
    solution.general = solution.family == generalFamily().name;
    const std::optional<size_t> position = built.positions[index];
    const bool wasMeasured = position && wasMeasuredFor(logic, target);
    draft.measured.push_back(wasMeasured ? &logic.solutions[*position] : nullptr);
    if (wasMeasured) kernels.giveTo(solution, *draft.measured.back());
  }
  return draft;
}

CompiledKernels compileMissing(const std::vector<PackDraft>& drafts,
                               const std::function<const KernelCache&()>& cache,
                               Observer& observer) {
  std::set<std::string> sources;
  for (const PackDraft& draft : drafts) {
    for (const PackedSolution& solution : draft.problem.solutions) {
      if (!solution.binaries.empty()) continue;
      for (const Pass& pass : solution.recipe.passes) sources.insert(pass.kernel);
    }
  }
  if (sources.empty()) return {};
  return cache().compile(sources,
                         [&](size_t done, size_t missing) { observer.compiling(done, missing); });
}

void takeCompiledKernels(PackedSolution& solution, const std::string& fingerprint,
                         const CompiledKernels& kernels, Observer& observer) {
  if (const auto failure = whyNotCompiled(solution.recipe, kernels)) {
    if (solution.general) throw Error("{} does not compile: {}", solution.name, *failure);
    return observer.notice(
        fmt::format("{} is left out, as it does not compile: {}", solution.name, *failure));
  }
  const Implementation implementation = implementationOf(solution.recipe, kernels);
  solution.binaries = binariesOf(implementation);
  solution.verified = fingerprintOf(implementation) == fingerprint;
}

// Marks as unverified the solutions that results.db has no check of. Those that this target cannot
// run are skipped, since it could not check them again.
void requireStoredVerdicts(PackDraft& draft, const LogicFile& source, const Target& target) {
  std::optional<Results> store = storeBesideLogic(source.file);
  for (size_t index = 0; index < draft.measured.size(); ++index) {
    PackedSolution& solution = draft.problem.solutions[index];
    if (!hasInstructionsFor(target, solution.recipe)) continue;
    // A key other than the fingerprint means that the measurements are from release 0.1.
    const std::string fingerprint = draft.fingerprintAt(index);
    if (!store || store->keyOfFingerprint(fingerprint) != fingerprint) solution.verified = false;
  }
}

// Returns the solution's index. Two with the same recipe are merged, and verified binaries are
// preferred.
size_t addSolution(PackedProblem& problem, PackedSolution solution) {
  for (Pass& pass : solution.recipe.passes) pass.kernel = hashOf(pass.kernel);
  const auto same = std::ranges::find_if(problem.solutions, [&](const PackedSolution& other) {
    return other.recipe == solution.recipe;
  });
  if (same == problem.solutions.end()) {
    problem.solutions.push_back(std::move(solution));
    return problem.solutions.size() - 1;
  }
  if (solution.verified && !same->verified) std::swap(solution, *same);
  std::vector<Timing>& timings = same->timings;
  for (const Timing& timing : solution.timings) {
    if (std::ranges::none_of(timings, [&](const Timing& had) {
          return Timing{had.m, had.n, had.batch, had.k, timing.microseconds} == timing;
        })) {
      timings.push_back(timing);
    }
  }
  return same - problem.solutions.begin();
}

// Joins the drafts of one problem type.
class ProblemJoiner {
 public:
  PackedProblem joined;

  // For a size in both, the faster entry stays, and one without a time counts as slowest. If they
  // were timed by different methods, the earlier stays. Returns how many entries could not be
  // compared.
  size_t add(PackDraft draft) {
    PackedProblem& more = draft.problem;
    const bool isFirst = methods_.empty();
    std::vector<std::optional<size_t>> positions;
    std::vector<bool> comparable;
    for (PackedSolution& solution : more.solutions) {
      const auto method = draft.methodAt(positions.size());
      if (isFirst && method) methods_.insert(*method);
      // At untuned sizes a library compares all its timings, so they must be of one method.
      comparable.push_back(!method || methods_.contains(*method));
      if (!comparable.back()) solution.timings.clear();
      positions.push_back(solution.binaries.empty()
                              ? std::nullopt
                              : std::optional(addSolution(joined, std::move(solution))));
    }
    size_t uncompared = 0;
    for (TunedSize entry : more.entries) {
      const size_t own = entry.solution;
      if (!positions[own]) continue;
      entry.solution = *positions[own];
      if (whyNotServed(joined.solutions[entry.solution].recipe, entry.shape)) continue;
      if (!comparable[own]) entry.microseconds = 0;
      if (!addEntry(entry, draft.methodAt(own)) || !comparable[own]) ++uncompared;
    }
    return uncompared;
  }

 private:
  struct Place {
    size_t entry;
    std::optional<std::string> method;
  };

  // Returns false if the size already has an entry of another timing method.
  bool addEntry(const TunedSize& entry, const std::optional<std::string>& method) {
    const auto [known, isNew] =
        places_.try_emplace(entry.shape, Place{joined.entries.size(), method});
    if (isNew) joined.entries.push_back(entry);
    Place& place = known->second;
    TunedSize& had = joined.entries[place.entry];
    if (place.method && method && place.method != method) return false;
    const bool isFaster =
        entry.microseconds > 0 && (had.microseconds == 0 || entry.microseconds < had.microseconds);
    if (isFaster || (method && !place.method)) {
      had = entry;
      place.method = method;
    }
    return true;
  }

  std::set<std::string> methods_;  // those of the first logic that has times
  std::map<Shape, Place> places_;
};

}  // namespace

PackedLibrary pack(const std::vector<LogicFile>& sources, const Target& target,
                   const std::function<const KernelCache&()>& cache, Observer& observer,
                   Evidence evidence) {
  PackedLibrary library{target.architecture, measuredDeviceOf(sources, target)};
  std::vector<PackDraft> drafts;
  drafts.reserve(sources.size());
  for (const LogicFile& source : sources) drafts.push_back(draftOf(source, target, observer));
  const CompiledKernels kernels = compileMissing(drafts, cache, observer);
  std::vector<ProblemJoiner> joiners;
  for (size_t source = 0; source < sources.size(); ++source) {
    PackedProblem& problem = drafts[source].problem;
    for (size_t index = 0; index < problem.solutions.size(); ++index) {
      PackedSolution& solution = problem.solutions[index];
      if (solution.binaries.empty()) {
        takeCompiledKernels(solution, drafts[source].fingerprintAt(index), kernels, observer);
      }
    }
    if (evidence == Evidence::StoredVerdict) {
      requireStoredVerdicts(drafts[source], sources[source], target);
    }
    auto same = std::ranges::find(joiners, problem.type,
                                  [](const ProblemJoiner& joiner) { return joiner.joined.type; });
    if (same == joiners.end()) {
      same = joiners.emplace(same);
      same->joined = {problem.type, problem.operation};
    }
    if (const size_t uncompared = same->add(std::move(drafts[source]))) {
      observer.notice(fmt::format(
          "{}: {} row(s) were not timed as those of an earlier file were, so their speeds are not "
          "used, and the earlier file's solution stays where both have a size",
          sources[source].file.string(), uncompared));
    }
  }
  for (ProblemJoiner& joiner : joiners) library.problems.push_back(std::move(joiner.joined));
  return library;
}

}  // namespace gemmtune
