#include "measure/comparison.h"

#include <algorithm>

#include "base/error.h"

namespace gemmtune {
namespace {

constexpr size_t kShortlist = 3;
constexpr int kShortlistSamples = 2;

// Returns the library's first choice, and then the others from the fastest on.
std::vector<Implementation> fastestFirst(WorkerClient& worker,
                                         const std::vector<Implementation>& algorithms,
                                         const Case& subject, const TimingDemands& demands) {
  if (algorithms.size() <= kShortlist + 1) return algorithms;
  const auto times =
      worker.time(algorithms, subject, demands, kShortlistSamples, SampleKind::Rough);
  std::vector<size_t> others;
  for (size_t index = 1; index < times.size(); ++index) {
    if (times[index].ok()) others.push_back(index);
  }
  std::ranges::sort(others, {},
                    [&](size_t index) { return std::ranges::min(times[index].samples); });
  std::vector<Implementation> kept{algorithms.front()};
  for (const size_t index : others) kept.push_back(algorithms[index]);
  return kept;
}

void requireOk(const Measurement& ours, const Case& subject) {
  if (ours.ok()) return;
  throw WinnerFailed(ours.status,
                     fmt::format("the winner for {} failed ({}: {})", describe(subject.shape),
                                 nameOf(ours.status), ours.reason));
}

// CBLAS only works in place. A copy of C to D would count against it, so both work in place.
Case onEqualTerms(Case subject, Backend backend) {
  if (backend == Backend::Cpu && subject.inputs.beta != 0) {
    subject.inputs.inPlace = true;
    subject.shape.c = subject.shape.d;
  }
  return subject;
}

}  // namespace

Comparison compareWithPeers(WorkerClient& worker, const Implementation& winner, double microseconds,
                            const Case& tuned, const TimingDemands& demands,
                            const std::vector<std::string>& libraries) {
  const Case subject = onEqualTerms(tuned, worker.device().backend);
  std::vector<PeerAlgorithms> peers;
  peers.reserve(libraries.size());
  for (const std::string& library : libraries)
    peers.push_back(worker.algorithmsOf(library, subject));

  Comparison comparison;
  std::vector<Implementation> implementations{winner};
  std::vector<std::string> names{""};
  for (const PeerAlgorithms& peer : peers) {
    comparison.peers.push_back(peer.name);
    const size_t enough = implementations.size() + 1 + kShortlist;
    for (const Implementation& algorithm :
         fastestFirst(worker, peer.algorithms, subject, demands)) {
      if (implementations.size() == enough) break;
      const Measurement verdict = worker.check(algorithm, subject, CheckInputs::Random);
      if (verdict.ok()) {
        implementations.push_back(algorithm);
        names.push_back(peer.name);
      } else {
        comparison.notices.push_back(fmt::format("{} is left out at {} ({}: {})", peer.name,
                                                 describe(subject.shape), nameOf(verdict.status),
                                                 verdict.reason));
      }
    }
  }
  requireOk(worker.check(winner, subject, CheckInputs::Random), subject);

  const int samples = microseconds > kSlowLaunchMicroseconds ? kSlowSamples : kFinalSamples;
  const auto times = worker.time(implementations, subject, demands, samples, SampleKind::Careful);
  comparison.ours = times.front();
  requireOk(comparison.ours, subject);
  for (size_t index = 1; index < times.size(); ++index) {
    if (!times[index].ok()) continue;
    if (index == 1 && implementations[index].algorithm == 0) comparison.firstChoice = times[index];
    if (!comparison.best || times[index].median() < comparison.best->median()) {
      comparison.best = times[index];
      comparison.bestPeer = names[index];
    }
  }
  return comparison;
}

}  // namespace gemmtune
