#include "tune/sweep/stored_measurer.h"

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

StoredMeasurer::StoredMeasurer(WorkerClient& worker, Results& results, CandidateKernels& kernels,
                               TimingDemands demands, Listener listener)
    : worker_(worker),
      results_(results),
      kernels_(kernels),
      demands_(demands),
      listener_(std::move(listener)) {}

const std::string& StoredMeasurer::keyOf(const Case& subject) {
  if (std::string encoded = encode(subject); encoded != encodedCase_) {
    caseKey_ = results_.addCase(subject);
    encodedCase_ = std::move(encoded);
  }
  return caseKey_;
}

std::vector<Measurement> StoredMeasurer::recall(
    const CandidateIds& candidates, const Case& subject, const std::string& stage,
    size_t launchesEach, const std::function<std::vector<Measurement>()>& measure) {
  throwIfInterrupted();
  const std::string caseKey = keyOf(subject);
  const auto rowOf = [&](size_t candidate, const std::string& name) {
    return MeasurementKey{kernels_.setting(), kernels_.implementation(candidate).key, caseKey,
                          name};
  };
  const auto storedAs = [&](const std::string& name) {
    std::vector<Measurement> stored;
    for (const size_t candidate : candidates) {
      if (auto one = results_.find(rowOf(candidate, name))) stored.push_back(std::move(*one));
    }
    return stored;
  };
  // A timeout is stored under its time limit, so that a run with another limit measures again.
  const std::string limited = fmt::format("{} within {} s", stage, worker_.patience().count());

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
      rows.emplace_back(rowOf(candidate, timedOut ? limited : stage), measurements[rows.size()]);
    }
    if (stage == "screen" || stage == "probe") {
      results_.addSoon(rows);
    } else {
      results_.add(rows);
    }
  }
  listener_(subject, launchesEach * candidates.size(), missing);
  return measurements;
}

std::vector<Measurement> StoredMeasurer::time(const CandidateIds& candidates, const Case& subject,
                                              Effort effort) {
  kernels_.compile(candidates);
  const bool rough = effort == Effort::Screen || effort == Effort::Drift || effort == Effort::Probe;
  std::vector<Measurement> measurements;
  CandidateIds usable;
  for (const size_t candidate : candidates) {
    const auto failure = kernels_.whyNotCompiled(candidate);
    measurements.push_back(rough && !failure ? timeRoughly(candidate, subject, effort)
                                             : failure.value_or(Measurement{}));
    if (!failure) usable.push_back(candidate);
  }
  if (rough) return measurements;
  const std::vector<Measurement> times = timeCarefully(usable, subject, effort);
  auto next = times.begin();
  for (Measurement& measurement : measurements) {
    if (measurement.ok()) measurement = *next++;
  }
  return measurements;
}

Measurement StoredMeasurer::timeRoughly(size_t candidate, const Case& subject, Effort effort) {
  TimingDemands once = demands_;
  once.samples = 1;
  const auto measure = [&] {
    return worker_.time({kernels_.implementation(candidate)}, subject, once, 1,
                        effort == Effort::Probe ? SampleKind::Brief : SampleKind::Rough);
  };
  if (effort == Effort::Drift) return measure().front();
  return recall({candidate}, subject, effort == Effort::Probe ? "probe" : "screen", 1, measure)
      .front();
}

std::vector<Measurement> StoredMeasurer::timeCarefully(const CandidateIds& candidates,
                                                       const Case& subject, Effort effort) {
  // Times compare only within one round of a race, so the stored stage names all its candidates.
  std::vector<Implementation> compiled;
  std::string keys;
  for (const size_t candidate : candidates) {
    keys += compiled.emplace_back(kernels_.implementation(candidate)).key;
  }
  const auto [name, samples] = effort == Effort::Heat    ? std::pair{"heat ", kHeatSamples}
                               : effort == Effort::Final ? std::pair{"final ", kFinalSamples}
                                                         : std::pair{"confirm ", kSlowSamples};
  return recall(candidates, subject, name + hashOf(keys), samples, [&, count = samples] {
    return worker_.time(compiled, subject, demands_, count, SampleKind::Careful);
  });
}

Measurement StoredMeasurer::check(size_t candidate, const Case& subject, CheckInputs inputs) {
  if (const auto failure = kernels_.whyNotCompiled(candidate)) return *failure;
  const bool exact = inputs == CheckInputs::Integers;
  return recall({candidate}, subject, exact ? "exact check" : "rounding check", exact ? 1 : 0,
                [&] {
                  return std::vector{
                      worker_.check(kernels_.implementation(candidate), subject, inputs)};
                })
      .front();
}

Measurement StoredMeasurer::checkEdges(size_t candidate, const ProblemType& type) {
  if (const auto failure = kernels_.whyNotCompiled(candidate)) return *failure;
  return recall({candidate}, {.type = type}, "edge cases", 1,
                [&] {
                  return std::vector{worker_.checkEdges(kernels_.implementation(candidate), type)};
                })
      .front();
}

bool StoredMeasurer::stands(size_t candidate, const std::string& key, const Case& subject,
                            const std::string& stage) {
  return kernels_.implementation(candidate).key == key &&
         results_.find({kernels_.setting(), key, keyOf(subject), stage});
}

ScreeningTimes StoredMeasurer::screened(const Case& subject) {
  using enum ScreeningTime::Origin;
  const std::string timedOut = fmt::format("screen within {} s", worker_.patience().count());
  ScreeningTimes screenings;
  // A later stage overrides an earlier one.
  for (const auto& [stage, origin] :
       {std::pair<std::string, ScreeningTime::Origin>{"earlier", EarlierRun},
        {timedOut, Measured},
        {"screen", Measured},
        {"scaled", Scaled}}) {
    for (auto& [key, time] : results_.allAt(kernels_.setting(), keyOf(subject), stage)) {
      const auto id = kernels_.find(key);
      if (id && (time.ok() || stands(*id, key, subject, stage))) {
        screenings[*id] = {std::move(time), origin};
      }
    }
  }
  return screenings;
}

Failures StoredMeasurer::knownFailures() {
  Failures failures;
  for (const auto& [key, stage, subject, outcome] : results_.failuresIn(kernels_.setting())) {
    if (stage != "exact check" && stage != "rounding check" && stage != "screen") continue;
    const auto id = kernels_.find(key);
    if (id && stands(*id, key, subject, stage)) {
      failures.emplace(*id, Failure{outcome, subject.shape});
    }
  }
  return failures;
}

void StoredMeasurer::noteScaled(size_t candidate, const Case& subject, const Measurement& time) {
  results_.addSoon(
      {{{kernels_.setting(), kernels_.implementation(candidate).key, keyOf(subject), "scaled"},
        time}});
}

}  // namespace gemmtune
