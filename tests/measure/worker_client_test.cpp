// What the WorkerClient makes of a worker's answers. The worker is a script, so the times are
// chosen.
#include "measure/worker_client.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "gemm/encoding.h"
#include "support/catch.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

const Case kCube{.shape = denseShape({}, 1000, 1000, 1, 1000)};

// Every worker that is started gives these replies, and ends at the request after the last.
WorkerClient workerReplying(const std::vector<Reply>& replies) {
  const DeviceInfo device{.target = Target::named("plain"), .units = 4};
  std::string script = fmt::format("printf '%s\\n' '{}'\n", toLine(Reply{.text = encode(device)}));
  for (const Reply& reply : replies) {
    script += fmt::format("read -r request; printf '%s\\n' '{}'\n", toLine(reply));
  }
  return {{}, {.engine = newScript(script + "read -r request; exit 3"), .patience = kHung}};
}

WorkerClient workerTiming(const std::vector<double>& microseconds) {
  std::vector<Reply> replies;
  replies.reserve(microseconds.size());
  for (const double number : microseconds) replies.push_back({.number = number});
  return workerReplying(replies);
}

Measurement timeOnce(WorkerClient& worker, const Case& subject = kCube) {
  return worker.time({{}}, subject, {}, 1, SampleKind::Careful).front();
}

TEST_CASE("rivals are timed in alternation, as often as the config demands") {
  WorkerClient worker = workerTiming({1001, 1002, 1003, 1004, 1005, 1006});
  const auto times = worker.time({{}, {}}, kCube, {.samples = 3}, 1, SampleKind::Careful);
  CHECK(times.at(0).samples == std::vector<double>{1001, 1004, 1005});
  CHECK(times.at(1).samples == std::vector<double>{1002, 1003, 1006});
}

TEST_CASE("a time of zero, NaN, or less than any hardware needs is discarded with a reason") {
  const std::vector<double> impossible{0, -1, NAN, INFINITY, 1};
  WorkerClient worker = workerTiming(impossible);
  for (const double microseconds : impossible) {
    CAPTURE(microseconds);
    const Measurement time = timeOnce(worker);
    CHECK(time.status == Status::BadTiming);
    CHECK(time.samples.empty());
    CHECK_FALSE(time.reason.empty());
  }

  // With alpha 0 nothing is multiplied.
  WorkerClient quick = workerTiming({1});
  CHECK(timeOnce(quick, {.shape = kCube.shape, .inputs = {.alpha = 0}}).ok());
}

TEST_CASE("a crash counts only in a new worker, and a wrong result ends the worker") {
  WorkerClient worker = workerTiming({1001});
  CHECK(timeOnce(worker).ok());
  CHECK(timeOnce(worker).samples == std::vector<double>{1001});

  WorkerClient broken = workerReplying({});
  const Measurement crash = timeOnce(broken);
  CHECK(crash.status == Status::Crashed);
  CHECK(crash.reason == "exit status 3");

  WorkerClient damaged =
      workerReplying({{Reply::Outcome::Wrong, "first"}, {Reply::Outcome::Wrong, "second"}});
  CHECK(damaged.check({}, kCube, CheckInputs::Random).reason == "first");
  CHECK(damaged.check({}, kCube, CheckInputs::Random).reason == "first");
}

TEST_CASE("a worker that is killed, or a binary that changes, is no fault of the kernel's") {
  const std::string hello = toLine(Reply{.text = encode(DeviceInfo{Target::named("plain")})});
  WorkerClient killed(
      {}, {newScript(fmt::format("printf '%s\\n' '{}'; read -r _; kill -9 $$", hello))});
  CHECK_THROWS_AS(timeOnce(killed), OutOfMemory);
  WorkerClient robbed = workerReplying({{Reply::Outcome::CacheChanged, "it is gone"}});
  CHECK_THROWS_WITH(timeOnce(robbed), "it is gone");
}

TEST_CASE("lack of memory is no fault of the kernel's") {
  WorkerClient worker = workerReplying({{Reply::Outcome::OutOfMemory, "full"}, {.number = 1001}});
  CHECK_THROWS_AS(timeOnce(worker), OutOfMemory);
  CHECK(timeOnce(worker).ok());
}

}  // namespace
}  // namespace gemmtune::test
