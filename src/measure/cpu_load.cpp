#include "measure/cpu_load.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

#include "base/cores.h"
#include "base/process.h"

namespace gemmtune {
namespace {

// The system counts a core's time in hundredths of a second.
constexpr Seconds kShortestLook(0.3);
// Waits are long if, summed over the threads, they exceed this share of the time.
constexpr double kLongWaitShare = 0.25;

double clockSeconds() {
  return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Returns the thread's core, if it is running or ready to.
std::optional<int> coreOfRunning(const std::filesystem::path& thread) {
  // These count from the first field after the name, which is in brackets and may hold anything.
  constexpr size_t kState = 0, kCore = 36;
  std::string line;
  std::getline(std::ifstream(thread / "stat"), line, '\0');
  std::istringstream words(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
  if (fields.size() <= kCore || fields[kState] != "R") return std::nullopt;
  return std::stoi(fields[kCore]);
}

}  // namespace

CpuAccount CpuAccount::parse(std::istream& stat, const std::vector<int>& only) {
  enum Column { kIdle = 3, kWaitingForDisk = 4, kSteal = 7, kColumns };
  const auto ticksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  CpuAccount account;
  for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    const bool isOneCore = name != "cpu";
    const bool isListed = isOneCore && std::ranges::count(only, std::stoi(name.substr(3))) > 0;
    if (isOneCore && (only.empty() || isListed)) ++account.cores;
    // For the whole host this reads the line of totals, which is rounded only once.
    if (only.empty() ? isOneCore : !isListed) continue;
    std::array<double, kColumns> ticks{};
    for (double& count : ticks) words >> count;
    account.idle += (ticks[kIdle] + ticks[kWaitingForDisk]) / ticksPerSecond;
    account.stolen += ticks[kSteal] / ticksPerSecond;
  }
  return account;
}

CpuAccount CpuAccount::now(const std::vector<int>& only, const std::filesystem::path& proc) {
  std::ifstream stat(proc / "stat");
  CpuAccount account = parse(stat, only);
  account.clock = clockSeconds();
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      account.own += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
    }
  }
  return account;
}

// Idle time is exact, whereas the system only samples the time that processes run.
double coresTakenByOthers(const CpuAccount& before, const CpuAccount& after) {
  const double seconds = after.clock - before.clock;
  if (after.cores == 0 || seconds <= 0) return INFINITY;
  const double others =
      seconds * after.cores - (after.idle - before.idle) - (after.own - before.own);
  // Some systems count stolen time as ours, or as idle.
  return std::max(others, after.stolen - before.stolen) / seconds;
}

const char* labelOfBusyCores() {
  const std::vector<int> cores = coresOfThisThread();
  const CpuAccount before = CpuAccount::now(cores);
  std::this_thread::sleep_for(kShortestLook);
  const double taken = coresTakenByOthers(before, CpuAccount::now(cores));
  // The limit is half a core, plus what the rounding of each core's line can add up to.
  const double bar = 0.5 + 0.01 * static_cast<double>(cores.size());
  return std::isfinite(taken) && taken > bar ? " (on busy cores, which can flatter the ratio)" : "";
}

bool isVirtualMachine() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string word; processors >> word;) {
    if (word == "hypervisor") return true;
  }
  // Only x86 has the hypervisor flag. Elsewhere, stolen time shows a virtual machine.
  return CpuAccount::now().stolen > 0;
}

CoreWaits::CoreWaits(std::filesystem::path proc) : proc_(std::move(proc)), cores_(usableCores()) {}

// A thread's file has the nanoseconds that it has run, and then those that it has waited.
std::chrono::nanoseconds CoreWaits::soFar() const {
  std::chrono::nanoseconds all{};
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator(proc_ / "self/task", absent)) {
    int64_t ran = 0;
    int64_t waited = 0;
    std::ifstream(thread.path() / "schedstat") >> ran >> waited;
    all += std::chrono::nanoseconds(waited);
  }
  return all;
}

bool CoreWaits::wereLong() const {
  return soFar() - before_ > kLongWaitShare * Seconds(clockSeconds() - start_.clock);
}

bool CoreWaits::areExplainedByOthers() const {
  std::this_thread::sleep_for(kShortestLook - Seconds(clockSeconds() - start_.clock));
  const double taken = coresTakenByOthers(start_, CpuAccount::now(cores_, proc_));
  // Three standard deviations of what rounding each core's line adds in the shortest look.
  const double rounding = 0.04 * std::sqrt(static_cast<double>(cores_.size()));
  return std::isfinite(taken) && taken > kLongWaitShare + rounding;
}

int separateThreads(const std::filesystem::path& proc) {
  std::set<int> occupied;
  std::vector<pid_t> stacked;
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator(proc / "self/task", absent)) {
    const std::optional<int> core = coreOfRunning(thread);
    if (core && !occupied.insert(*core).second) {
      stacked.push_back(std::stoi(thread.path().filename()));
    }
  }
  int moved = 0;
  for (const pid_t thread : stacked) {
    cpu_set_t allowed;
    if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0) continue;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (!CPU_ISSET(core, &allowed) || !occupied.insert(core).second) continue;
      cpu_set_t only;
      CPU_ZERO(&only);
      CPU_SET(core, &only);
      sched_setaffinity(thread, sizeof only, &only);
      sched_setaffinity(thread, sizeof allowed, &allowed);
      ++moved;
      break;
    }
  }
  return moved;
}

}  // namespace gemmtune
