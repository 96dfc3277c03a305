#include "optimize/optimizer.h"

#include "base/files.h"
#include "device/host.h"
#include "optimize/calls.h"
#include "optimize/core_waits.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

struct UnheardOptimizer : Observer {
  void working(const std::string& /*what*/, std::optional<double> /*secondsLeft*/) override {}
  void finished(const std::string& /*what*/) override {}
  void notice(const std::string& /*text*/) override {}
};

TEST_CASE("a call in TF32 math mode stays stock, whatever is allowed") {
  RecordedCall recorded = programCall(64, 64, 64).recorded;
  recorded.sample.call.multiply_a = recorded.sample.call.multiply_b = GEMMTUNE_TF32;
  describeHost().name.copy(recorded.sample.deviceName.data(),
                           recorded.sample.deviceName.size() - 1);
  const std::filesystem::path folder = newFolder();
  UnheardOptimizer observer;
  Optimizer optimizer({.library = {folder / "x.gtlib"},
                       .budgetSeconds = kHung.count(),
                       .permissions = GENERATE(Permissions{}, Permissions{.tf32x3 = true},
                                               Permissions{.batchInvariant = true}),
                       .worker = {.engine = enginePath(), .patience = kHung}},
                      {programCallOf(recorded).value()}, observer);
  CHECK(optimizer.sizesLeft() == 1);
  optimizer.run();
  CHECK(optimizer.sizesLeft() == 0);
  const CallOutcome outcome = optimizer.outcomes().at(0);
  CHECK_FALSE(outcome.served);
  CHECK(outcome.remark == "our TF32 is less exact than the vendor's");
  CHECK_FALSE(exists(folder / "x.gtlib"));
}

TEST_CASE("a busy CPU shows in how long threads wait for a core") {
  const std::filesystem::path threads = newFolder();
  const auto report = [&](const char* thread, const char* text) {
    create_directories(threads / thread);
    replaceFile(threads / thread / "schedstat", text);
  };
  report("1", "5 9000000000000000 3\n");
  const CoreWaits waits(threads);
  report("1", "9000000000000000 9000000000000000 4\n");
  CHECK_FALSE(waits.wereLong());
  report("2", "5 9000000000000000 1\n");
  CHECK(waits.wereLong());
  CHECK_FALSE(CoreWaits(threads / "absent").wereLong());
}

}  // namespace
}  // namespace gemmtune::test
