#include "tune/result.h"

#include <fmt/core.h>

#include <algorithm>

#include "gemm/speed.h"
#include "tune/kept/timing_method.h"

namespace gemmtune {
namespace {

std::set<std::string> wrongIncumbentsOf(const ProblemResult& result) {
  std::set<std::string> fingerprints;
  for (const auto& [shape, incumbent] : result.plan->incumbents) {
    const auto failure = result.failures.find(incumbent.candidate);
    if (incumbent.source != nullptr && failure != result.failures.end() &&
        failedACheck(failure->second)) {
      fingerprints.insert(incumbent.source->logic.solutions[incumbent.row->solution].fingerprint);
    }
  }
  fingerprints.erase("");
  return fingerprints;
}

IncumbentRow incumbentRowOf(const Incumbent& incumbent, const ProblemPlan& plan,
                            const RaceResult& raceResult, const std::string& method) {
  IncumbentRow row{plan.candidates[incumbent.candidate].name,
                   raceResult.winner == incumbent.candidate};
  if (const auto time = raceResult.times.find(incumbent.candidate);
      time != raceResult.times.end()) {
    row.time = {time->second.median(), time->second.spread()};
  }
  if (incumbent.source != nullptr &&
      incumbent.source->logic.solutions[incumbent.row->solution].method == method) {
    row.earlierTime = {microsecondsOf(incumbent.source->logic, *incumbent.row),
                       incumbent.row->spread.value_or(0)};
  }
  return row;
}

ResultRow resultRowOf(const SizeResult& size, const ProblemResult& result,
                      const TimingDemands& timing) {
  const ProblemPlan& plan = *result.plan;
  const Shape& shape = size.subject.shape;
  const RaceResult& raceResult = size.raceResult;
  ResultRow row{.subject = size.subject,
                .checked = raceResult.checked.size(),
                .skipped = size.skipped,
                .finished = size.finished,
                .kept = result.kept.contains(shape),
                .won = raceResult.winner.has_value()};
  if (raceResult.winner) {
    const Measurement& time = raceResult.times.at(*raceResult.winner);
    row.solution = plan.candidates[*raceResult.winner].name;
    row.time = {time.median(), time.spread()};
    if (const auto found = plan.incumbents.find(shape); found != plan.incumbents.end()) {
      row.incumbent = incumbentRowOf(found->second, plan, raceResult,
                                     timingMethodOf(size.subject.inputs, timing));
    }
  } else if (row.kept) {
    row.solution = result.kept.at(shape).solution->name;
    row.time = {result.kept.at(shape).microseconds};
  }
  if (row.time.microseconds > 0) {
    row.gflops = gflopsOf(size.subject.type, shape, row.time.microseconds);
  }
  return row;
}

}  // namespace

std::vector<std::string> TuneResult::wrongIncumbents() const {
  std::vector<std::string> all;
  for (const ProblemSummary& problem : problems) {
    std::ranges::copy(problem.wrongIncumbents, std::back_inserter(all));
  }
  return all;
}

int TuneResult::unfinishedSizes() const {
  ptrdiff_t count = 0;
  for (const ProblemSummary& problem : problems) {
    count += std::ranges::count(problem.rows, false, &ResultRow::finished);
  }
  return static_cast<int>(count);
}

std::optional<std::string> TuneResult::noiseNotice() const {
  constexpr double kNoisySpread = 0.2;
  std::vector<double> noisy;
  for (const ProblemSummary& problem : problems) {
    for (const ResultRow& row : problem.rows) {
      if (row.time.spread > kNoisySpread) noisy.push_back(row.time.spread);
    }
  }
  if (noisy.empty()) return std::nullopt;
  return fmt::format(
      "{} winner(s) had a spread of over {:.0f}%, and up to {:.0f}%, so they may be arbitrary. If "
      "other work was using the device, measure again without it, with --fresh or FRESH=1",
      noisy.size(), 100 * kNoisySpread, 100 * std::ranges::max(noisy));
}

ProblemSummary summaryOf(const ProblemResult& result, const TimingDemands& timing) {
  ProblemSummary summary{.label = result.plan->label,
                         .operation = result.plan->problem->operation,
                         .guided = result.guided,
                         .trials = result.trials,
                         .screened = result.screened,
                         .failedCandidates = result.failures.size(),
                         .wrongIncumbents = wrongIncumbentsOf(result)};
  for (const SizeResult& size : result.sizes)
    summary.rows.push_back(resultRowOf(size, result, timing));
  return summary;
}

void addShard(TuneResult& whole, const TuneResult& shard, const std::string& device) {
  std::ranges::copy(shard.devices, std::back_inserter(whole.devices));
  for (const ProblemSummary& part : shard.problems) {
    auto all = std::ranges::find(whole.problems, part.label, &ProblemSummary::label);
    if (all == whole.problems.end()) all = whole.problems.insert(all, {part.label, part.operation});
    all->guided = all->guided || part.guided;
    all->trials += part.trials;
    all->screened += part.screened;
    all->failedCandidates += part.failedCandidates;
    all->wrongIncumbents.insert(part.wrongIncumbents.begin(), part.wrongIncumbents.end());
    for (const ResultRow& row : part.rows) all->rows.emplace_back(row).device = device;
    if (part.logicFile) all->logicFile = part.logicFile;
  }
}

}  // namespace gemmtune
