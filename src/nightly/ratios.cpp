#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "gemm/speed.h"
#include "gemm/statistics.h"
#include "measure/comparison.h"
#include "measure/cpu_load.h"
#include "measure/device_lock.h"
#include "nightly/tuned_shard.h"
#include "tune/kept/kept_kernels.h"
#include "tune/output/merge.h"

namespace gemmtune {
namespace {

// Returns about how long a comparison's launches take. Peers are often slower, and have several
// algorithms.
Seconds launchTimeOf(const TimedSize& size) {
  constexpr int kImplementations = 4;
  const int launches = 2 + (size.us > kSlowLaunchMicroseconds ? kSlowSamples : kFinalSamples);
  return Seconds(1e-6 * size.us * kImplementations * launches);
}

}  // namespace

std::vector<std::string> usablePeers(WorkerClient& worker,
                                     const std::vector<std::string>& libraries, Outcome& outcome) {
  worker.cache();
  std::vector<std::string> usable;
  for (const std::string& library : libraries.empty() ? std::vector{std::string()} : libraries) {
    try {
      worker.algorithmsOf(library, {.shape = denseShape({}, 8, 8, 1, 8)});
      usable.push_back(library);
    } catch (const Error& error) {
      outcome.notCompared.emplace_back(error.what());
    }
  }
  return usable;
}

void compareWinners(const TunedShard& tuned, const std::vector<std::string>& peers, uint64_t seed,
                    Outcome& outcome) {
  if (peers.empty() || outcome.sizes.empty()) return;
  // The sizes are shuffled, so that those compared before the budget ends are a fair sample.
  std::vector<TimedSize*> sizes;
  sizes.reserve(outcome.sizes.size());
  for (TimedSize& size : outcome.sizes) sizes.push_back(&size);
  std::ranges::shuffle(sizes, std::mt19937_64(seed));

  const auto lock = lockDeviceWithin(tuned.info, tuned.timeLeft());
  const char* label = tuned.device.backend == Backend::Cpu ? labelOfBusyCores() : "";
  WorkerClient worker(tuned.device, tuned.workers);
  Results results(storeIn(tuned.output));
  std::map<std::string, int> leftOut;  // by reason
  Seconds overhead(0);
  for (TimedSize* size : sizes) {
    if (!lock || tuned.timeLeft() < overhead + launchTimeOf(*size)) {
      ++leftOut["the budget ended first"];
      continue;
    }
    const Seconds start = secondsSoFar();
    const Winner& winner = tuned.winners.at(size->key);
    const Implementation implementation = tuned.implementationAt(*size, worker);
    try {
      Comparison times =
          compareWithPeers(worker, implementation, size->us, winner.subject, tuned.timing, peers);
      if (!times.best) {
        ++leftOut["no peer computes them"];
        continue;
      }
      times.bestPeer += label;
      results.addComparison(winner, {times.bestPeer, times.ours, *times.best});
      size->peerUs = times.best->median();
      size->ratio = size->peerUs / times.ours.median();
      if (std::ranges::count(outcome.peers, times.bestPeer) == 0) {
        outcome.peers.push_back(times.bestPeer);
      }
      if (differsFromPeers(winner.subject.type)) outcome.differentArithmetic = true;
    } catch (const WinnerFailed& error) {
      outcome.failures.emplace_back(error.what());
      if (error.status == Status::Wrong) {
        outcome.wrongIncumbents.push_back(fingerprintOf(implementation));
        // The wrong kernel can be taken out of the logic but not out of the library file, so that
        // is removed.
        remove(tuned.output / kLibraryFile);
      }
    } catch (const Error& error) {
      ++leftOut[error.what()];
    }
    overhead = std::max(secondsSoFar() - start - launchTimeOf(*size), Seconds(0));
  }
  for (const auto& [reason, count] : leftOut) {
    outcome.notCompared.push_back(fmt::format("{} size(s): {}", count, reason));
  }
}

double meanRatioOf(const std::vector<TimedSize>& sizes) {
  GeometricMean mean;
  for (const TimedSize& size : sizes) mean.add(size.ratio);
  return mean.count() > 0 ? mean.value() : 0;
}

}  // namespace gemmtune
