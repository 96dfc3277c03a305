// Which copy of ROCm is used, with the stand-ins for two releases.
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr const char* kNoRocm = "this build found no HIP headers";

std::filesystem::path rocmStandIn(const char* name) {
  return enginePath().parent_path() / "stand-in" / name;
}

nlohmann::ordered_json amdGpuWith(const Command& environment) {
  const Outcome outcome = runEngine({"devices", "--json"}, environment);
  return nlohmann::ordered_json::parse(outcome.out).at("devices").back();
}

TEST_CASE("the process's own HIP runtime is used, and the libraries beside it") {
  if (!exists(rocmStandIn("rocm7"))) SKIP_BECAUSE(kNoRocm);
  // As in a wheel, the names have no version.
  const std::filesystem::path wheel = newFolder();
  copy_file(rocmStandIn("rocm7/lib/libamdhip64.so.7"), wheel / "own.so.6");
  create_symlink("own.so.6", wheel / "libamdhip64.so");
  create_symlink("own.so.6", wheel / "libhiprtc.so");
  const nlohmann::ordered_json gpu =
      amdGpuWith({"LD_PRELOAD=" + (wheel / "libamdhip64.so").string(),
                  "ROCM_PATH=" + rocmStandIn("rocm7").string()});
  CHECK(gpu.value("driver", "") == "HIP 6.2");
  CHECK(gpu.value("compiler", "") == "hiprtc 6");
}

TEST_CASE("ROCm is found in the newest of its core folders") {
  if (!exists(rocmStandIn("rocm7"))) SKIP_BECAUSE(kNoRocm);
  const std::filesystem::path root = newFolder();
  create_directory_symlink(rocmStandIn("rocm5"), root / "core-7.14");
  create_directory_symlink(rocmStandIn("rocm7"), root / "core-10.0");
  CHECK(amdGpuWith({"ROCM_PATH=" + root.string()}).value("driver", "") == "HIP 7.2");
}

TEST_CASE("RDNA's compute units are counted singly, though the runtime gives pairs") {
  if (!exists(rocmStandIn("rocm7"))) SKIP_BECAUSE(kNoRocm);
  const auto description = [](const std::string& architecture, const std::string& mode) {
    ChildProcess worker({"env", "ROCM_PATH=" + rocmStandIn("rocm7").string(),
                         "STAND_IN_ARCHITECTURE=" + architecture, "GPU_ENABLE_WGP_MODE=" + mode,
                         enginePath(), "worker", "hip:0"},
                        ChildProcess::Errors::Inherit);
    std::string hello;
    worker.readLine(hello, kHung);
    return hello;
  };
  CHECK_THAT(description("gfx1100", "1"), containing(R"(units\":4)"));
  CHECK_THAT(description("gfx1100", "0"), containing(R"(units\":2)"));
  CHECK_THAT(description("gfx942", "1"), containing(R"(units\":2)"));
}

}  // namespace
}  // namespace gemmtune::test
