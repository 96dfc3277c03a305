#include "measure/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/rounding.h"
#include "gemm/encoding.h"
#include "measure/edge_cases.h"
#include "measure/invariance_check.h"
#include "measure/peer.h"

namespace gemmtune {
namespace {

// A launch this long dwarfs what a first launch pays extra, and the timers' own cost.
constexpr double kLongLaunchMicroseconds = 2000;
constexpr double kGpuSampleMicroseconds = 500;
constexpr double kMostLaunchesPerSample = 1024;
// Building a longer graph would take most of a screen's time.
constexpr int64_t kMostLaunchesPerRoughGraph = 48;
constexpr double kBriefSampleMicroseconds = 100;

}  // namespace

Bench::Bench(Device& device, std::string_view probeBinary)
    : device_(device), probes_(device, probeBinary) {}

void Bench::forget() {
  recordings_.clear();
  launchTimes_.clear();
  prepacked_.clear();
  onlyWriter_ = nullptr;
}

void Bench::load(const Case& subject, Operands::Rotation rotation) {
  if (subject.shape != shape_) launchTimes_.clear();
  recordings_.clear();
  loadedCase_.clear();
  prepacked_.clear();
  operands_.load(subject, rotation);
  shape_ = subject.shape;
  loadedCase_ = encode(subject);
  rotating_ = rotation.bytes > 0;
  turn_ = 0;
  written_ = false;
  onlyWriter_ = nullptr;
}

int64_t Bench::reserveWorkspace(const Gemm& gemm) {
  const int64_t bytes = gemm.workspaceBytes(operands_.call(0));
  // Recordings hold the workspace's address, and growing it may fail half way.
  auto recordings = std::exchange(recordings_, {});
  if (workspace_.reserve(bytes + kGuardBytes)) {
    device_.setBytes(workspace_.data(), kPoisonByte, bytes + kGuardBytes);
  } else {
    recordings_ = std::move(recordings);
  }
  return bytes;
}

Replay Bench::record(const Gemm& gemm, int64_t launches, bool betweenKernels) {
  const int64_t workspaceBytes = reserveWorkspace(gemm);
  const PrepackedCopies::Copies weights = prepacked_.of(gemm, operands_);
  return device_.record([this, &gemm, launches, workspaceBytes, weights, betweenKernels] {
    if (betweenKernels) probes_.space();
    for (int64_t launch = 0; launch < launches; ++launch) {
      Call call = operands_.call(turn_);
      if (weights.first != nullptr) call.a = weights.at(turn_);
      ++turn_;
      call.workspace = workspace_.data();
      call.workspaceBytes = workspaceBytes;
      gemm.run(call);
      if (betweenKernels) probes_.space();
    }
  });
}

double Bench::timeOfSpacers(int64_t launches) {
  constexpr int kReplays = 7;
  if (const auto known = spacerTimes_.find(launches); known != spacerTimes_.end()) {
    return known->second;
  }
  const Replay spacers = device_.record([&] {
    for (int64_t launch = 0; launch <= launches; ++launch) probes_.space();
  });
  // A disturbed replay must not be taken off, since that would flatter some candidates.
  double least = spacers();
  for (int replay = 1; replay < kReplays; ++replay) least = std::min(least, spacers());
  return spacerTimes_[launches] = least;
}

double Bench::timePerLaunch(const Recording& recording) {
  // An empty product launches nothing, and only noise is left of its time.
  constexpr double kLeastMicroseconds = 0.001;
  const double all = recording.replay();
  const auto launches = static_cast<double>(recording.launches);
  if (!recording.betweenKernels) return all / launches;
  const double each = (all - timeOfSpacers(recording.launches)) / launches;
  return flopsOf(shape_) == 0 ? std::max(each, kLeastMicroseconds) : each;
}

void Bench::noteLaunchBy(const Gemm& gemm) {
  onlyWriter_ = !written_ || onlyWriter_ == &gemm ? &gemm : nullptr;
  written_ = true;
}

double Bench::launchOnce(const Gemm& gemm) {
  noteLaunchBy(gemm);
  return launchTimes_[&gemm] = record(gemm, 1, false)();
}

std::optional<std::string> Bench::check(const Gemm& gemm, const Case& subject, CheckInputs inputs) {
  return checkAsGiven(gemm, withCheckInputs(subject, inputs));
}

std::optional<std::string> Bench::checkAsGiven(const Gemm& gemm, const Case& checked) {
  // After a long timed run on the same inputs, its output is judged instead of running it again.
  const bool hasOutput =
      onlyWriter_ == &gemm && !checked.inputs.inPlace && loadedCase_ == encode(checked);
  std::optional<std::string> fault;
  if (!hasOutput) {
    load(checked, {});
    const int64_t bytes = reserveWorkspace(gemm);
    device_.setBytes(workspace_.data(), kPoisonByte, bytes + kGuardBytes);
    launchOnce(gemm);
    if (probes_.scan(workspace_.data() + bytes, kGuardBytes)) fault = "it wrote past its workspace";
  }
  if (const auto* const allocating = dynamic_cast<const AllocatingAlgorithm*>(&gemm)) {
    allocating->copyResultTo(operands_.call(0));
  }
  loadedCase_.clear();
  return fault ? fault : verifier_.findFault(operands_, checked);
}

std::optional<std::string> Bench::checkEdges(const Gemm& gemm, const Recipe& recipe,
                                             const ProblemType& type) {
  for (const Case& edge : edgeCasesOf(recipe, type, device_.info().units)) {
    for (const CheckInputs inputs : {CheckInputs::Integers, CheckInputs::Random}) {
      Case checked = withCheckInputs(edge, inputs);
      checked.inputs.activation = edge.inputs.activation;
      checked.inputs.gate = edge.inputs.gate;
      if (const auto fault = checkAsGiven(gemm, checked)) {
        return fmt::format("at {}, {}", describeEdge(edge), *fault);
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Bench::checkBits(const Gemm& gemm, const Gemm& reference,
                                            const Case& subject) {
  load(subject, {});
  loadedCase_.clear();
  return findChangedBits(gemm, reference, subject, operands_, workspace_, device_);
}

int64_t Bench::launchesPerSample(double microseconds, const TimingDemands& demands) const {
  const bool cpu = device_.info().target.backend == Backend::Cpu;
  const double wanted =
      std::max((cpu ? kLongLaunchMicroseconds : kGpuSampleMicroseconds) / microseconds,
               demands.flopsPerSample / std::max(flopsOf(operands_.subject().type, shape_), 1.0));
  const int64_t launches =
      std::max(static_cast<int64_t>(std::ceil(std::clamp(wanted, 1.0, kMostLaunchesPerSample))),
               demands.launchesPerSample);
  // A graph replays the same copies every time, so it has to go through all of them. Routings
  // differ in their work, so every sample does.
  return roundUp(launches, cpu ? operands_.routings() : operands_.copies());
}

// A short graph visits only some copies of the inputs, so the cache is flushed after the warm-up.
double Bench::sampleShortGraph(const Gemm& gemm, int64_t launches) {
  const Recording recording{record(gemm, launches, true), launches, true};
  noteLaunchBy(gemm);
  recording.replay();
  if (operands_.copies() > recording.launches && device_.info().lastLevelCacheBytes > 0) {
    const int64_t bytes = 2 * device_.info().lastLevelCacheBytes;
    if (evicting_.reserve(bytes)) device_.setBytes(evicting_.data(), kPoisonByte, bytes);
    // A scan only reads, and so leaves no lines to be written back during the sample.
    probes_.scan(evicting_.data(), bytes);
  }
  return timePerLaunch(recording);
}

double Bench::sample(const Gemm& gemm, const Case& subject, const TimingDemands& demands,
                     SampleKind kind) {
  if (!rotating_ || loadedCase_ != encode(subject)) {
    load(subject, {std::max(2 * device_.info().lastLevelCacheBytes, demands.rotationBytes),
                   demands.rotationCopies});
  }
  if (const auto known = recordings_.find(&gemm);
      known != recordings_.end() && known->second.betweenKernels == demands.betweenKernels) {
    noteLaunchBy(gemm);
    return timePerLaunch(known->second);
  }

  const bool cold = !launchTimes_.contains(&gemm);
  if (cold) launchOnce(gemm);
  for (int64_t done = 1; done < demands.warmups; ++done) launchOnce(gemm);
  const double microseconds = launchTimes_.at(&gemm);
  const int64_t launches = launchesPerSample(microseconds, demands);
  const bool isLong = microseconds > kLongLaunchMicroseconds;
  if (cold && isLong && kind != SampleKind::Careful && demands.warmups == 0 && launches == 1) {
    return microseconds;
  }

  const int64_t most =
      kind == SampleKind::Brief
          ? 1 + std::llround(kBriefSampleMicroseconds / std::max(microseconds, 1.0))
          : kMostLaunchesPerRoughGraph;
  if (kind != SampleKind::Careful && demands.betweenKernels && demands.launchesPerSample == 1 &&
      demands.flopsPerSample == 0 && launches > most) {
    return sampleShortGraph(gemm, most);
  }

  const Recording recording{record(gemm, launches, demands.betweenKernels), launches,
                            demands.betweenKernels};
  if (kind == SampleKind::Careful) recordings_.insert_or_assign(&gemm, recording);
  noteLaunchBy(gemm);
  if (!isLong) recording.replay();
  return timePerLaunch(recording);
}

}  // namespace gemmtune
