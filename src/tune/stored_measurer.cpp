#include "tune/stored_measurer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/interrupt.h"
#include "gemm/encoding.h"
#include "measure/comparison.h"

namespace gemmtune {
namespace {

constexpr int kHeatSamples = 3;

}  // namespace

StoredMeasurer::StoredMeasurer(Lab& lab, Results& results, std::string setting,
                               TimingDemands demands, std::vector<Contender> contenders,
                               Listener listener)
    : lab_(lab),
      results_(results),
      setting_(std::move(setting)),
      demands_(demands),
      contenders_(std::move(contenders)),
      listener_(std::move(listener)) {}

std::vector<Measurement> StoredMeasurer::recall(
    const CandidateIds& candidates, const Case& subject, const std::string& stage,
    size_t launchesEach, const std::function<std::vector<Measurement>()>& measure) {
  throwIfInterrupted();
  if (std::string encoded = encode(subject); encoded != encodedCase_) {
    caseKey_ = results_.addCase(subject);
    encodedCase_ = std::move(encoded);
  }
  const auto keyOf = [&](size_t candidate, const std::string& name) {
    return MeasurementKey{setting_, contenders_[candidate].key, caseKey_, name};
  };
  const auto storedAs = [&](const std::string& name) {
    std::vector<Measurement> stored;
    for (const size_t candidate : candidates) {
      if (auto one = results_.find(keyOf(candidate, name))) stored.push_back(std::move(*one));
    }
    return stored;
  };
  // A stage in which someone timed out only stands for as long as the limit does.
  const std::string limited = fmt::format("{} within {} s", stage, lab_.patience().count());

  std::vector<Measurement> measurements = storedAs(stage);
  if (measurements.size() != candidates.size()) measurements = storedAs(limited);
  const bool missing = measurements.size() != candidates.size();
  if (missing) {
    measurements = measure();
    const bool timedOut =
        std::ranges::count(measurements, Status::TimedOut, &Measurement::status) > 0;
    std::vector<std::pair<MeasurementKey, Measurement>> rows;
    rows.reserve(candidates.size());
    for (const size_t candidate : candidates) {
      rows.emplace_back(keyOf(candidate, timedOut ? limited : stage), measurements[rows.size()]);
    }
    results_.add(rows);
  }
  listener_(subject, launchesEach * candidates.size(), missing);
  return measurements;
}

std::vector<Measurement> StoredMeasurer::time(const CandidateIds& candidates, const Case& subject,
                                              Effort effort) {
  if (effort == Effort::Screen) {
    TimingDemands once = demands_;
    once.samples = 1;
    std::vector<Measurement> measurements;
    measurements.reserve(candidates.size());
    for (const size_t candidate : candidates) {
      measurements.push_back(recall({candidate}, subject, "screen", 1, [&] {
                               return lab_.time({contenders_[candidate]}, subject, once, 1,
                                                SampleKind::Rough);
                             }).front());
    }
    return measurements;
  }

  // Times from a race only compare with each other, so the stage names who ran.
  std::vector<Contender> rivals;
  std::string field;
  for (const size_t candidate : candidates) {
    field += rivals.emplace_back(contenders_[candidate]).key;
  }
  const auto [name, samples] = effort == Effort::Heat    ? std::pair{"heat ", kHeatSamples}
                               : effort == Effort::Final ? std::pair{"final ", kFinalSamples}
                                                         : std::pair{"confirm ", kSlowSamples};
  return recall(candidates, subject, name + hashOf(field), samples, [&, count = samples] {
    return lab_.time(rivals, subject, demands_, count, SampleKind::Careful);
  });
}

Measurement StoredMeasurer::check(size_t candidate, const Case& subject, CheckInputs inputs) {
  const bool exact = inputs == CheckInputs::Integers;
  return recall({candidate}, subject, exact ? "exact check" : "rounding check", exact ? 1 : 0,
                [&] { return std::vector{lab_.check(contenders_[candidate], subject, inputs)}; })
      .front();
}

Measurement StoredMeasurer::checkEdges(size_t candidate, const ProblemType& type) {
  return recall({candidate}, {.type = type}, "edge cases", 1,
                [&] { return std::vector{lab_.checkEdges(contenders_[candidate], type)}; })
      .front();
}

}  // namespace gemmtune
