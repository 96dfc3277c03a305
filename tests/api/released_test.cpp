// The libraries that release 0.1 packed, and a program that was built against it.
#include "support/released.h"

#include "api/libraries.h"
#include "base/files.h"
#include "kernels/hard_samples.h"
#include "support/catch.h"

#include "support/program.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

constexpr const char* kNoAvx2 = "the CPU cannot run avx2";

// Each tuned size with its own solution, and another size with whichever serves it.
void requireRightProducts(const Platform& platform, const std::filesystem::path& file,
                          size_t sizes) {
  const PackedLibrary packed = LibraryFile(file).whole();
  const LibraryHandle library = openLibrary(file);
  size_t entries = 0;
  for (const PackedProblem& problem : packed.problems) {
    const ApiGemm gemm(library, problem.type);
    Inputs inputs{.alpha = 2, .beta = -1};
    if (problem.type.epilogue.activation) inputs.activation = Activation::Relu;
    for (const TunedSize& entry : problem.entries) {
      const Shape& shape = entry.shape;
      Case subject = denseCase(problem.type, shape.m, shape.n, shape.batch, shape.k, inputs);
      subject.shape = shape;
      INFO(textOf(problem.type) << ", " << textOf(subject));
      const Trial trial(platform, gemm, subject, Fit::Margins);
      CHECK(gemm.choose(trial.call()).solution == problem.solutions.at(entry.solution).name);
      CHECK_NO_FAULT(faultIn(platform, gemm, subject, Fit::Margins));
      ++entries;
    }
    Case strided = denseCase(problem.type, 51, 19, 3, 67, inputs);
    CHECK_NO_FAULT(faultIn(platform, gemm, strided, Fit::Margins));
    // No fast CPU kernel takes this, so the general one runs.
    strided.shape.a = {2, 2 * strided.shape.a.ld, 2 * strided.shape.a.batch};
    CHECK_NO_FAULT(faultIn(platform, gemm, strided, Fit::Margins));
  }
  CHECK(entries == sizes);
}

TEST_CASE("released library files open whole, and are written again unchanged but for the format") {
  const auto file = released(GENERATE("cpu", "cuda")) / "library.gtlib";
  constexpr size_t kPlaceOfFormat = 8;
  std::string stored = readFile(file);
  CHECK(stored.at(kPlaceOfFormat) == 1);
  stored[kPlaceOfFormat] = 2;
  CHECK((libraryBytes(LibraryFile(file).whole()) == stored));
}

TEST_CASE("a released CPU library computes rightly", "[avx2]") {
  if (!hostRuns("avx2")) SKIP_BECAUSE(kNoAvx2);
  requireRightProducts(hostPlatform(), released("cpu") / "library.gtlib", 4);
}

TEST_CASE("a released GPU library computes rightly", "[gpu]") {
  if (const auto reason = whyNotOnCuda(hopperFamily())) SKIP_BECAUSE(*reason);
  requireRightProducts(Platform::cuda(), released("cuda") / "library.gtlib", 5);
}

TEST_CASE("a released program runs as it was built, and compiles against today's header",
          "[avx2]") {
  if (!hostRuns("avx2")) SKIP_BECAUSE(kNoAvx2);
  const auto folder = released("program");
  const std::string libraries = enginePath().parent_path();
  const CommandResult built =
      runCommand({"cc", "-Wall", "-Werror", "-Iinclude", folder / "program.c", "-L" + libraries,
                  "-lgemmtune", "-o", folder / "rebuilt"},
                 kHung);
  CHECK(built.output.empty());
  for (const char* program : {"program-x86_64", "rebuilt"}) {
    CHECK(runCommand({"env", "LD_LIBRARY_PATH=" + libraries, folder / program,
                      "tests/released/0.1/cpu/library.gtlib"},
                     kHung)
              .output == "cpu, tuned 1, 0 wrong\n");
  }
}

}  // namespace
}  // namespace gemmtune::test
