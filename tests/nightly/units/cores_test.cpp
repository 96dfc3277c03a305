// Sharing a host's cores.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <sstream>

#include "base/cores.h"
#include "base/files.h"
#include "measure/cpu_load.h"
#include "measure/device_lock.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

class PrivateLocks {
 public:
  PrivateLocks() { setenv("TMPDIR", folder_.path().c_str(), 1); }
  ~PrivateLocks() { setenv("TMPDIR", folder_.path().parent_path().c_str(), 1); }

 private:
  TemporaryFolder folder_;
};

// In a thread of its own, since a binding lasts.
template <typename Work>
auto onCores(const std::vector<int>& cores, Work work) {
  return std::async(std::launch::async,
                    [&] {
                      bindThreadTo(cores);
                      return work();
                    })
      .get();
}

std::optional<Descriptor> lockCores(const std::vector<int>& cores) {
  return onCores(cores, [] { return lockDeviceWithin({.uniqueId = "cpu"}, Seconds(0)); });
}

TEST_CASE("runs on a CPU exclude each other only where their cores overlap") {
  const std::vector<int> cores = coresOfThisThread();
  if (cores.size() < 2) SKIP_BECAUSE("there is only one core");
  const PrivateLocks locks;
  auto second = lockCores({cores[1]});
  REQUIRE(second);
  CHECK_FALSE(lockCores({cores[1]}));
  CHECK_FALSE(lockCores(cores));
  CHECK(lockCores({cores[0]}));
  second.reset();
  CHECK(lockCores(cores));
}

TEST_CASE("jobs that were not bound to cores each take their own") {
  const std::vector<int> cores = coresOfThisThread();
  if (cores.size() < 2) SKIP_BECAUSE("there is only one core");
  const PrivateLocks locks;
  const auto bind = [&] {
    return onCores({cores[0], cores[1]}, [] {
      Descriptor held = bindToOwnCores(1);
      return std::pair(std::move(held), coresOfThisThread());
    });
  };
  const auto first = bind();
  const auto second = bind();
  CHECK(first.second == std::vector{cores[0]});
  CHECK(second.second == std::vector{cores[1]});
  CHECK(bind().second.size() == 1);
}

TEST_CASE("the cores that others took are those neither idle nor ours, or else the stolen ones") {
  const auto takenWith = [](int64_t idle, int64_t stolen, double own) {
    const int64_t ticks = sysconf(_SC_CLK_TCK);
    std::istringstream stat(fmt::format("cpu  7 0 7 {} 0 0 0 {} 0 0\ncpu0 1\ncpu1 1\nintr 9\n",
                                        idle * ticks, stolen * ticks));
    CpuAccount after = CpuAccount::parse(stat);
    after.clock = 10;
    after.own = own;
    return coresTakenByOthers({}, after);
  };
  CHECK(takenWith(5, 0, 15) == 0);
  CHECK(takenWith(0, 0, 15) == 0.5);
  CHECK(takenWith(0, 5, 20) == 0.5);
  std::istringstream stat("cpu  0 0 0 700\ncpu0 0 0 0 700\ncpu1 0 0 0 0\ncpu2 0 0 0 0\n");
  const CpuAccount ours = CpuAccount::parse(stat, {1, 2});
  CHECK(ours.cores == 2);
  CHECK(ours.idle == 0);
  CHECK(coresTakenByOthers({}, {.clock = 1}) > 1);
}

}  // namespace
}  // namespace gemmtune::test
