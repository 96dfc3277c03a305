#include "tune/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "gemm/encoding.h"
#include "select/launch_plan.h"
#include "tune/cropping.h"
#include "tune/stored_measurer.h"
#include "tune/time_left.h"

namespace gemmtune {
namespace {

// Cropped sides are multiples of this, which most tiles divide.
constexpr int64_t kCropGranule = 384;
constexpr size_t kPilots = 3;
constexpr double kLargestProduct = 0x1p56;
// Only for estimating the time left.
constexpr double kAssumedPace = 1e11;
constexpr double kSecondsAroundLaunch = 0.002;
constexpr size_t kLaunchesAfterScreening = 40;
constexpr size_t kLaunchesOfWinner = 3;

// What the sweeps of all problems share.
struct Run {
  const Settings& settings;
  Lab& lab;
  Results& results;
  Observer& observer;
  std::string setting;
  CompiledKernels kernels;
  TimeLeft timeLeft;
  size_t sizesBegun = 0;
  size_t sizesInAll = 0;
};

CompiledKernels compileAll(const Plan& plan, Lab& lab, Observer& observer) {
  std::set<std::string> sources;
  for (const ProblemPlan& problem : plan.problems) {
    for (const Candidate& candidate : problem.candidates) {
      for (const Pass& pass : candidate.recipe.passes) sources.insert(pass.kernel);
    }
  }
  TimeLeft timeLeft;
  return lab.cache().compile(sources, [&](size_t done, size_t missing) {
    if (done == 0) timeLeft = TimeLeft(static_cast<double>(missing));
    timeLeft.advance(done == 0 ? 0 : 1);
    observer.working(fmt::format("compiling: {} of {} kernels", done, missing), timeLeft.seconds());
    if (done == missing) observer.finished(fmt::format("compiled {} kernels", missing));
  });
}

// Memory does not bound the sizes of an empty product, or of operands with strides of 0. This
// keeps every count of elements or tiles within 64 bits.
std::optional<std::string> whyNotCountable(const Shape& shape) {
  double product = 1;
  for (const int64_t side : {shape.m, shape.n, shape.batch, shape.k}) {
    product *= static_cast<double>(std::max<int64_t>(side, 1));
  }
  if (product <= kLargestProduct) return std::nullopt;
  return "its sizes, other than 0, multiply to more than 2^56";
}

class ProblemSweep {
 public:
  ProblemSweep(const ProblemPlan& plan, Run& run)
      : plan_(plan),
        run_(run),
        result_{&plan},
        measurer_(run.lab, run.results, run.setting, run.settings.timing, enrol(),
                  [this](const Case& subject, size_t launches, bool measured) {
                    spend(workOf(subject, launches), measured);
                  }) {
    gatherSizes();
    if (run.settings.timed) chooseCrops();
    reportFailures();
  }

  size_t sizes() const { return races_.size(); }

  double work() const {
    double work = 0;
    for (const Race& race : races_) work += workOf(race);
    return work;
  }

  ProblemResult finish() {
    for (size_t index = 0; index < races_.size(); ++index) {
      ++run_.sizesBegun;
      settle(index);
    }
    // A winner that failed at a later size gives up its earlier ones.
    const auto isDisgraced = [&](const SizeResult& size) {
      return size.standings.winner && result_.failures.contains(*size.standings.winner);
    };
    for (auto size = std::ranges::find_if(result_.sizes, isDisgraced); size != result_.sizes.end();
         size = std::ranges::find_if(result_.sizes, isDisgraced)) {
      settle(size - result_.sizes.begin());
    }
    return result_;
  }

 private:
  std::vector<Contender> enrol() {
    std::vector<Contender> contenders;
    for (const Candidate& candidate : plan_.candidates) {
      const size_t id = contenders.size();
      const std::string& key =
          contenders.emplace_back(contenderOf(candidate.recipe, run_.kernels)).key;
      run_.results.addRecipe(key, candidate.name, candidate.solution, candidate.recipe);
      for (const Pass& pass : candidate.recipe.passes) {
        const auto& failure = run_.kernels.at(pass.kernel).failure;
        if (!failure) continue;
        const Measurement outcome{Status::NotCompiled, *failure};
        const std::string anySize = run_.results.addCase({.type = plan_.problem->type});
        run_.results.add({{{run_.setting, key, anySize, "compile"}, outcome}});
        result_.failures[id] = {outcome};
      }
    }
    return contenders;
  }

  std::optional<std::string_view> whyNotEntered(size_t id, const Case& subject) const {
    const Recipe& recipe = plan_.candidates[id].recipe;
    if (const auto reason = whyNotServed(recipe, subject.shape, run_.lab.info())) return reason;
    // What a CPU packs is bounded by its cache blocks, and does not count.
    if (recipe.multiply().grid == GridRule::CpuTasks) return std::nullopt;
    const auto shifted = [&](size_t operand, DataType type) {
      return reinterpret_cast<const void*>(subject.inputs.offsets[operand] * bytesOf(type));
    };
    const Call call{subject.shape, shifted(0, subject.type.a), shifted(1, subject.type.b)};
    if (workspaceBytes(recipe, call, run_.lab.info().units) > run_.settings.maxWorkspaceBytes) {
      return "it needs more workspace than MaxWorkspaceSize";
    }
    return std::nullopt;
  }

  // A size that several groups name is one race among all their candidates.
  void gatherSizes() {
    std::map<Shape, std::set<size_t>> offered;
    for (const GroupPlan& group : plan_.groups) {
      for (const Shape& shape : group.group->sizes) {
        const auto [entry, isNew] = offered.try_emplace(shape);
        entry->second.insert(group.candidates.begin(), group.candidates.end());
        if (isNew) {
          result_.sizes.push_back(
              {caseOf(plan_.problem->type, *group.group, shape, run_.settings)});
        }
      }
    }
    for (SizeResult& size : result_.sizes) {
      Race& race = races_.emplace_back(
          Race{.subject = size.subject, .checkAll = run_.settings.checkEveryCandidate});
      size.skipped = whyNotMeasurable(size.subject, run_.lab.info())
                         .value_or(whyNotCountable(size.subject.shape).value_or(""));
      if (!size.skipped.empty()) continue;
      std::map<std::string, uint64_t> reasons;
      for (const size_t id : offered.at(size.subject.shape)) {
        if (const auto reason = whyNotEntered(id, size.subject)) {
          ++reasons[std::string(*reason)];
        } else {
          race.entrants.push_back(id);
        }
      }
      if (race.entrants.empty() && !reasons.empty()) {
        run_.observer.notice(
            fmt::format("no candidate serves {}, so the general kernel is used ({})",
                        describe(size.subject.shape), describeCounts(reasons)));
      }
    }
  }

  int64_t granuleOf(const Race& race) const {
    int64_t granule = kCropGranule;
    for (const size_t id : race.entrants) {
      const Preconditions& needs = plan_.candidates[id].recipe.preconditions;
      for (const int64_t multiple : {needs.multipleOfM, needs.multipleOfN, needs.multipleOfK}) {
        granule = std::min<int64_t>(std::lcm(granule, multiple), INT32_MAX);
      }
    }
    return granule;
  }

  void chooseCrops() {
    const auto largest = std::ranges::max_element(races_, {}, [](const Race& race) {
      return race.entrants.empty() ? 0 : flopsOf(race.subject.shape);
    });
    if (largest == races_.end()) return;
    CandidateIds pilots;
    for (size_t pilot = 0; pilot < std::min(kPilots, largest->entrants.size()); ++pilot) {
      const size_t id =
          largest->entrants[pilot * std::max<size_t>(largest->entrants.size() / kPilots, 1)];
      if (!result_.failures.contains(id)) pilots.push_back(id);
    }
    status_ = "measuring the device's pace";
    const auto pace = measurePace(measurer_, pilots, largest->subject, granuleOf(*largest));
    if (!pace) return;
    pace_ = *pace;
    for (Race& race : races_) race.cropped = cropIfSlow(race.subject, pace_, granuleOf(race));
  }

  Standings decide(Race race) {
    const auto judge = run_.settings.timed ? runRace : checkEntrants;
    Standings standings = judge(measurer_, race, result_.failures);
    if (standings.checked.empty()) {
      race.entrants = {plan_.general()};
      standings = judge(measurer_, race, result_.failures);
    }
    return standings;
  }

  void settle(size_t index) {
    SizeResult& size = result_.sizes[index];
    status_ = fmt::format("size {} of {}, {}", run_.sizesBegun, run_.sizesInAll,
                          describe(size.subject.shape));
    unspent_ = workOf(races_[index]);
    measuredAny_ = false;
    size.standings = {};
    try {
      if (size.skipped.empty()) size.standings = decide(races_[index]);
    } catch (const OutOfMemory& error) {
      size.skipped = error.what();
    }
    spend(unspent_, measuredAny_);
    reportFailures();
    if (size.skipped.empty() && size.standings.checked.empty()) {
      size.skipped = "every candidate failed, and so did the general kernel";
    }

    if (!size.skipped.empty()) {
      run_.observer.notice(
          fmt::format("{} is skipped: {}", describe(size.subject.shape), size.skipped));
    } else if (measuredAny_) {
      const auto& winner = size.standings.winner;
      run_.observer.finished(
          winner ? fmt::format("{}: {:.1f} us", status_, size.standings.times.at(*winner).median())
                 : fmt::format("{}: {} right", status_, size.standings.checked.size()));
    }
  }

  void reportFailures() {
    for (const auto& [id, failure] : result_.failures) {
      if (!reported_.insert(id).second) continue;
      const std::string text = fmt::format(
          "{}: {}{}: {}", plan_.candidates[id].name, nameOf(failure.measurement.status),
          failure.shape ? " at " + describe(*failure.shape) : "", failure.measurement.reason);
      if (run_.settings.exitOnFails >= 2 && failedACheck(failure)) throw Error("{}", text);
      run_.observer.notice(text);
    }
  }

  double workOf(const Case& subject, size_t launches) const {
    return static_cast<double>(launches) * (flopsOf(subject.shape) / pace_ + kSecondsAroundLaunch);
  }

  double workOf(const Race& race) const {
    if (race.entrants.empty()) return 0;
    return workOf(race.cropped.value_or(race.subject),
                  race.entrants.size() + kLaunchesAfterScreening) +
           workOf(race.subject, kLaunchesOfWinner);
  }

  void spend(double work, bool measured) {
    work = std::min(work, unspent_);
    unspent_ -= work;
    measuredAny_ = measuredAny_ || measured;
    run_.timeLeft.advance(work, measured);
    if (measured) run_.observer.working(status_, run_.timeLeft.seconds());
  }

  const ProblemPlan& plan_;
  Run& run_;
  ProblemResult result_;
  StoredMeasurer measurer_;
  std::vector<Race> races_;  // one per size of the result
  std::set<size_t> reported_;
  double pace_ = kAssumedPace;
  std::string status_;
  double unspent_ = 0;
  bool measuredAny_ = false;
};

}  // namespace

std::vector<ProblemResult> sweep(const Plan& plan, const Settings& settings, bool fresh, Lab& lab,
                                 Results& results, Observer& observer) {
  const std::string method = fmt::format("{} {}", kMethodVersion, encode(settings.timing));
  Run run{settings, lab, results, observer, results.addSetting(lab.info(), method)};
  // A missing compiler must show before anything is discarded.
  lab.cache();
  if (fresh) results.discard(run.setting);
  // Compiling ends before timing begins: on a CPU the two would share the cores.
  run.kernels = compileAll(plan, lab, observer);

  std::vector<std::unique_ptr<ProblemSweep>> sweeps;
  double work = 0;
  for (const ProblemPlan& problem : plan.problems) {
    sweeps.push_back(std::make_unique<ProblemSweep>(problem, run));
    work += sweeps.back()->work();
    run.sizesInAll += sweeps.back()->sizes();
  }
  run.timeLeft = TimeLeft(work);

  std::vector<ProblemResult> problems;
  problems.reserve(sweeps.size());
  for (const auto& problem : sweeps) problems.push_back(problem->finish());
  return problems;
}

bool failedACheck(const Failure& failure) {
  return failure.measurement.status != Status::NotCompiled;
}

}  // namespace gemmtune
