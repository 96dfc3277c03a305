// `gemmtune library`, as a user runs it.
#include "api/libraries.h"
#include "base/files.h"
#include "base/hash.h"
#include "measure/worker_client.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "tune/kept/kept_kernels.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

// An OUT folder as a tune leaves it, with one solution at one size.
struct TunedFolder {
  explicit TunedFolder(int64_t packB = 1, double gflops = 2) {
    const Sample sample =
        sampleOf(blockedFamily(), {{"PackB", packB}}, {}, hostPlatform().target());
    implementation = implementationOf(sample.recipe, hostPlatform().compile({sample}));
    const DeviceInfo& device = hostPlatform().device().info();
    logic = {.scheduleName = "host",
             .architecture = device.target.architecture,
             .deviceName = device.name,
             .problem = {.operation = "Cijk_Ailk_Bljk_SB"},
             .solutions = {{{sample.solution.family,
                             sample.solution.parameters,
                             {},
                             fmt::format("PackB{}", packB),
                             {{64, 64, 1, 64, 9}}},
                            keepKernels(implementation, out)}},
             .rows = {{denseShape({}, 20, 10, 1, 30), 0, gflops}}};
    save();
  }

  void save() const { replaceFile(file, logicText(logic)); }

  // The one problem of what the command writes.
  PackedProblem packed(Command more = {}, const Command& environment = {}) {
    more.insert(more.begin(), {"library", out, "-o", library});
    outcome = runEngine(more, environment);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return LibraryFile(library).whole().problems.at(0);
  }

  fs::path out = newFolder();
  fs::path file = out / "3_LibraryLogic" / "host.yaml";
  fs::path library = out / "host.gtlib";
  Implementation implementation;
  Logic logic;
  Outcome outcome;
};

void expectFailure(const Command& arguments, int status, const std::string& words) {
  const Outcome outcome = runEngine(arguments);
  CHECK_THAT(outcome.err, containing(words));
  CHECK(outcome.status == status);
}

TEST_CASE("a library holds the binaries that were measured, the timings and a general kernel") {
  TunedFolder tuned;
  // Bytes that no compiler would give again.
  const std::string marked = readFile(tuned.implementation.binaries[0]) + "measured";
  Implementation implementation = tuned.implementation;
  implementation.binaries[0] = newFile(hashOf(marked), marked);
  tuned.logic.solutions[0].fingerprint = keepKernels(implementation, tuned.out);
  CHECK(tuned.logic.solutions[0].fingerprint == fingerprintOf(implementation));
  tuned.save();

  const PackedProblem problem = tuned.packed();
  REQUIRE(problem.solutions.size() == 2);
  CHECK((problem.solutions[0].verified && problem.solutions[0].binaries[0] == marked));
  CHECK(problem.solutions[0].timings == tuned.logic.solutions[0].timings);
  CHECK((problem.solutions[1].verified && problem.solutions[1].general));
  CHECK(tuned.outcome.err.find("unverified") == std::string::npos);
  const ApiGemm gemm(openLibrary(tuned.library), {});
  const gemmtune_choice choice = gemm.choose({tuned.logic.rows[0].shape});
  CHECK(choice.solution == std::string("PackB1"));
  CHECK(std::abs(choice.microseconds - 6) < 1e-3);

  const std::string first = readFile(tuned.library);
  tuned.packed();
  CHECK(readFile(tuned.library) == first);

  const fs::path elsewhere = newFolder();
  CHECK(copyKeptKernels(tuned.logic, newFolder(), elsewhere) == 1);
  CHECK(copyKeptKernels(tuned.logic, tuned.out, elsewhere) == 0);
  CHECK(findKeptKernels(fingerprintOf(implementation), elsewhere)->binaries[0] == marked);

  // Damaged, it is compiled anew, and is then checked anew.
  replaceFile(tuned.out / kKeptKernelsFolder / (fingerprintOf(implementation) + ".kernels"),
              "damaged");
  const PackedSolution rebuilt = tuned.packed().solutions[0];
  CHECK((rebuilt.verified && rebuilt.binaries[0] != marked));
}

TEST_CASE("merged logic keeps the binaries that were measured") {
  const TunedFolder slower(0, 1);
  TunedFolder faster;
  const std::string marked = readFile(faster.implementation.binaries[0]) + "measured";
  faster.implementation.binaries[0] = newFile(hashOf(marked), marked);
  faster.logic.solutions[0].fingerprint = keepKernels(faster.implementation, faster.out);
  faster.save();
  for (const fs::path& merged : {newFolder(), newFolder() / "both.yaml", slower.out}) {
    REQUIRE(runEngine({"logic", "merge", slower.out, faster.out, merged}).status == 0);
    REQUIRE(runEngine({"library", merged, "-o", faster.library}).status == 0);
    const PackedProblem problem = LibraryFile(faster.library).whole().problems.at(0);
    const PackedSolution& winner = problem.solutions.at(problem.entries.at(0).solution);
    CHECK((winner.verified && winner.binaries[0] == marked));
  }
}

TEST_CASE("what is compiled anew is checked while packing, and is unverified if it fails") {
  TunedFolder tuned;
  // The kept kernel is no longer this solution's.
  tuned.logic.solutions[0].parameters["PackB"] = 0;
  tuned.save();
  const PackedSolution solution = tuned.packed().solutions[0];
  CHECK((solution.verified && !solution.recipe.cpu().packedB));

  // It gives that kernel an empty body.
  const auto compiler = newScript(
      R"(for word; do case $word in *.cpp) grep -q 'kPackB = false' "$word" &&
           echo 'extern "C" __attribute__((visibility("default"))) void gemmtune_kernel() {}' > "$word"
         esac; done; exec c++ "$@" -O0)");
  const Outcome broken =
      runEngine({"library", tuned.out, "-o", tuned.library},
                {"GEMMTUNE_CXX=" + compiler.string(), "GEMMTUNE_CACHE=" + newFolder().string()});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.err, containing("1 solution(s) failed, and stay unverified"));
  CHECK_FALSE(LibraryFile(tuned.library).problem(0).solutions[0].verified);
}

TEST_CASE("kept binaries that no stored verdict names are checked while packing") {
  TunedFolder tuned;
  // Release 0.1 kept whatever its cache held when it resumed.
  Sample idle = sampleOf(blockedFamily(), {}, {}, hostPlatform().target());
  for (Pass& pass : idle.recipe.passes) {
    pass.kernel = R"(extern "C" __attribute__((visibility("default"))) void gemmtune_kernel() {})";
  }
  tuned.implementation.binaries =
      implementationOf(idle.recipe, hostPlatform().compile({idle})).binaries;
  tuned.logic.solutions[0].fingerprint = keepKernels(tuned.implementation, tuned.out);
  tuned.save();
  expectFailure({"library", tuned.out, "-o", tuned.library}, 1, "1 solution(s) failed");
  CHECK_FALSE(LibraryFile(tuned.library).problem(0).solutions[0].verified);
}

TEST_CASE("--verify makes an unverified kernel usable") {
  TunedFolder tuned;
  tuned.packed();
  PackedLibrary library = LibraryFile(tuned.library).whole();
  library.problems[0].solutions[0].verified = false;
  const auto file = fileOf(library);
  CHECK_THAT(runEngine({"library", file}).err, containing("1 solution(s) are unverified"));
  const Outcome verified = runEngine({"library", "--verify", file, "--json"});
  CHECK(verified.status == 0);
  CHECK_THAT(verified.out, containing(R"({"name":"PackB1","verified":true})"));
  CHECK(LibraryFile(file).problem(0).solutions[0].verified);
}

TEST_CASE("--verify finds a wrong kernel, and programs then leave it alone") {
  const Platform& platform = hostPlatform();
  Sample right = sampleOf(blockedFamily(), {}, {}, platform.target());
  right.cases = {{.shape = denseShape({}, 20, 10, 1, 30)}};
  PackedLibrary library = libraryOf(platform, {right});
  // It never writes D.
  Sample idle = right;
  for (Pass& pass : idle.recipe.passes) {
    pass.kernel = R"(extern "C" __attribute__((visibility("default"))) void gemmtune_kernel() {})";
  }
  library.problems[0].solutions[0].binaries =
      binariesOf(implementationOf(idle.recipe, platform.compile({idle})));
  const auto file = fileOf(library);
  expectFailure({"library", "--verify", file}, 1, "s0: at ");
  const ApiGemm gemm(openLibrary(file), {});
  CHECK(gemm.choose({right.cases[0].shape}).solution == std::string("general"));
}

TEST_CASE("logic files of one type are joined, and the faster entry stays") {
  TunedFolder slow(1, 2);
  const TunedFolder fast(0, 3);
  const PackedProblem problem = slow.packed({fast.out});
  CHECK(problem.solutions.size() == 3);
  REQUIRE(problem.entries.size() == 1);
  CHECK(problem.solutions[problem.entries[0].solution].name == "PackB0");
}

TEST_CASE("times of different methods are not compared when logic files are joined") {
  TunedFolder first(1, 2);
  TunedFolder second(0, 3);
  first.logic.solutions[0].method = "method 1, beta 2";
  second.logic.solutions[0].method = "method 1, beta 0";
  second.logic.rows.push_back({denseShape({}, 8, 8, 1, 8), 0, 3});
  first.save();
  second.save();
  const PackedProblem problem = first.packed({second.out});
  CHECK_THAT(first.outcome.err, containing("2 row(s) were not timed as"));
  REQUIRE(problem.entries.size() == 2);
  CHECK(problem.solutions[problem.entries[0].solution].name == "PackB1");
  CHECK(problem.entries[1].microseconds == 0);
  CHECK(problem.solutions[problem.entries[1].solution].timings.empty());
}

TEST_CASE("for another target, no speed is kept") {
  TunedFolder tuned;
  tuned.logic.architecture = "avx2";
  tuned.save();
  const PackedProblem problem = tuned.packed({"--arch", "plain"});
  CHECK(LibraryFile(tuned.library).architecture() == "plain");
  CHECK(problem.solutions[0].timings.empty());
  CHECK(problem.entries.at(0).microseconds == 0);
  expectFailure({"library", tuned.out, "-o", tuned.library, "--arch", "sm_50", "--verify"}, 1,
                "kernels for sm_50 cannot be verified here");
}

TEST_CASE("the library command refuses bad input, and loses nothing") {
  const TunedFolder tuned;
  TunedFolder other;
  const std::string logic = readFile(tuned.file);
  expectFailure({"library", tuned.out}, 2, "-o FILE is needed");
  expectFailure({"library", tuned.out, "-o", tuned.file}, 2,
                "is an input, and the output would replace it");
  expectFailure({"library", tuned.out, "-o", tuned.out}, 2, "is a folder");
  expectFailure({"library", newFile("a.gtlib", "text"), "--verify"}, 2, "is not a library file");
  expectFailure({"library", tuned.out, "-o", tuned.library, "--arch", "z80"}, 2, "z80");
  other.logic.deviceName = "Another CPU";
  other.save();
  expectFailure({"library", tuned.out, other.out, "-o", tuned.library}, 2, "Another CPU");
  other.logic.architecture = "sm_80";
  other.save();
  expectFailure({"library", tuned.out, other.out, "-o", tuned.library}, 2, "for sm_80");
  CHECK(readFile(tuned.file) == logic);
  CHECK_FALSE(exists(tuned.library));
}

}  // namespace
}  // namespace gemmtune::test
