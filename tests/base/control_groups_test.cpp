#include <cmath>
#include <fstream>
#include <map>

#include "base/cores.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// The files are those below sys/fs/cgroup.
ControlGroupLimits limitsWith(const std::string& memberships,
                              std::map<std::string, std::string> files) {
  const std::filesystem::path root = newFolder();
  files["../../../proc/self/cgroup"] = memberships;
  for (const auto& [name, text] : files) {
    const auto file = (root / "sys/fs/cgroup" / name).lexically_normal();
    create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }
  return controlGroupLimits(root);
}

TEST_CASE("control groups of version 2 limit by the tightest group above the process") {
  const auto limits = limitsWith("0::/pod/job", {{"pod/cpu.max", "250000 100000"},
                                                 {"pod/memory.max", "max"},
                                                 {"pod/job/cpu.max", "max 100000"},
                                                 {"pod/job/memory.max", "4096"},
                                                 {"other/cpu.max", "1000 100000"}});
  CHECK(limits.cores == 2.5);
  CHECK(limits.memoryBytes == 4096);
}

TEST_CASE("control groups of version 1 limit on a host, and in a container") {
  const std::string below = GENERATE("docker/abc/", "");
  const auto limits = limitsWith("5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n0::/",
                                 {{"cpu,cpuacct/" + below + "cpu.cfs_quota_us", "150000"},
                                  {"cpu,cpuacct/" + below + "cpu.cfs_period_us", "50000"},
                                  {"memory/" + below + "memory.limit_in_bytes", "8192"}});
  CHECK(limits.cores == 3);
  CHECK(limits.memoryBytes == 8192);
}

TEST_CASE("control groups with no quota set no limit") {
  const auto limits =
      limitsWith("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}});
  CHECK(std::isinf(limits.cores));
  CHECK(limits.memoryBytes == INT64_MAX);
}

}  // namespace
}  // namespace gemmtune::test
