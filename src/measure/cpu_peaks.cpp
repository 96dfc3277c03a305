#include "measure/cpu_peaks.h"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cmath>
#include <cstring>
#include <ctime>
#include <functional>
#include <thread>
#include <vector>

namespace gemmtune {
namespace {

double secondsOnCore() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Returns the shortest of the rounds, in each of which every thread does `work` with its number. A
// round takes the threads' mean time on a core, so the turns of other processes do not count.
double bestSecondsOf(int rounds, int threads, const std::function<void(int)>& work) {
  std::vector<std::atomic<double>> seconds(rounds);
  std::barrier line(threads);
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    team.emplace_back([&, thread] {
      for (std::atomic<double>& round : seconds) {
        line.arrive_and_wait();
        const double start = secondsOnCore();
        work(thread);
        round += (secondsOnCore() - start) / threads;
      }
    });
  }
  team.clear();
  double best = INFINITY;
  for (const std::atomic<double>& round : seconds) best = std::min(best, round.load());
  return best;
}

}  // namespace

std::optional<double> measurePeakGflops([[maybe_unused]] const DeviceInfo& cpu) {
#if defined(__x86_64__)
  // Twelve independent sums hide the latency. In assembly, the loop is the same in every build.
#define GEMMTUNE_MULTIPLY_ADDS(vector, turns)                                                 \
  asm volatile(                                                                               \
      "vzeroall\n1:\n.irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n"                                    \
      "vfmadd231ps %%" vector "14, %%" vector "15, %%" vector                                 \
      "\\sum\n"                                                                               \
      ".endr\ndec %0\njnz 1b\nvzeroupper"                                                     \
      : "+r"(turns)                                                                           \
      :                                                                                       \
      : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
  constexpr int64_t kTurns = 6'000'000;
  constexpr int kSums = 12;
  // The rounds take a second or more in all, since a shared core can be slow for tenths of a
  // second.
  constexpr int kRounds = 100;
  const bool isWide = cpu.target.architecture == "avx512";
  if (isWide || cpu.target.architecture == "avx2") {
    const double seconds = bestSecondsOf(kRounds, cpu.units, [isWide](int) {
      int64_t turns = kTurns;
      if (isWide) {  // NOLINT(bugprone-branch-clone)
        GEMMTUNE_MULTIPLY_ADDS("zmm", turns);
      } else {
        GEMMTUNE_MULTIPLY_ADDS("ymm", turns);
      }
    });
    return 2e-9 * kTurns * kSums * (isWide ? 16 : 8) * cpu.units / seconds;
  }
#endif
  return std::nullopt;
}

double measureReadBandwidth(const DeviceInfo& cpu) {
  constexpr int kRounds = 7;
  const size_t bytes = std::min(4 * cpu.lastLevelCacheBytes, cpu.memoryBytes / 8) / cpu.units;
  std::vector<std::vector<char>> shares(cpu.units);
  const double seconds = bestSecondsOf(kRounds, cpu.units, [&](int thread) {
    // In the first round each thread fills its own share, which puts that near it.
    shares[thread].resize(bytes, 1);
    [[maybe_unused]] const void* volatile found = std::memchr(shares[thread].data(), 0, bytes);
  });
  return 1e-9 * static_cast<double>(bytes) * cpu.units / seconds;
}

}  // namespace gemmtune
