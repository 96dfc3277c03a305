#include "tune/sweep/problem_sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/cores.h"
#include "base/error.h"
#include "select/cost_model.h"
#include "select/probe_shapes.h"
#include "tune/kept/kept_kernels.h"
#include "tune/plan/incumbents.h"

namespace gemmtune {
namespace {

// These serve only to estimate the time that is left.
constexpr double kAssumedFlopRateOfCpu = 1e11;
constexpr double kSecondsAroundLaunch = 0.002;
constexpr size_t kLaunchesAfterScreening = 40;
constexpr size_t kLaunchesOfWinner = 3;
constexpr size_t kMostTimingsAtTunedSizes = 64;
// Probes time the winners at untuned sizes, and take about a fifth of a tuning's time. Ladders get
// fewer, since their gaps are timed directly.
constexpr size_t kProbeTimesPerSize = 100;
constexpr size_t kProbeTimesOfLadders = 2500;
constexpr size_t kLeastProbes = 40;
constexpr size_t kLeastProbesOfLadders = 16;

double assumedFlopRateOf(const ProblemType& type, const DeviceInfo& device) {
  return device.target.backend == Backend::Cpu
             ? kAssumedFlopRateOfCpu
             : gpuFlopsPerUnit(type.a.multiplied) * device.units * 1e6 / 2;
}

Timing timingOf(const Shape& shape, const Measurement& time) {
  return {shape.m, shape.n, shape.batch, shape.k, time.median()};
}

}  // namespace

ProblemSweep::ProblemSweep(const ProblemPlan& plan, SweepContext& run)
    : plan_(plan),
      run_(run),
      problemSizes_(plan, run.settings, run.worker.info()),
      hasRace_(problemSizes_.size()),
      result_{&plan},
      kernels_(plan.candidates, plan.problem->type, run.sources, run.results, run.setting),
      measurer_(run.worker, run.results, kernels_, run.settings.timing,
                [this](const Case& subject, size_t launches, bool measured) {
                  spend(workOf(flopsOf(subject), launches), measured);
                }),
      flopRate_(assumedFlopRateOf(plan.problem->type, run.worker.info())) {
  result_.sizes.reserve(sizes());
  for (size_t index = 0; index < sizes(); ++index) {
    const std::optional<std::string> skipped = problemSizes_.whyNotMeasured(index);
    result_.sizes.push_back(
        {.subject = problemSizes_.subjectAt(index), .skipped = skipped.value_or("")});
    result_.trials += skipped ? 0 : problemSizes_.mostCandidatesAt(index);
  }
  const SearchMode asked = run.options.search;
  result_.guided =
      run.settings.timed && (asked == SearchMode::Guided ||
                             (asked == SearchMode::Auto &&
                              (problemSizes_.longestShortlist() > kLargestExhaustiveShortlist ||
                               problemSizes_.isAnyWiderThan(kLargestExhaustiveSpace))));
}

// Under a budget even an exhaustive search takes the likeliest candidates first.
bool ProblemSweep::explores() const {
  return result_.guided || (run_.settings.timed && run_.options.deadline);
}

std::string ProblemSweep::describeSearch() const {
  return fmt::format("{}: {} search of {} candidate(s) at {} size(s){}", plan_.label,
                     result_.guided ? "guided" : "exhaustive", plan_.general(), sizes(),
                     run_.options.deadline ? ", as far as the budget reaches" : "");
}

// A group is left out if this shard has none of its sizes.
std::set<size_t> ProblemSweep::candidatesOfGroups() const {
  std::set<size_t> ids;
  for (const GroupPlan& group : plan_.groups) {
    if (!group.group->sizes.empty()) ids.insert(group.candidates.begin(), group.candidates.end());
  }
  return ids;
}

std::set<std::string> ProblemSweep::sourcesNeededAtOnce() const {
  std::set<size_t> ids = explores() ? std::set<size_t>() : candidatesOfGroups();
  if (!ids.empty() || run_.options.needsGeneralKernels) ids.insert(plan_.general());
  std::set<std::string> sources;
  for (const size_t id : ids) {
    for (const Pass& pass : plan_.candidates[id].recipe.passes) sources.insert(pass.kernel);
  }
  return sources;
}

void ProblemSweep::begin() {
  if (sizes() == 0) return;
  if (explores()) {
    // An earlier run may have found faults at sizes where this search would not try the candidate.
    result_.failures = measurer_.knownFailures();
  } else {
    for (const size_t id : candidatesOfGroups()) {
      if (const auto failure = kernels_.whyNotCompiled(id)) result_.failures[id] = {*failure};
    }
  }
  status_ = "measuring the device's pace";
  if (run_.settings.timed) {
    flopRate_ = problemSizes_.startCropping(measurer_, result_.failures).value_or(flopRate_);
  }
  if (explores() && run_.settings.checkEveryCandidate) {
    run_.observer.notice("under guidance or a budget, NumElementsToValidate checks only finalists");
  }
  if (explores()) {
    startGuidedSearch();
  } else {
    SizeBlock& all = blocks_.emplace_back(sizes());
    std::iota(all.begin(), all.end(), 0);
  }
  reportFailures();
}

// A guided search may miss the best candidate, so the output folder's earlier winner races too.
std::optional<size_t> ProblemSweep::earlierWinnerOf(const Race& race) const {
  const auto winner = plan_.earlierWinners.find(race.subject.shape);
  if (!explores() || winner == plan_.earlierWinners.end() || !winner->second) return std::nullopt;
  return std::ranges::binary_search(race.candidates, *winner->second) ? winner->second
                                                                      : std::nullopt;
}

Race ProblemSweep::raceAt(size_t index) {
  Eligibility eligibility = problemSizes_.eligibleAt(index);
  if (hasRace_[index] || !result_.sizes[index].skipped.empty()) return std::move(eligibility.race);
  hasRace_[index] = true;
  result_.trials -= problemSizes_.mostCandidatesAt(index) - eligibility.race.candidates.size();
  if (eligibility.race.candidates.empty() && !eligibility.refusals.empty()) {
    run_.observer.notice(fmt::format("no candidate serves {}, so the general kernel is used ({})",
                                     describe(problemSizes_.shapeAt(index)),
                                     describeCounts(eligibility.refusals)));
  }
  return std::move(eligibility.race);
}

SearchTask ProblemSweep::taskAt(size_t index) {
  const Race race = raceAt(index);
  SearchTask task{race.cropped.value_or(race.subject), race.candidates};
  const auto first = plan_.firstCandidates.find(race.subject.shape);
  if (first != plan_.firstCandidates.end()) {
    std::ranges::copy_if(first->second, std::back_inserter(task.first), [&](size_t id) {
      return std::ranges::binary_search(task.candidates, id);
    });
  }
  if (const auto id = earlierWinnerOf(race); id && std::ranges::count(task.first, *id) == 0) {
    task.first.push_back(*id);
  }
  return task;
}

void ProblemSweep::startGuidedSearch() {
  SearchTasks tasks{.make = [this](size_t index) { return taskAt(index); }};
  std::vector<Turn> turns;
  for (size_t index = 0; index < sizes(); ++index) {
    tasks.shapes.push_back(problemSizes_.shapeAt(index));
    tasks.calls.push_back(problemSizes_.callsAt(index));
    turns.push_back(turnOfSize(index));
  }
  search_.emplace(measurer_, plan_.candidates, run_.worker.info(), std::move(tasks),
                  result_.failures,
                  GuidedSearchOptions{run_.options.seed, static_cast<size_t>(usableThreads()),
                                      problemSizes_.longestShortlist()});
  blocks_ = search_->blocks();
  for (SizeBlock& block : blocks_) {
    std::ranges::stable_sort(block, {}, [&](size_t index) { return turns[index]; });
  }
}

// Sizes that have no earlier winner come first: those with most calls, and then the quickest. The
// others take turns by the seed, so that short runs do not always reach the same ones.
ProblemSweep::Turn ProblemSweep::turnOfSize(size_t index) const {
  const Shape& shape = problemSizes_.shapeAt(index);
  if (const auto& orderOf = run_.options.sizeOrder) {
    return {false, orderOf(plan_.problem->type, shape), 0};
  }
  if (!plan_.incumbents.contains(shape) && !plan_.earlierWinners.contains(shape)) {
    return {false, -problemSizes_.callsAt(index), flopsOf(shape)};
  }
  return {true, std::hash<std::string>()(fmt::format("{} {}", run_.options.seed, index)), 0};
}

ProblemSweep::Exploration ProblemSweep::beginExploring(size_t block, size_t passes,
                                                       GuidedSearch::Stop stop) {
  if (!search_) return {};
  double work = 0;
  for (const size_t index : blocks_[block]) work += workOfScreens(index);
  return {search_->begin(search_->blocks()[block], passes, std::move(stop)), work, work};
}

bool ProblemSweep::advance(Exploration& exploration) {
  if (!search_ || !exploration.search) return false;
  status_ = fmt::format("searching near {}",
                        describe(problemSizes_.shapeAt(exploration.search->block.front())));
  unspent_ = exploration.unspent;
  const bool goesOn = search_->advance(*exploration.search);
  exploration.unspent = unspent_;
  // A pass often takes fewer screens than its allowance, so the rest is taken off the time left.
  if (!goesOn && !run_.options.deadline) spend(unspent_, unspent_ < exploration.allowed);
  reportFailures();
  return goesOn;
}

// If all of a size's candidates fail, the general kernel does not replace them, since the size
// would then look tuned.
void ProblemSweep::decide(size_t index, SizeResult& size) {
  if (problemSizes_.mostCandidatesAt(index) == 0 && !problemSizes_.isLeftToGeneral(index)) {
    size.skipped = "every permutation of its group is rejected";
    return;
  }
  const auto judge = run_.settings.timed ? runRace : checkCandidates;
  Race race = raceAt(index);
  if (race.candidates.empty()) {
    race.candidates = {plan_.general()};
    size.raceResult = judge(measurer_, race, result_.failures);
    size.standsIn = !problemSizes_.onlyGeneralServes(index);
    if (size.raceResult.checked.empty()) size.skipped = "the general kernel failed";
    return;
  }
  if (!race.incumbent) race.incumbent = earlierWinnerOf(race);
  size.raceResult = search_ ? raceFinalists(measurer_, *search_, index, race, result_.failures)
                            : judge(measurer_, race, result_.failures);
  if (size.raceResult.checked.empty()) size.skipped = "every candidate failed";
}

void ProblemSweep::settle(size_t block) {
  for (const size_t index : blocks_[block]) settleSize(index);
}

void ProblemSweep::settleSize(size_t index) {
  SizeResult& size = result_.sizes[index];
  if (size.ordinal == 0) size.ordinal = ++run_.sizesSettled;
  status_ =
      fmt::format("size {} of {}, {}", size.ordinal, run_.sizesInAll, describe(size.subject.shape));
  unspent_ = workOfRace(index);
  measuredAny_ = false;
  if (size.finished && !size.skipped.empty()) return;
  try {
    if (size.skipped.empty()) decide(index, size);
  } catch (const OutOfMemory& error) {
    size.raceResult = {};
    size.skipped = error.what();
  }
  size.finished = true;
  spend(unspent_, measuredAny_);
  reportFailures();

  if (!size.skipped.empty()) {
    run_.observer.notice(
        fmt::format("{} is skipped: {}", describe(size.subject.shape), size.skipped));
  } else if (measuredAny_) {
    const auto& winner = size.raceResult.winner;
    run_.observer.finished(
        winner ? fmt::format("{}: {:.1f} us", status_, size.raceResult.times.at(*winner).median())
               : fmt::format("{}: {} right", status_, size.raceResult.checked.size()));
  }
}

bool ProblemSweep::hasFailedWinner(const SizeResult& size) const {
  return size.raceResult.winner && result_.failures.contains(*size.raceResult.winner);
}

void ProblemSweep::replaceFailedWinners() {
  const auto next = [&] {
    return std::ranges::find_if(result_.sizes,
                                [&](const auto& size) { return hasFailedWinner(size); });
  };
  for (auto size = next(); size != result_.sizes.end(); size = next()) {
    settleSize(size - result_.sizes.begin());
  }
}

std::set<size_t> ProblemSweep::winners() const {
  std::set<size_t> ids;
  for (const SizeResult& size : result_.sizes) {
    if (size.raceResult.winner) ids.insert(*size.raceResult.winner);
  }
  return ids;
}

// A library compares the timings of its solutions, so they are all taken with this beta.
double ProblemSweep::usualBeta() const {
  return plan_.problem->type.useBeta ? run_.settings.inputs.beta : 0;
}

void ProblemSweep::coverLadders() {
  for (;;) {
    const size_t failed = result_.failures.size();
    status_ = "timing and checking the winners between rungs";
    measuredAny_ = false;
    BetweenRungs between(result_, measurer_, run_.settings, run_.worker.info());
    rungs_ = between.rungs();
    if (rungs_ == 0) return;
    between.time(usualBeta());
    TimingsByWinner timings = result_.timings;
    addTimingsAtTunedSizes(winners(), timings);
    const size_t checked = between.check(timings, run_.options.seed);
    reportFailures();
    if (result_.failures.size() == failed) {
      if (checked == 0 || !measuredAny_) return;
      return run_.observer.finished(
          fmt::format("{}: right at {} count(s) between rungs", plan_.label, checked));
    }
    result_.timings.clear();
    replaceFailedWinners();
  }
}

void ProblemSweep::probe() {
  std::set<size_t> ids = winners();
  ids.erase(plan_.general());
  if (ids.size() < 2) return;
  status_ = "timing the winners at other sizes";
  const DeviceInfo& device = run_.worker.info();
  Case subject = problemSizes_.subjectAt(0);
  subject.inputs.beta = usualBeta();
  std::vector<Shape> probes = probeShapes(subject.type, device);
  const size_t wanted = rungs_ > sizes() * 9 / 10
                            ? std::max(kLeastProbesOfLadders, kProbeTimesOfLadders / ids.size())
                            : std::max(kLeastProbes, kProbeTimesPerSize * sizes() / ids.size());
  probes.resize(std::min(probes.size(), wanted));
  for (const Shape& shape : probes) {
    subject.shape = shape;
    for (const size_t id : ids) {
      if (whyNotEligible(plan_.candidates[id].recipe, subject, run_.settings, device)) continue;
      try {
        const Measurement time = measurer_.time({id}, subject, Effort::Probe).front();
        if (time.ok()) result_.timings[id].push_back(timingOf(shape, time));
      } catch (const OutOfMemory&) {
        break;
      }
    }
  }
}

// If the general kernel stood in at every size, the space served none of them, and the problem
// counts as skipped.
void ProblemSweep::refuseOnlyStandIns() {
  const auto isOtherwiseDecided = [](const SizeResult& size) {
    return !size.finished || (!size.standsIn && !size.raceResult.checked.empty());
  };
  if (run_.options.isShard || std::ranges::any_of(result_.sizes, isOtherwiseDecided)) return;
  for (SizeResult& size : result_.sizes) {
    if (!size.standsIn) continue;
    size.raceResult = {};
    size.skipped = "no candidate serves any size of this problem";
  }
}

ProblemResult ProblemSweep::result() {
  for (SizeResult& size : result_.sizes) {
    if (hasFailedWinner(size)) size = {.subject = size.subject};
    size.finished = size.finished || !size.skipped.empty();
  }
  refuseOnlyStandIns();
  for (const auto& [id, failure] : result_.failures) {
    if (failure.measurement.status != Status::Wrong) continue;
    result_.wrongFingerprints.insert(fingerprintOf(kernels_.implementation(id)));
  }
  const std::set<size_t> ids = winners();
  for (const size_t id : ids) result_.implementations[id] = kernels_.implementation(id);
  if (ids.size() > 1) addTimingsAtTunedSizes(ids, result_.timings);
  if (!explores()) result_.screened = result_.trials;
  if (search_) result_.screened = search_->screeningLog().screensInAll();
  return std::move(result_);
}

void ProblemSweep::addTimingsAtTunedSizes(const std::set<size_t>& winners,
                                          TimingsByWinner& timings) const {
  std::map<size_t, size_t> added;
  for (const SizeResult& size : result_.sizes) {
    const Shape& shape = size.subject.shape;
    if (flopsOf(shape) == 0 || size.subject.inputs.beta != usualBeta() ||
        shape != denseShape(size.subject.type, shape.m, shape.n, shape.batch, shape.k)) {
      continue;
    }
    for (const auto& [id, time] : size.raceResult.times) {
      if (winners.contains(id) && added[id]++ < kMostTimingsAtTunedSizes) {
        timings[id].push_back(timingOf(shape, time));
      }
    }
  }
}

void ProblemSweep::reportFailures() {
  for (const auto& [id, failure] : result_.failures) {
    if (!reported_.insert(id).second) continue;
    const std::string text = fmt::format(
        "{}: {}{}: {}", plan_.candidates[id].name, nameOf(failure.measurement.status),
        failure.shape ? " at " + describe(*failure.shape) : "", failure.measurement.reason);
    if (run_.settings.exitOnFails >= 2 && failedACheck(failure)) throw Error("{}", text);
    if (!failedACheck(failure) && hasWonHere(plan_, id)) {
      throw Error("{}. It won on this device before, so the compiler or the machine is at fault",
                  text);
    }
    run_.observer.notice(text);
  }
}

double ProblemSweep::workOf(double flops, size_t launches) const {
  return static_cast<double>(launches) * (flops / flopRate_ + kSecondsAroundLaunch);
}

double ProblemSweep::workOfScreens(size_t index) const {
  const size_t candidates =
      result_.sizes[index].skipped.empty() ? problemSizes_.mostCandidatesAt(index) : 0;
  // Under a budget, passes follow each other until every candidate has been tried.
  const bool isOnePass = explores() && !run_.options.deadline;
  return workOf(problemSizes_.racedFlopsAt(index),
                isOnePass ? std::min(screensPerSize(candidates), candidates) : candidates);
}

// This leaves out the guided search's screens.
double ProblemSweep::workOfRace(size_t index) const {
  if (!result_.sizes[index].skipped.empty()) return 0;
  return (explores() ? 0 : workOfScreens(index)) +
         workOf(problemSizes_.racedFlopsAt(index), kLaunchesAfterScreening) +
         workOf(flopsOf(plan_.problem->type, problemSizes_.shapeAt(index)), kLaunchesOfWinner);
}

double ProblemSweep::work() const {
  double work = 0;
  for (size_t index = 0; index < sizes(); ++index) {
    work += workOfRace(index) + (explores() ? workOfScreens(index) : 0);
  }
  return work;
}

void ProblemSweep::spend(double work, bool measured) {
  work = std::min(work, unspent_);
  unspent_ -= work;
  measuredAny_ = measuredAny_ || measured;
  run_.timeLeft.advance(work, measured);
  if (measured) {
    run_.observer.working(status_, withinDeadline(run_.timeLeft.seconds(), run_.options.deadline));
  }
}

}  // namespace gemmtune
