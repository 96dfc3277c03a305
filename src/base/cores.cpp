#include "base/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>
#include <string>

#include "base/error.h"
#include "base/shared_library.h"

namespace gemmtune {
namespace {

// No limit is "max" in version 2, and -1 or a huge number in version 1.
void tightenBy(const std::filesystem::path& group, ControlGroupLimits& limits) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    int64_t bytes = 0;
    std::ifstream(group / file) >> bytes;
    if (bytes > 0) limits.memoryBytes = std::min(limits.memoryBytes, bytes);
  }
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

void addCoresOfThread(pid_t thread, std::set<int>& cores) {
  cpu_set_t allowed;
  if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0) {
    throw Error("cannot list the usable cores: {}", std::strerror(errno));
  }
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.insert(core);
  }
}

// An OpenMP runtime that binds threads may do so to the main one before any code of ours runs. Then
// only its places tell what the process was given.
void addOpenMpPlaces(std::set<int>& cores) {
  constexpr std::array kBinding{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(kBinding, [](auto name) { return std::getenv(name) != nullptr; }))
    return;
  for (const char* name : {"libgomp", "libomp", "libiomp5"}) {
    const auto file = loadedLibrary(name);
    if (!file) continue;
    const SharedLibrary runtime(*file);
    if (runtime.find("omp_get_num_places") == nullptr) continue;
    const int places = runtime.function<int()>("omp_get_num_places")();
    for (int place = 0; place < places; ++place) {
      std::vector<int> ids(runtime.function<int(int)>("omp_get_place_num_procs")(place));
      runtime.function<void(int, int*)>("omp_get_place_proc_ids")(place, ids.data());
      cores.insert(ids.begin(), ids.end());
    }
  }
}

}  // namespace

ControlGroupLimits controlGroupLimits(const std::filesystem::path& root) {
  ControlGroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    // Version 2 names no controllers. A container's own group may be mounted at the top, and then
    // the path leads nowhere.
    if (!controllers.empty() && controllers.find("cpu") == std::string::npos &&
        controllers.find("memory") == std::string::npos) {
      continue;
    }
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    tightenBy(group, limits);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      tightenBy(group /= part, limits);
    }
  }
  return limits;
}

std::vector<int> coresOfThisThread() {
  std::set<int> cores;
  addCoresOfThread(0, cores);
  return {cores.begin(), cores.end()};
}

std::vector<int> usableCores() {
  std::set<int> cores;
  addCoresOfThread(0, cores);
  addCoresOfThread(getpid(), cores);
  addOpenMpPlaces(cores);
  return {cores.begin(), cores.end()};
}

int usableThreads() {
  const auto cores = static_cast<double>(usableCores().size());
  // Rounded down, since one thread too many has them all stopped in the middle of a timing.
  return static_cast<int>(std::clamp(controlGroupLimits().cores, 1.0, cores));
}

void bindThreadTo(const std::vector<int>& cores) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int core : cores) CPU_SET(core, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace gemmtune
