#include "tune/search/guided_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/interrupt.h"
#include "tune/search/search_cost.h"

namespace gemmtune {
namespace {

constexpr size_t kLargestPool = 40000;
constexpr size_t kMostObservations = 1000;
constexpr size_t kSampledTasks = 16;
constexpr size_t kMostTasksAtHand = 64;
constexpr size_t kNeighbours = 6;
constexpr size_t kObservationsPerNeighbour = 40;
constexpr double kRoundsPerPass = 22;
// A shortlist gets fewer rounds, since most of its kernels are new, and each round waits for its
// slowest compilation.
constexpr double kRoundsPerShortlist = 4;
constexpr size_t kSmallestRound = 4;
// A task gets at least this share of its allowance. The rest goes where the expected improvement is
// greatest.
constexpr double kGuaranteedShare = 0.5;
constexpr double kFinalistMargin = 1.15;
// Noise of up to this is added to the logarithm of a predicted time, so that seeds differ and ties
// fall at random.
constexpr double kJitter = 0.05;
// Compiling costs more than screening, so a new kernel is valued at only this share of the expected
// improvement of all its trials.
constexpr double kNewKernelDiscount = 0.3;

// Picks the trials that are compiled and screened together, before any of them is measured.
class Round {
 public:
  // `weights` has an item for each task. The round compiles at most `newKernels`, unless it
  // `mustPick` and would otherwise be empty.
  Round(Surrogate& surrogate, const ScreeningLog& screeningLog, const std::vector<double>& weights,
        size_t newKernels, bool mustPick);

  // Picks the trial with the greatest expected improvement, from an urgent task if there is one.
  std::optional<Pick> next(const std::vector<bool>& urgent);

 private:
  struct Option {
    size_t place, task, kernel;
    bool compiled;
    double worth = 0;
  };

  Surrogate& surrogate_;
  const std::vector<double>& weights_;
  size_t kernelCount_, kernelsLeft_;
  std::vector<Option> options_;
  bool mustPick_;
};

Round::Round(Surrogate& surrogate, const ScreeningLog& screeningLog,
             const std::vector<double>& weights, size_t newKernels, bool mustPick)
    : surrogate_(surrogate),
      weights_(weights),
      kernelCount_(screeningLog.kernelCount()),
      kernelsLeft_(newKernels),
      mustPick_(mustPick) {
  for (size_t place = 0; place < surrogate.pool().size(); ++place) {
    const Trial& trial = surrogate.pool()[place];
    if (surrogate.isTaken(place) || !screeningLog.isOpen({trial.task, trial.candidate})) continue;
    options_.push_back({place, trial.task, screeningLog.kernelOf(trial.candidate),
                        screeningLog.isCompiled(trial.candidate)});
  }
}

std::optional<Pick> Round::next(const std::vector<bool>& urgent) {
  if (options_.empty()) return std::nullopt;
  std::vector<double> ofKernels(kernelCount_);
  for (Option& option : options_) {
    option.worth = surrogate_.expectedImprovement(option.place) * weights_[option.task];
    ofKernels[option.kernel] += option.worth;
  }
  const auto isAffordable = [&](const Option& option) {
    return option.compiled || kernelsLeft_ > 0;
  };
  const auto best = std::ranges::max_element(options_, {}, [&](const Option& option) {
    return std::tuple{
        isAffordable(option), bool{urgent[option.task]},
        option.compiled ? option.worth : kNewKernelDiscount * ofKernels[option.kernel],
        option.worth};
  });
  if (!isAffordable(*best) && !mustPick_) return std::nullopt;

  const Option chosen = *best;
  options_.erase(best);
  mustPick_ = false;
  if (!chosen.compiled && kernelsLeft_ > 0) --kernelsLeft_;
  for (Option& option : options_) option.compiled |= option.kernel == chosen.kernel;
  surrogate_.take(chosen.place);
  return Pick{chosen.task, surrogate_.pool()[chosen.place].candidate};
}

}  // namespace

GuidedSearch::GuidedSearch(Measurer& measurer, const std::vector<Solution>& candidates,
                           const DeviceInfo& device, SearchTasks tasks, Failures& failures,
                           GuidedSearchOptions options)
    : candidates_(candidates),
      device_(device),
      tasks_(std::move(tasks)),
      options_(options),
      random_(options.seed),
      log_(measurer, candidates, tasks_.shapes.size(), failures),
      covariance_(candidates, tasks_.shapes.size()),
      weights_(tasks_.shapes.size()),
      allowances_(tasks_.shapes.size()),
      blocks_(blocksOf(tasks_.shapes)) {
  estimateWeights();
}

Cost GuidedSearch::leastCostOf(const SearchTask& task) const {
  Cost least{.fixed = INFINITY};
  for (const size_t id : task.candidates) {
    const Cost cost =
        searchCostOf(task.subject.type, candidates_[id].recipe, task.subject.shape, device_);
    least = std::ranges::min(least, cost, {}, &Cost::microseconds);
  }
  return least;
}

// A size's weight depends on its calls and its predicted time. The mean weight is estimated from a
// sample, since predicting means costing every candidate.
void GuidedSearch::estimateWeights() {
  const std::vector<double>& calls = tasks_.calls;
  std::vector<std::tuple<size_t, Cost, size_t>> sample;
  double sampled = 0;
  double sampledByCalls = 0;
  for (const size_t task : evenlySpaced(calls.size(), kSampledTasks)) {
    const SearchTask made = tasks_.make(task);
    if (made.candidates.empty()) continue;
    const Cost least = leastCostOf(made);
    sample.emplace_back(task, least, screensFor(made));
    sampled += weightOf(calls[task], least.microseconds());
    sampledByCalls += weightOf(calls[task], 1);
  }
  if (sample.empty()) return;
  double byCalls = 0;
  for (const double count : calls) byCalls += weightOf(count, 1);
  meanWeight_ = sampled * (byCalls / sampledByCalls) / calls.size();
  double allowance = 0;
  for (const auto& [task, least, screens] : sample) {
    allowance += relativeWeightOf(task, least) * screens;
  }
  allowanceInAll_ = allowance * calls.size() / std::min(calls.size(), kSampledTasks);
}

double GuidedSearch::relativeWeightOf(size_t task, const Cost& least) const {
  return std::clamp(weightOf(tasks_.calls[task], least.microseconds()) / meanWeight_, 0.3, 4.0);
}

void GuidedSearch::reach(const SizeBlock& block) {
  if (std::ranges::all_of(block, [&](size_t task) { return atHand_.contains(task); })) return;
  if (atHand_.size() >= kMostTasksAtHand) atHand_.clear();
  for (const size_t task : block) {
    if (atHand_.contains(task)) continue;
    const SearchTask& made = atHand_[task] = tasks_.make(task);
    if (least_.contains(task)) continue;
    const Cost& least = least_[task] = leastCostOf(made);
    log_.open(task, made);
    if (made.candidates.empty()) continue;
    covariance_.describeTask(task, made.subject.shape, least);
    weights_[task] = relativeWeightOf(task, least);
    allowances_[task] = weights_[task] * screensFor(made);
  }
}

Trial GuidedSearch::trialAt(size_t task, size_t candidate) const {
  const Case& subject = log_.subjectOf(task);
  return trialOf(task, candidate,
                 searchCostOf(subject.type, candidates_[candidate].recipe, subject.shape, device_),
                 least_.at(task));
}

size_t GuidedSearch::screensFor(const SearchTask& task) const {
  return std::max(screensPerSize(task.candidates.size()),
                  screensPerShortlist(options_.shortlist, weights_.size()));
}

size_t GuidedSearch::screensLeft(const SizeBlock& block, size_t passes) const {
  double left = 0;
  for (const size_t task : block) left += passes * allowances_[task] - log_.screens(task);
  return static_cast<size_t>(std::max(left, 0.0));
}

// Returns the nearest tasks outside the block that have been searched.
std::vector<size_t> GuidedSearch::neighboursOf(const SizeBlock& block) const {
  std::vector<std::pair<double, size_t>> others;
  for (const auto& [task, least] : least_) {
    if (log_.of(task).empty() || std::ranges::count(block, task) > 0) continue;
    double& distance = others.emplace_back(0, task).first;
    for (const size_t member : block) {
      distance += distanceBetween(log_.subjectOf(member).shape, log_.subjectOf(task).shape);
    }
  }
  std::ranges::sort(others);
  std::vector<size_t> nearest(std::min(others.size(), kNeighbours));
  for (size_t place = 0; place < nearest.size(); ++place) nearest[place] = others[place].second;
  return nearest;
}

// Picks each task's first candidates. A task that has neither those nor a time gets the cost
// model's favourite. Once the round has enough new kernels, that is chosen among those already
// picked.
std::vector<Pick> GuidedSearch::openingPicks(const SizeBlock& block) {
  std::vector<Pick> picks;
  std::set<size_t> newKernels;
  std::uniform_real_distribution<double> jitter(0, kJitter);
  for (const size_t task : block) {
    const size_t before = picks.size();
    for (const size_t id : atHand_.at(task).first) {
      if (log_.isOpen({task, id})) picks.push_back({task, id});
    }
    if (picks.size() > before || !log_.ranking(task).empty()) continue;
    throwIfInterrupted();
    std::optional<std::tuple<bool, double, size_t>> best;
    for (const size_t id : candidatesOf(task)) {
      if (!log_.isOpen({task, id})) continue;
      const bool costly = newKernels.size() >= options_.kernelsAtOnce && !log_.isCompiled(id) &&
                          !newKernels.contains(log_.kernelOf(id));
      const std::tuple rank{costly, trialAt(task, id).prior + jitter(random_), id};
      best = std::min(best.value_or(rank), rank);
    }
    if (!best) continue;
    const size_t id = picks.emplace_back(Pick{task, std::get<2>(*best)}).candidate;
    if (!log_.isCompiled(id)) newKernels.insert(log_.kernelOf(id));
  }
  return picks;
}

// Returns the timed trials of the block and its neighbours. A task with too many gives its fastest,
// and a random sample of the rest.
std::vector<Pick> GuidedSearch::observationsFor(const SizeBlock& block) {
  std::vector<Pick> observations;
  const auto add = [&](size_t task, size_t most) {
    CandidateIds ids = log_.ranking(task);
    if (ids.size() > most) {
      std::shuffle(ids.begin() + static_cast<ptrdiff_t>(most / 2), ids.end(), random_);
      ids.resize(most);
    }
    for (const size_t id : ids) observations.push_back({task, id});
  };
  for (const size_t task : neighboursOf(block)) add(task, kObservationsPerNeighbour);
  for (const size_t task : block) add(task, kMostObservations / block.size());
  std::ranges::shuffle(observations, random_);
  return observations;
}

void GuidedSearch::update(Surrogate& surrogate) const {
  surrogate.learn([&](const Trial& trial) { return log_.lossOf({trial.task, trial.candidate}); });
  // Compiled trials are a share of their own, so that some remain when no more kernels are allowed.
  surrogate.narrow([&](const Trial& trial) -> std::optional<size_t> {
    if (log_.of(trial.task).contains(trial.candidate)) return std::nullopt;
    return 2 * trial.task + (log_.isCompiled(trial.candidate) ? 1 : 0);
  });
}

Surrogate GuidedSearch::surrogateFor(const SizeBlock& block, const Stop& stop) {
  const std::vector<Pick> observations = observationsFor(block);
  std::set<size_t> nearBest;  // these enter every size's pool, whatever the model says
  std::vector<Trial> pool;
  for (const Pick& observation : observations) {
    pool.push_back(trialAt(observation.task, observation.candidate));
    if (log_.lossOf(observation) < kFinalistMargin) nearBest.insert(observation.candidate);
  }
  std::uniform_real_distribution<double> jitter(0, kJitter);
  for (const size_t task : block) {
    throwIfInterrupted();
    std::vector<std::pair<double, size_t>> open;
    for (const size_t id : candidatesOf(task)) {
      if (!log_.isOpen({task, id})) continue;
      open.emplace_back(nearBest.contains(id) ? 0 : trialAt(task, id).prior + 4 * jitter(random_),
                        id);
    }
    std::ranges::sort(open);
    open.resize(std::min(open.size(), kLargestPool / block.size()));
    for (const auto& [rank, id] : open) pool.push_back(trialAt(task, id));
  }

  Surrogate surrogate(covariance_, std::move(pool));
  for (size_t index = 0; index < observations.size() && !stop(); ++index) {
    throwIfInterrupted();
    const auto place =
        std::ranges::find(surrogate.pool(), observations[index],
                          [](const Trial& trial) { return Pick{trial.task, trial.candidate}; });
    surrogate.take(place - surrogate.pool().begin());
    if (index % 64 == 63) update(surrogate);
  }
  return surrogate;
}

// The allowance of new kernels is released gradually, since later choices are better informed.
size_t GuidedSearch::kernelsForRound(size_t passes) const {
  const double progress = log_.screensInAll() / allowanceInAll_;
  const double released =
      kernelsPerPass(log_.kernelCount()) * std::min<double>(0.15 + 0.95 * progress, passes);
  const double room = std::min<double>(released - log_.kernelsUsed(), options_.kernelsAtOnce);
  // Compiling one kernel takes as long as one on every core, so a small allowance is saved up.
  return 2 * room < std::min<double>(options_.kernelsAtOnce, released / 4) ? 0 : room;
}

// A block has its own share of new kernels. It spreads them over its rounds in batches that fill
// the cores.
size_t GuidedSearch::kernelsForShortlists(const SizeBlock& block, double allowance,
                                          size_t passes) const {
  const double share = passes * allowance / allowanceInAll_ *
                       kernelsPerPassOfShortlists(options_.shortlist, weights_.size());
  const double load = std::clamp<double>(std::floor(share / 2), 1, options_.kernelsAtOnce);
  const double loads = (share - kernelsOfBlock_.at(block.front())) / load;
  if (loads < 0.5) return 0;
  const double rounds = std::max(screensLeft(block, passes) / allowance * kRoundsPerShortlist, 1.0);
  return static_cast<size_t>(std::max(std::round(loads / rounds), 1.0) * load);
}

std::vector<Pick> GuidedSearch::nextRound(Surrogate& surrogate, const SizeBlock& block,
                                          size_t passes) {
  update(surrogate);
  const size_t left = screensLeft(block, passes);
  std::map<size_t, double> shortfalls;
  double allowance = 0;
  for (const size_t task : block) {
    allowance += allowances_[task];
    shortfalls[task] = kGuaranteedShare * passes * allowances_[task] - log_.screens(task);
  }
  const double rounds = options_.shortlist != 0 ? kRoundsPerShortlist : kRoundsPerPass;
  const size_t count = std::min(std::max<size_t>(allowance / rounds, kSmallestRound), left);

  // A wide space goes on one kernel at a time once its allowance of kernels is spent, although that
  // leaves cores idle. A shortlist's search ends there.
  const bool isShortlist = options_.shortlist != 0;
  Round round(
      surrogate, log_, weights_,
      isShortlist ? kernelsForShortlists(block, allowance, passes) : kernelsForRound(passes),
      !isShortlist);
  std::vector<bool> urgent(weights_.size());
  std::vector<Pick> picks;
  while (picks.size() < count) {
    double allShortfalls = 0;
    for (const auto& [task, shortfall] : shortfalls) allShortfalls += std::max(shortfall, 0.0);
    for (const auto& [task, shortfall] : shortfalls) {
      // With a shortlist, a task takes half of its guaranteed screens first, while new kernels are
      // still allowed.
      urgent[task] = (shortfall > 0 && allShortfalls >= left - picks.size()) ||
                     (isShortlist && 2 * shortfall > kGuaranteedShare * passes * allowances_[task]);
    }
    const std::optional<Pick> pick = round.next(urgent);
    if (!pick) break;
    --shortfalls[picks.emplace_back(*pick).task];
  }
  // Sorting by size lets the worker set up each size's operands once.
  std::ranges::stable_sort(picks, {}, &Pick::task);
  return picks;
}

bool GuidedSearch::isAnyOpen(const SizeBlock& block) const {
  return std::ranges::any_of(block, [&](size_t task) {
    return std::ranges::any_of(candidatesOf(task),
                               [&](size_t id) { return log_.isOpen({task, id}); });
  });
}

GuidedSearch::Exploration GuidedSearch::begin(const SizeBlock& block, size_t passes, Stop stop) {
  // In a resumed search, the kernels of the stored screens count against the block's allowance.
  const size_t known = log_.kernelsUsed();
  reach(block);
  kernelsOfBlock_[block.front()] += log_.kernelsUsed() - known;
  Exploration exploration{block, passes, std::move(stop), openingPicks(block)};
  log_.prepare(exploration.round);
  return exploration;
}

bool GuidedSearch::advance(Exploration& exploration) {
  const SizeBlock& block = exploration.block;
  std::vector<Pick>& round = exploration.round;
  reach(block);
  const size_t known = log_.kernelsUsed();
  log_.screen(round, [&] { return !exploration.isOpening && exploration.stop(); });
  kernelsOfBlock_[block.front()] += log_.kernelsUsed() - known;
  exploration.isOpening = false;

  round.clear();
  if (screensLeft(block, exploration.passes) > 0 && !exploration.stop()) {
    std::optional<Surrogate>& surrogate = exploration.surrogate;
    if (surrogate) round = nextRound(*surrogate, block, exploration.passes);
    // A surrogate holds only a pool of the trials, so a new one is made when that runs out.
    if (round.empty() && isAnyOpen(block)) {
      surrogate.emplace(surrogateFor(block, exploration.stop));
      if (!exploration.stop()) round = nextRound(*surrogate, block, exploration.passes);
    }
  }
  log_.prepare(round);
  if (!round.empty()) return true;
  log_.checkDrift();
  exploration.isAnyLeft = isAnyOpen(block);
  return false;
}

CandidateIds GuidedSearch::shortlist(size_t task) {
  reach({task});
  for (auto picks = openingPicks({task}); !picks.empty(); picks = openingPicks({task})) {
    log_.prepare(picks);
    log_.screen(picks, [] { return false; });
  }
  const CandidateIds ranking = log_.ranking(task);
  CandidateIds ids = ranking;
  ids.resize(std::min(ids.size(), finalistsPerSize(candidatesOf(task).size())));
  if (ids.empty()) return ids;
  const double cut = log_.lossOf({task, ids.front()}) * kFinalistMargin;
  std::erase_if(ids, [&](size_t id) { return log_.lossOf({task, id}) > cut; });
  // A correction for drift may have been due to noise, so the best corrected and the best
  // uncorrected candidate both go to the final.
  for (const bool scaled : {false, true}) {
    const auto best = std::ranges::find(ranking, scaled, [&](size_t id) {
      return log_.of(task).at(id).origin == ScreeningTime::Origin::Scaled;
    });
    if (best != ranking.end() && std::ranges::count(ids, *best) == 0) ids.push_back(*best);
  }
  return ids;
}

RaceResult raceFinalists(Measurer& measurer, GuidedSearch& search, size_t task, Race race,
                         Failures& failures) {
  race.screened = true;
  RaceResult raceResult;
  while (!raceResult.winner) {
    race.candidates = search.shortlist(task);
    if (race.candidates.empty()) return raceResult;
    if (race.incumbent && std::ranges::count(race.candidates, *race.incumbent) == 0) {
      race.candidates.push_back(*race.incumbent);
    }
    raceResult = runRace(measurer, race, failures);
  }
  for (const auto& [id, screened] : search.screeningLog().of(task)) {
    if (!race.cropped && screened.time.ok() && screened.origin == ScreeningTime::Origin::Measured) {
      raceResult.times.emplace(id, screened.time);
    }
  }
  return raceResult;
}

}  // namespace gemmtune
