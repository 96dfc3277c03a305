#include "runtime/shim/recording.h"

#include <thread>

#include "base/files.h"
#include "optimize/calls.h"
#include "optimize/saved_calls.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {

TEST_CASE("a recording counts every call of every thread, also once it is full", "[slow]") {
  const auto file = newFolder() / "calls";
  Recording::create(file);
  const Vendor vendor{"sgemm_", "/a/libblas.so", 7};
  const uint64_t sizes = GENERATE(1000, 70000);
  const auto record = [&] {
    Recording own(file);
    for (uint64_t size = 1; size <= sizes; ++size) {
      if (CallSample* const sample = own.count(size * 0x9E3779B97F4A7C15, 1000)) {
        own.publish(*sample, vendor);
      }
    }
  };
  {
    const std::array threads{std::jthread(record), std::jthread(record), std::jthread(record)};
  }
  const Recorded recorded = Recording(file).read();
  uint64_t counted = 0;
  for (const RecordedCall& call : recorded.calls) counted += call.count;
  CHECK(counted + recorded.lost == 3 * sizes);
  CHECK(recorded.calls.size() == std::min<uint64_t>(sizes, 32768));
  CHECK(recorded.calls.front().microseconds == 3);
  CHECK(recorded.calls.back().vendor.object == vendor.object);
}

TEST_CASE("saved calls come back whole, or not at all") {
  const auto file = newFolder() / "calls";
  ProgramCall call = programCall(3, 4, 5);
  call.recorded.vendor.object = "/caf\xe9/libblas.so";
  saveCalls(file, {"model.py", {{call.recorded}, 2}});
  const auto [program, loaded] = loadCalls(file);
  CHECK(program == "model.py");
  CHECK(loaded.lost == 2);
  CHECK(loaded.calls.at(0).vendor.object == call.recorded.vendor.object);
  CHECK(programCallOf(loaded.calls.at(0)).value().subject.shape == call.subject.shape);
  replaceFile(file, readFile(file).substr(0, 100));
  CHECK_THROWS_WITH(loadCalls(file), containing("damaged"));
}

}  // namespace gemmtune::test
