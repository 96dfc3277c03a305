#include "device/host.h"

#include <fmt/core.h>
#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "base/cores.h"
#include "device/amx_permission.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Returns what follows the first line that starts with `key`, less separators. The result is empty
// if there is none.
std::string fieldOf(const fs::path& file, std::string_view key = "") {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return "";
}

int64_t numberIn(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

std::string vectorUnit() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) return "avx512";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "avx2";
#elif defined(__aarch64__)
  return "neon";
#endif
  return "plain";
}

std::vector<std::string> extensions() {
  std::vector<std::string> found;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vnni")) found.emplace_back("avx512vnni");
  if (__builtin_cpu_supports("avx512bf16")) found.emplace_back("avx512bf16");
  // Not every compiler knows this one by name.
  constexpr unsigned kAvxVnni = 1U << 4;
  unsigned features = 0;
  unsigned unused = 0;
  if (__builtin_cpu_supports("avx2") &&
      __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) != 0 &&
      (features & kAvxVnni) != 0) {
    found.emplace_back("avxvnni");
  }
  std::ranges::move(amxExtensionsOfHost(), std::back_inserter(found));
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) found.emplace_back("dotprod");
#endif
  return found;
}

// Cores on several chiplets or sockets have a last-level cache each.
int64_t lastLevelCacheBytes(const std::vector<int>& cores) {
  std::map<std::string, int64_t> bytesBySharers;
  for (const int core : cores) {
    const auto level = [&](int index) -> fs::path {
      return fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}", core, index);
    };
    int last = 0;
    while (fs::exists(level(last + 1))) ++last;
    bytesBySharers[fieldOf(level(last) / "shared_cpu_list")] =
        numberIn(fieldOf(level(last) / "size")) * 1024;
  }
  int64_t total = 0;
  for (const auto& [sharers, bytes] : bytesBySharers) total += bytes;
  // Some virtual machines show no caches.
  return total > 0 ? total : int64_t{32} << 20;
}

// Returns a line of /proc/meminfo, within the control groups' limit.
int64_t hostBytes(std::string_view key) {
  return std::min(numberIn(fieldOf("/proc/meminfo", key)) * 1024, controlGroupLimits().memoryBytes);
}

}  // namespace

DeviceInfo describeHost() {
  const std::string model = fieldOf("/proc/cpuinfo", "model name");
  Target target = Target::named(vectorUnit());
  target.extensions = extensions();
  return {.target = target,
          .name = model.empty() ? "CPU" : model,
          .units = usableThreads(),
          .lastLevelCacheBytes = lastLevelCacheBytes(usableCores()),
          .memoryBytes = hostBytes("MemTotal"),
          .uniqueId = "cpu"};
}

int64_t availableHostBytes() { return hostBytes("MemAvailable"); }

}  // namespace gemmtune
