// `gemmtune tune` and `gemmtune compare`, as a user runs them.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "support/catch.h"
#include "support/platform.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kCsv = "2_BenchmarkData/Cijk_Ailk_Bljk_SB_00.csv";

Command tuning(const fs::path& config, const fs::path& out, const Command& options = {}) {
  Command arguments{"tune", config, out, "--device", "cpu"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return arguments;
}

Outcome succeed(const Command& arguments) {
  Outcome outcome = runEngine(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome;
}

// The text of each logic file, in the order of their names.
std::vector<std::string> logicIn(const fs::path& out) {
  std::error_code none;
  const std::set<fs::path> files(fs::directory_iterator(out / "3_LibraryLogic", none), {});
  std::vector<std::string> texts(files.size());
  std::ranges::transform(files, texts.begin(), [](const auto& file) { return readFile(file); });
  return texts;
}

void requireComparison(const fs::path& out, const std::string& peer) {
  const Json report = Json::parse(succeed({"compare", out, "--no-peaks", "--json"}).out);
  CHECK_FALSE(report.at("device").get<std::string>().empty());
  CHECK_THAT(report.at("peer").get<std::string>(), containing(peer));
  REQUIRE(report.at("rows").size() == 2);
  CHECK(report["rows"][1].at("size").dump() == "[17,9,2,5]");
  double product = 1;
  for (const Json& row : report["rows"]) {
    product *= row.at("peer_us").get<double>() / row.at("us").get<double>();
  }
  CHECK(std::abs(report.at("ratio").get<double>() / std::sqrt(product) - 1) < 1e-9);
}

TEST_CASE("tune writes CSV, logic and a table, and measures again only when told to") {
  const fs::path config = TinyConfig().file();
  const fs::path out = newFolder() / "new folder";
  const Outcome first = succeed(tuning(config, out));
  CHECK_THAT(first.out, containing("GFLOP/s") && containing("\n17   9      2   5  "));
  CHECK_THAT(first.err, containing("\nsize 2 of 2, 17x9x5 (batch 2): "));
  CHECK(first.err.find_first_of("\r\033") == std::string::npos);
  const std::string csv = readFile(out / kCsv);
  CHECK_THAT(csv, containing("_PB0, ") && containing("\n1, 17, 9, 2, 5, "));
  const auto logic = logicIn(out);
  REQUIRE(logic.size() == 1);
  CHECK_THAT(logic.front(), containing("[32, 24, 1, 16") && containing("[17, 9, 2, 5"));

  fs::remove_all(out / "3_LibraryLogic");
  const Outcome again = succeed(tuning(config, out));
  CHECK_THAT(again.err, !containing("size 1") && !containing("size 2") && !containing("compil"));
  CHECK(again.out == first.out);
  CHECK(logicIn(out) == logic);
  CHECK(readFile(out / kCsv) == csv);

  CHECK_THAT(succeed(tuning(config, out, {"--fresh"})).err,
             containing("size 1 of 2") && containing("size 2 of 2") && !containing("compil"));

  const std::string all = runEngineOnTerminal(tuning(config, newFolder()));
  // On a busy machine, a notice of the winners' spread follows the progress.
  const std::string shown = all.substr(0, all.find("notice: "));
  CHECK_THAT(shown, containing("\rsize 1 of 2") && containing(" left\033[K") && !containing("\n"));
  CHECK(shown.ends_with("\r\033[K"));
}

TEST_CASE("under a budget, the time left is the work's where that ends sooner") {
  const TinyConfig config{.fork = "", .sizes = "Range: [[8, 8, 24], [8], [1], [8]]"};
  CHECK_THAT(succeed(tuning(config.file(), newFolder(), {"--budget", "100h"})).err,
             containing("size 1 of 3") && containing(" s left") && !containing(" h "));
}

TEST_CASE("a run that is interrupted or killed resumes where it was") {
  const auto sizesUpTo = [](int most) {
    return TinyConfig{.fork = "", .sizes = fmt::format("Range: [[1, 1, {}], [8], [1], [8]]", most)};
  };
  // Too long to end before the signal comes.
  const fs::path endless = sizesUpTo(5000).file();
  const fs::path out = newFolder();
  const Signalled stopped = signalEngine(tuning(endless, out), "size 2 of", SIGINT);
  CHECK(stopped.ending == "Interrupt");
  CHECK_THAT(stopped.log, containing("to resume, run the same command again\n"));

  const Signalled killed = signalEngine(tuning(endless, out), " us", SIGKILL);
  CHECK(killed.ending == "Killed");
  CHECK_THAT(killed.log, !containing("size 1 of") && !containing("size 2 of"));
  CHECK(logicIn(out).empty());

  // Between them the two runs finished three sizes at least.
  CHECK_THAT(succeed(tuning(sizesUpTo(3).file(), out)).err, !containing("size "));
  CHECK(logicIn(out).size() == 1);
}

TEST_CASE("SyncsPerBenchmark: 0 checks every candidate and writes no logic") {
  const fs::path out = newFolder();
  const Outcome outcome =
      succeed(tuning(TinyConfig{.globals = "SyncsPerBenchmark: 0"}.file(), out, {"--json"}));
  CHECK(Json::parse(outcome.out).at("problems").at(0).at("rows").at(0).dump() ==
        R"({"size":[32,24,1,16],"checked":2})");
  CHECK(logicIn(out).empty());
  const Outcome comparing = runEngine({"compare", out, "--no-peaks"});
  CHECK(comparing.status == 2);
  CHECK_THAT(comparing.err, containing("no winners to compare") && containing("only check"));
}

TEST_CASE("sizes that cannot be measured are skipped with the cause, and the others are tuned") {
  const TinyConfig tiny{
      .fork = "",
      .sizes =
          "Exact: [10000000, 10000000, 1, 1], Exact: [2147483648, 2147483648, 1, 1],"
          "Exact: [0, 1099511627776, 1099511627776, 0],"
          "Exact: {sizes: [4, 4, 2, 4], stridesD: [1, 4, 15]},"
          "Exact: {sizes: [5, 4, 2, 4], stridesD: [1, 10, 5]}"};
  const fs::path out = newFolder();
  const Outcome outcome = runEngine(tuning(tiny.file(), out));
  CHECK(outcome.status == 1);
  // Four bytes for each element of A, B, C and D.
  CHECK_THAT(outcome.err, containing("10000000x1 is skipped: its operands need 800000080000000 "));
  CHECK_THAT(outcome.err, containing("need 36893488164598972416 bytes"));
  CHECK_THAT(outcome.err, containing("4x4x4 (batch 2) is skipped: its strides make elements of D"));
  CHECK_THAT(outcome.err, containing("multiply to more than 2^56"));
  CHECK_THAT(outcome.err, containing("4 size(s) were skipped"));
  CHECK_THAT(logicIn(out).at(0), containing("[5, 4, 2, 4") && !containing("[4, 4, 2, 4"));
}

TEST_CASE("when every candidate is rejected the reasons are counted and the run fails") {
  const TinyConfig tiny{.fork = "RegisterTile: [[32, 32], [31, 32]], DepthU: [8, 16, 32]"};
  const fs::path out = newFolder();
  const Outcome outcome = runEngine(tuning(tiny.file(), out));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, containing("every permutation is rejected") &&
                              containing("6: RegisterTile needs more") &&
                              containing("no effect on this device: DepthU"));
  CHECK(logicIn(out).empty());
}

TEST_CASE("the general kernel takes strides that no family does") {
  const TinyConfig tiny{.fork = "", .sizes = "Exact: {sizes: [4, 4, 1, 4], stridesA: [2]}"};
  CHECK_THAT(succeed(tuning(tiny.file(), newFolder())).out, containing("General"));
}

TEST_CASE("problems with one name, and sizes that differ in a leading dimension, are all kept") {
  const TinyConfig first{.fork = "",
                         .sizes = "Exact: [8, 8, 1, 8], Exact: [8, 8, 1, 8, 8, 8, 40, 8]"};
  const TinyConfig twin{.fork = "", .sizes = "Exact: [9, 9, 1, 9]"};
  const fs::path out = newFolder();
  succeed(tuning(newFile("two.yaml", first.text() + twin.problem()), out));
  REQUIRE(logicIn(out).size() == 1);
  CHECK_THAT(logicIn(out).front(), containing("[8, 8, 1, 8, 8, 8, 8, 8]") &&
                                       containing("[8, 8, 1, 8, 8, 8, 40, 8]") &&
                                       containing("[9, 9, 1, 9"));
  CHECK_THAT(readFile(out / kCsv), containing("\n1, 8, 8, 1, 8, 8, 8, 40, 8"));
  CHECK_THAT(readFile(out / "2_BenchmarkData/Cijk_Ailk_Bljk_SB_01.csv"), containing("\n0, 9, 9"));
}

TEST_CASE("files that a run did not write are named, and kept") {
  const fs::path config = TinyConfig{.fork = ""}.file();
  const fs::path out = newFolder() / "";
  CHECK_THAT(succeed(tuning(config, out)).err, !containing("not from this run"));
  replaceFile(out / "3_LibraryLogic/mine.yaml", "mine");
  const Outcome renamed =
      succeed(tuning(config, out, {"--global-parameters", "CSVExportWinner=1"}));
  CHECK_THAT(renamed.err, containing("out of date: 3_LibraryLogic/mine.yaml, 2_Bench") &&
                              containing(kCsv) && !containing("CSVWinner"));
  CHECK(logicIn(out).size() == 2);
  CHECK(exists(out / kCsv));
}

TEST_CASE("a missing compiler is named, and --fresh then discards nothing") {
  const fs::path config = TinyConfig{.fork = ""}.file();
  const fs::path out = newFolder();
  succeed(tuning(config, out));
  const Outcome outcome =
      runEngine(tuning(config, out, {"--fresh"}), {"GEMMTUNE_CXX=" + (out / "no++").string()});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, containing("need a C++ compiler") && containing("no++: No such file"));
  CHECK_THAT(succeed(tuning(config, out)).err, !containing("size "));
}

TEST_CASE("compare gives the ratio to OpenBLAS") {
  if (dlopen("libopenblas.so.0", RTLD_LAZY) == nullptr) SKIP_BECAUSE("OpenBLAS is not installed");
  const fs::path out = newFolder();
  succeed(tuning(TinyConfig{.fork = ""}.file(), out));
  requireComparison(out, "OpenBLAS");

  const Outcome outcome = runEngine({"compare", out, "--no-peaks", "--peer", out / "absent.so"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, containing("absent.so"));
}

TEST_CASE("compare runs in place on the CPU, so CBLAS never has to copy C") {
  if (dlopen("libopenblas.so.0", RTLD_LAZY) == nullptr) SKIP_BECAUSE("OpenBLAS is not installed");
  // The peer would refuse this C, were it apart from D.
  const TinyConfig tiny{.fork = "", .sizes = "Exact: {sizes: [9, 7, 2, 5], stridesC: [2]}"};
  const fs::path out = newFolder();
  succeed(tuning(tiny.file(), out));
  CHECK(Json::parse(succeed({"compare", out, "--no-peaks", "--json"}).out).at("rows").size() == 1);
}

TEST_CASE("tune and compare run on CUDA", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  const fs::path out = newFolder();
  const Command command{"tune", TinyConfig{.fork = "DepthU: [8], GlobalSplitU: [1, 2]"}.file(),
                        out};
  CHECK_THAT(succeed(command).out, containing("cuda:0") && !containing("General"));
  const auto logic = logicIn(out);
  CHECK_THAT(logic.at(0), containing("sm_"));
  CHECK_THAT(succeed(command).err, !containing("size "));
  CHECK(logicIn(out) == logic);
  requireComparison(out, "cuBLASLt");
}

TEST_CASE("compare gives cuBLASLt its own epilogues and scales", "[gpu]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  const std::string biased =
      "DataType: h, DestDataType: h, UseBias: 1, BiasDataTypeList: [h], Activation: True, "
      "ActivationType: all";
  const auto [type, activation] = GENERATE_COPY(table<std::string, std::string>({
      {biased, "none"},
      {biased, "relu"},
      {biased, "gelu"},
      {"DataType: F8, MacDataTypeA: F8, DestDataType: b, UseScaleAB: Scalar", "none"},
  }));
  const std::string config = fmt::format(
      "LibraryLogic:\nBenchmarkProblems:\n"
      "- - {{OperationType: GEMM, ComputeDataType: s, HighPrecisionAccumulate: True, "
      "TransposeA: True, TransposeB: False, Batched: True, {}}}\n"
      "  - ForkParameters: [WarpGroupTile: [[64, 64]]]\n"
      "    BenchmarkFinalParameters:\n"
      "    - ProblemSizes: [Exact: [256, 128, 1, 512]]\n"
      "    - ActivationArgs: [[Enum: {}]]\n",
      type, activation);
  INFO(config);
  const fs::path out = newFolder();
  succeed({"tune", newFile("epilogue.yaml", config), out});
  // A row is there only if cuBLASLt's result passed the checks.
  CHECK(Json::parse(succeed({"compare", out, "--no-peaks", "--json"}).out).at("rows").size() == 1);
}

}  // namespace
}  // namespace gemmtune::test
