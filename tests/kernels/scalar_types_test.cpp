#include "kernels/scalar_types.h"

#include <filesystem>

#include "support/catch.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

using enum DataType;

std::string whyScalarOn(const char* architecture, DataType a, DataType b,
                        const std::vector<const Family*>& chosen = {}) {
  return whyScalar({{a, a}, {b, b}}, Target::named(architecture), chosen).value_or("");
}

TEST_CASE("a type without matrix instructions is told which type has them") {
  CHECK(whyScalarOn("gfx942", F8, F8) ==
        "fp8 gets scalar kernels on gfx942, far slower than matrix instructions: this GPU has none "
        "for that type. fp8 fnuz (f8ngemm) would get them");
  CHECK_THAT(whyScalarOn("gfx950", F8Fnuz, F8Fnuz), containing("fp8 (f8gemm) would"));
  CHECK_THAT(whyScalarOn("sm_90", BF8Fnuz, F8Fnuz), containing("bf8 x fp8 (b8f8gemm) would"));
  CHECK_THAT(whyScalarOn("gfx90a", F8, F8), containing("fp16 (hgemm) would"));
  CHECK_THAT(whyScalarOn("gfx950", TF32, TF32), containing("fp32 (sgemm) would"));
  CHECK_THAT(whyScalarOn("sm_75", BF16, BF16), containing("fp16 (hgemm) would"));
  CHECK_THAT(whyScalarOn("sm_80", I8x4, I8x4), containing("int8 (igemm) would"));
  for (const char* architecture : {"gfx1250", "gfx1030", "sm_70"}) {
    CHECK_THAT(whyScalarOn(architecture, F16, F16), containing("none on this GPU, for any type"));
  }
}

TEST_CASE("nothing is said of a type that has matrix instructions, or is not expected to") {
  CHECK(whyScalarOn("gfx942", F8Fnuz, BF8Fnuz).empty());
  CHECK(whyScalarOn("gfx1201", F8, F8).empty());
  CHECK(whyScalarOn("sm_75", F16, F16).empty());
  CHECK(whyScalarOn("sm_89", F8, BF8).empty());
  CHECK(whyScalarOn("sm_70", F32, F32).empty());
  CHECK(whyScalarOn("sm_90", ComplexF32, ComplexF32).empty());
  CHECK(whyScalarOn("avx2", F16, F16).empty());
}

TEST_CASE("a space that leaves the matrix instructions unused is told so") {
  const std::vector families{&hopperFamily(), &tiledFamily()};
  CHECK_THAT(whyScalarOn("sm_80", F16, F16, families), containing("no candidate has"));
  CHECK(whyScalarOn("sm_90", F16, F16, families).empty());
  CHECK(whyScalarOn("sm_80", F16, F16, {&tiledFamily(), &mmaFamily()}).empty());
}

TEST_CASE("check says once that a type gets scalar kernels") {
  const std::string problem =
      "- [{OperationType: GEMM, DataType: H, HighPrecisionAccumulate: True, TransposeB: ";
  const std::string group =
      "}, {ForkParameters: [MatrixInstruction: [[16, 16, 16, 1, 1, 2, 2, 2, 2]]], "
      "BenchmarkFinalParameters: [ProblemSizes: [Exact: [64, 64, 64]]]}]\n";
  const std::filesystem::path config = newFile(
      "half.yaml", "BenchmarkProblems:\n" + problem + "False" + group + problem + "True" + group);
  const std::string notice = "notice: fp16 gets scalar kernels on sm_70";
  const Outcome old = runEngine({"check", config, "--arch", "sm_70"});
  CHECK(old.status == 0);
  CHECK_THAT(old.err, containing(notice));
  CHECK(old.err.find(notice) == old.err.rfind(notice));
  CHECK_THAT(runEngine({"check", config, "--arch", "sm_75"}).err, !containing("scalar"));
}

}  // namespace
}  // namespace gemmtune::test
