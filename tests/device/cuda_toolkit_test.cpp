// Which toolkit serves which GPU and driver, with stand-ins for all three.
#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "compile/kernel_cache.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr const char* kNoCudaStandIns = "this build found no CUDA headers";

std::filesystem::path cudaStandIns() { return enginePath().parent_path() / "stand-in/cuda/lib"; }

// A CUDA_HOME with an NVRTC of each of these versions, as its file names them.
std::filesystem::path newToolkit(const std::vector<std::string>& versions) {
  std::filesystem::path home = newFolder();
  create_directory(home / "lib64");
  for (const std::string& version : versions) {
    copy_file(cudaStandIns() / "libnvrtc.so.12", home / "lib64" / ("libnvrtc.so." + version));
  }
  return home;
}

struct CudaMachine {
  int capability, driver;
  std::vector<std::string> toolkits;
  int minor;

  Command environment() const {
    return {"LD_LIBRARY_PATH=" + cudaStandIns().string(),
            "CUDA_HOME=" + newToolkit(toolkits).string(),
            fmt::format("STAND_IN_GPU={}", capability), fmt::format("STAND_IN_DRIVER={}", driver),
            fmt::format("STAND_IN_NVRTC_MINOR={}", minor)};
  }

  // What `devices` gives as the GPU's "compiler" or "reason".
  std::string field(const char* name) const {
    const auto report =
        nlohmann::ordered_json::parse(runEngine({"devices", "--json"}, environment()).out);
    return report.at("devices").at(1).value(name, "");
  }
};

TEST_CASE("a toolkit or a driver that cannot serve a GPU is named, with the one that can") {
  if (!exists(cudaStandIns())) SKIP_BECAUSE(kNoCudaStandIns);
  const auto reason = [](const CudaMachine& machine) { return machine.field("reason"); };
  CHECK_THAT(reason({120, 12080, {"12"}, 0}),
             containing("NVRTC 12.0") && containing("sm_120 needs CUDA 12.8 or later") &&
                 containing("cuda-nvrtc-dev-12-9") && !containing("driver"));
  CHECK_THAT(reason({120, 13000, {"12"}, 5}), containing("cuda-nvrtc-dev-13-0"));
  CHECK_THAT(reason({90, 11080, {"12"}, 8}), containing("driver 525 or later"));
  CHECK_THAT(reason({70, 13000, {"13"}, 0}),
             containing("NVRTC 13.0") && containing("Install CUDA 12.9"));
  CHECK_THAT(reason({90, 12020, {"13"}, 0}),
             containing("needs a driver for CUDA 13, and this one is for CUDA 12.2") &&
                 containing("Install CUDA 12.9"));
}

TEST_CASE("the toolkit that suits the GPU and the driver is taken from among several") {
  if (!exists(cudaStandIns())) SKIP_BECAUSE(kNoCudaStandIns);
  const auto compiler = [](const CudaMachine& machine) { return machine.field("compiler"); };
  CHECK(compiler({80, 12020, {"11.2"}, 8}) != "NVRTC 11.8");
  CHECK(compiler({80, 12020, {"13", "12"}, 9}) == "NVRTC 12.9");
  CHECK(compiler({70, 13000, {"13", "12"}, 0}) == "NVRTC 12.0");
}

TEST_CASE("a driver that is too old for the toolkit stops a tuning before it compiles") {
  if (!exists(cudaStandIns())) SKIP_BECAUSE(kNoCudaStandIns);
  const TinyConfig config{.fork = "WorkGroup: [[8, 8, 1]], ThreadTile: [[2, 2]], DepthU: [8]"};
  const Outcome outcome = runEngine({"tune", config.file(), newFolder(), "--device", "cuda:0"},
                                    CudaMachine{80, 12020, {"13"}, 0}.environment());
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, containing("needs a driver for CUDA 13"));
}

TEST_CASE("a MIG instance is known by its own UUID") {
  if (!exists(cudaStandIns())) SKIP_BECAUSE(kNoCudaStandIns);
  Command worker = CudaMachine{90, 12020, {}, 0}.environment();
  worker.insert(worker.begin(), "env");
  worker.insert(worker.end(), {enginePath(), "worker", "cuda:0"});
  ChildProcess child(worker, ChildProcess::Errors::Inherit);
  std::string hello;
  child.readLine(hello, kHung);
  CHECK_THAT(hello, containing(std::string(32, '2')));
}

TEST_CASE("a patch of NVRTC, which keeps its version, has kernels of its own in the cache") {
  if (!exists(cudaStandIns())) SKIP_BECAUSE(kNoCudaStandIns);
  const std::filesystem::path home = newToolkit({"12"});
  const std::filesystem::path cache = newFolder();
  const auto engine =
      newScript(fmt::format(R"(case $* in
    *--version) STAND_IN_NVRTC_MINOR=9 exec "{0}" nvrtc --library "{1}" --version ;;
    *) for output; do :; done; wc -c < "{1}" > "$output" ;;
  esac)",
                            enginePath().string(), (home / "lib64/libnvrtc.so.12").string()));
  const auto compile = [&] {
    return KernelCache(findToolchain(Target::named("sm_80"), engine), cache).require("");
  };
  const CompiledKernel before = compile();
  CHECK(compile().binary == before.binary);
  std::ofstream(home / "lib64/libnvrtc.so.12", std::ios::app) << "patch";
  const CompiledKernel after = compile();
  CHECK(readBinary(after.binary) != readBinary(before.binary));
  CHECK(after.key == before.key);
}

TEST_CASE("NVIDIA's targets have their generation's features, with a row or without") {
  using enum NvidiaFeature;
  for (int capability = 50; capability < 140; ++capability) {
    CAPTURE(capability);
    const Target target = Target::named("sm_" + std::to_string(capability));
    for (const auto& [feature, first] : {std::pair{Mma, 75},
                                         {AmpereMma, 80},
                                         {CpAsync, 80},
                                         {ReservedShared, 80},
                                         {Fp8Mma, 89},
                                         {Clusters, 90},
                                         {Pdl, 90},
                                         {Tma, 90},
                                         {TmaByCall, 120}}) {
      CHECK(target.has(feature) == (capability >= first));
    }
    CHECK(target.has(Wgmma) == (capability == 90));
  }
  CHECK_FALSE(Target::named("gfx942").has(Mma));
}

}  // namespace
}  // namespace gemmtune::test
