#include "measure/operands.h"

#include <cstring>

#include "compile/kernel_cache.h"
#include "measure/worker_client.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

TEST_CASE("every copy of a rotated operand has the content that a single one has") {
  WorkerClient worker({}, {.engine = enginePath()});
  const auto device = openDevice({});
  Probes probes(*device, readBinary(worker.cache().require(probeSource(Backend::Cpu)).binary));
  const Case subject{{}, denseShape({}, 9, 7, 1, 5)};
  gemmtune::Operands single(*device, probes);
  single.load(subject, {});
  for (const int64_t copies : {3, 40}) {
    gemmtune::Operands rotated(*device, probes);
    rotated.load(subject, {0, copies});
    REQUIRE(rotated.copies() == copies);
    for (int64_t turn = 0; turn < copies; ++turn) {
      CHECK(std::memcmp(rotated.call(turn).a, single.call(0).a, sizeof(float) * 9 * 5) == 0);
      CHECK(std::memcmp(rotated.call(turn).b, single.call(0).b, sizeof(float) * 5 * 7) == 0);
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
