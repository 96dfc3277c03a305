#include "optimize/optimizer.h"

#include "device/host.h"
#include "optimize/calls.h"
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

}  // namespace
}  // namespace gemmtune::test
