// The HIP back end and the compile command, as far as they go without a GPU.
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "compile/resources.h"
#include "compile/toolchain.h"
#include "device/device.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;
using Report = nlohmann::ordered_json;

constexpr const char* kNoHip = "this build found no HIP headers";

fs::path standIn(int release) {
  return enginePath().parent_path() / "stand-in" / fmt::format("rocm{}", release);
}

Report reportOf(Command arguments, const Command& environment = {}) {
  arguments.emplace_back("--json");
  const Outcome outcome = runEngine(arguments, environment);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Report::parse(outcome.out);
}

std::optional<std::string> whyNoCompiler(const std::string& architecture) {
  try {
    findToolchain(Target::named(architecture), enginePath());
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

const TinyConfig kTiled{.type = "TransposeA: True, TransposeB: False",
                        .fork = "WorkGroup: [[8, 8, 1]], ThreadTile: [[2, 2]], DepthU: [8]",
                        .sizes = "Exact: [17, 9, 2, 21]"};

TEST_CASE("the real HIP runtime says plainly that there is no AMD GPU") {
  if (!exists(standIn(5))) SKIP_BECAUSE(kNoHip);
  if (hardwareIsPresent(Backend::Hip)) SKIP_BECAUSE("there is an AMD GPU");
  const std::string plainly = "hip:0 cannot be used: no AMD GPU was found";
  const Outcome devices = runEngine({"devices"});
  CHECK(devices.status == 0);
  CHECK_THAT(devices.out, containing(plainly));
  const Outcome tune = runEngine({"tune", kTiled.file(), newFolder(), "--device", "hip:0"});
  CHECK(tune.status == 1);
  CHECK_THAT(tune.err, containing(plainly));
}

TEST_CASE("a stand-in HIP runtime is found, tuned on and compared with its library") {
  const int release = GENERATE(5, 7);
  if (!exists(standIn(release))) SKIP_BECAUSE(kNoHip);
  const Command rocm{"ROCM_PATH=" + standIn(release).string()};
  const Report gpu = reportOf({"devices"}, rocm).at("devices").back();
  CHECK(gpu.dump() == Report{{"device", "hip:0"},
                             {"usable", true},
                             {"name", "Stand-in"},
                             {"architecture", "gfx90a"},
                             {"units", 2},
                             {"memory_bytes", 1 << 30},
                             {"driver", fmt::format("HIP {}.2", release)},
                             {"compiler", fmt::format("hiprtc {}", release)}}
                          .dump());

  // Each launch takes 4 ms there, whatever it does.
  const fs::path out = newFolder();
  TinyConfig config = kTiled;
  config.sizes += ", Exact: [32768, 32768, 1, 1], Exact: [9, 1, 1, 9]";
  const Outcome tuned =
      runEngine({"tune", config.file(), out, "--device", "hip:0", "--json"}, rocm);
  INFO(tuned.err);
  CHECK_THAT(tuned.err, containing("gemmtune: 1 size(s) were skipped"));
  const Report problem = Report::parse(tuned.out).at("problems").at(0);
  CHECK(problem.at("failures").get<int>() == 0);
  CHECK(problem.at("rows").at(0).at("us").get<double>() == 4000);
  CHECK_THAT(problem.at("rows").at(1).at("skipped").get<std::string>(), containing("memory"));
  CHECK_THAT(readFile(problem.at("logic").get<std::string>()), containing("\n- gfx90a\n"));

  const Report rows = reportOf({"compare", out}, rocm).at("rows");
  CHECK(rows.at(1).at("peer").get<std::string>() == "rocBLAS 2.44.0");
  const Report& row = rows.at(0);
  CHECK(row.at("peer").get<std::string>() == (release == 5 ? "rocBLAS 2.44.0" : "hipBLASLt 1.2.3"));
  CHECK(row.at("peer_us").get<double>() == 4000);
  CHECK(row.at("peer_first_us").get<double>() == (release == 5 ? 4000 : 8000));
}

TEST_CASE("clang compiles for a target that ends hiprtc, as the installed ROCm would") {
  const auto [release, abiVersion] = GENERATE(std::pair{5, 2}, std::pair{7, 3});
  if (!exists(standIn(release))) SKIP_BECAUSE(kNoHip);
  if (runCommand({"env", "ld.lld-19", "--version"}, kHung).failure) SKIP_BECAUSE("no lld-19");
  const Report report = reportOf(
      {"compile", kTiled.file(), "--arch", "gfx942:xnack-", "-o", newFolder(), "--sample", "1"},
      {"ROCM_PATH=" + standIn(release).string()});
  CHECK(report.at("architecture") == "gfx942");
  for (const auto& kernel : report.at("kernels")) CHECK(kernel.at("family") == "tiled");
  CHECK_THAT(report.at("compiler").get<std::string>(), containing("clang"));
  // In the ELF header, 2 is version 4 of the code object.
  CHECK(readFile(report.at("kernels").at(0).at("binary").get<std::string>()).at(8) == abiVersion);
}

// It works, but fails on every GEMM kernel.
std::string fussyClang() {
  return "GEMMTUNE_HIP_CLANG=" + newScript(R"([ "$1" = --version ] && exit; shift $(($# - 3))
    grep -q 'KERNEL(gemmtune_kernel' "$1" && echo 'k: error: too hard' && exit 1; : > "$3")")
                                     .string();
}

TEST_CASE("compile names what is missing or wrong") {
  const auto compile = [](const std::string& architecture, const Command& environment) {
    return runEngine({"compile", kTiled.file(), "--arch", architecture, "-o", newFolder()},
                     environment);
  };
  CHECK(compile("avx2", {}).status == 2);
  const Outcome absent = compile("gfx942", {"GEMMTUNE_HIP_CLANG=/absent/clang++"});
  CHECK(absent.status == 1);
  CHECK_THAT(absent.err, containing("no compiler for gfx942") && containing("/absent/clang++"));

  const Outcome failed = compile("gfx942", {fussyClang()});
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, containing(".hip: error: too hard") && containing("did not compile"));
}

TEST_CASE("compile writes each kernel's source and binary, and lists what it uses") {
  const std::string architecture = GENERATE("gfx906", "sm_90");
  if (const auto reason = whyNoCompiler(architecture)) SKIP_BECAUSE(*reason);
  const bool amd = architecture == "gfx906";
  const Command command{"compile", kTiled.file(), "--arch", architecture, "-o", newFolder()};
  const Report kernels = reportOf(command).at("kernels");
  REQUIRE(kernels.size() == 2);
  const Report& tiled = kernels.front();
  CHECK(tiled.at("family").get<std::string>() == "tiled");
  const fs::path binary = tiled.at("binary").get<std::string>();
  CHECK(binary.extension() == (amd ? ".hsaco" : ".cubin"));
  CHECK_THAT(readFile(tiled.at("source").get<std::string>()), !containing("#include"));
  const int registers = tiled.at("registers");
  CHECK((registers > 8 && registers < 200));
  CHECK(tiled.at("lds_bytes").get<int>() >= 2 * 16 * 8 * 4);
  CHECK(tiled.at("scratch_bytes").get<int>() == 0);
  CHECK_THAT(runEngine(command).out, containing(binary.stem()) && containing("blocks/CU"));
  CHECK_THROWS_WITH(resourcesOf(readFile(binary), "other"), containing("a kernel other"));
  CHECK_THROWS_WITH(resourcesOf(readFile(binary).substr(0, 200), ""), containing("cut short"));
}

TEST_CASE("a seed chooses the sample that compile takes") {
  TinyConfig config = kTiled;
  config.fork = "WorkGroup: [[8, 8, 1], [16, 8, 1]], ThreadTile: [[2, 2], [4, 4]], DepthU: [4, 8]";
  const auto sample = [&](const std::string& seed) {
    const fs::path out = newFolder();
    runEngine({"compile", config.file(), "--arch=gfx906", "-o", out, "--sample=3", "--seed", seed},
              {fussyClang()});
    std::set<fs::path> names;
    for (const auto& file : fs::directory_iterator(out)) names.insert(file.path().filename());
    return names;
  };
  const auto first = sample("1");
  CHECK(first.size() == 3);
  CHECK(sample("1") == first);
  CHECK((sample("2") != first || sample("3") != first));
}

TEST_CASE("occupancy is bounded by registers, shared memory and waves") {
  const auto groups = [](const char* architecture, int registers, int sharedKiB) {
    const Target target = Target::named(architecture);
    return residentBlocks({.registers = registers, .waveSize = target.waveSize}, 256,
                          sharedKiB << 10, target);
  };
  CHECK(groups("gfx906", 24, 0) == 10);
  CHECK(groups("gfx906", 85, 0) == 2);
  CHECK(groups("gfx942", 168, 0) == 3);
  CHECK(groups("gfx942", 169, 0) == 2);
  CHECK(groups("gfx942", 24, 33) == 1);
  CHECK(groups("gfx1100", 192, 0) == 4);
  CHECK(groups("sm_90", 32, 0) == 8);
  CHECK(groups("sm_90", 129, 0) == 1);
  CHECK(groups("sm_90", 32, 76) == 2);
}

}  // namespace
}  // namespace gemmtune::test
