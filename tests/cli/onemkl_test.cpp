// `gemmtune compare` with a stand-in for oneMKL, whose functions are declared as in mkl_cblas.h.
#include <nlohmann/json.hpp>

#include "base/cores.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

// It computes TN products. A packed A is negated, so it cannot pass for a plain one.
constexpr std::string_view kOneMkl = R"(
#include <stdio.h>
#include <stdlib.h>
void MKL_Get_Version_String(char* text, int bytes) {
  snprintf(text, bytes, "Intel(R) oneAPI Math Kernel Library Version 2026.1-Product Build 1");
}
int MKL_Get_Max_Threads(void) { return 1; }
void cblas_sgemm(int order, int opA, int opB, int m, int n, int k, float alpha, const float* a,
                 int lda, const float* b, int ldb, float beta, float* c, int ldc) {
  if (order != 102 || opA != 112 || opB != 111) abort();
  for (int j = 0; j < n; ++j) for (int i = 0; i < m; ++i) {
    float sum = 0;
    for (int l = 0; l < k; ++l) sum += a[l + i * lda] * b[l + j * ldb];
    c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
  }
}
size_t cblas_sgemm_pack_get_size(int matrix, int m, int n, int k) { return sizeof(float) * m * k; }
void cblas_sgemm_pack(int order, int matrix, int op, int m, int n, int k, float alpha,
                      const float* a, int lda, float* packed) {
  if (order != 102 || matrix != 161 || op != 112) abort();
  fputs("it packs\n", stderr);
  for (int i = 0; i < m * k; ++i) packed[i] = -alpha * a[i % k + i / k * lda];
}
void cblas_sgemm_compute(int order, int opA, int opB, int m, int n, int k, const float* packed,
                         int lda, const float* b, int ldb, float beta, float* c, int ldc) {
  if (opA != 151) abort();
  cblas_sgemm(order, 112, opB, m, n, k, -1, packed, k, b, ldb, beta, c, ldc);
}
)";

TEST_CASE("compare names oneMKL with its version and threads, and gives it packed weights") {
  const std::filesystem::path library = newFolder() / "libmkl_rt.so";
  const CommandResult built = runCommand(
      {"c++", "-xc", "-shared", "-fPIC", newFile("mkl.c", kOneMkl), "-o", library}, kHung);
  INFO(built.output);
  REQUIRE_FALSE(built.failure);
  const TinyConfig tiny{.globals = "DataInitTypeAlpha: 2, DataInitTypeBeta: 1",
                        .type = "TransposeA: True, TransposeB: False, PrepackedA: True",
                        .fork = "",
                        .sizes = "Exact: [17, 9, 2, 5]"};
  const std::filesystem::path out = newFolder();
  REQUIRE(runEngine({"tune", tiny.file(), out, "--device", "cpu"}).status == 0);

  const Outcome outcome = runEngine({"compare", out, "--no-peaks", "--json", "--peer", library});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, containing("it packs") && !containing("left out"));
  const std::string peer = nlohmann::ordered_json::parse(outcome.out).at("peer");
  const int threads = usableThreads();
  CHECK(peer.substr(0, peer.find(" (on busy")) ==
        "oneMKL 2026.1" +
            (threads > 1 ? " (on 1 of " + std::to_string(threads) + " threads)" : ""));
}

}  // namespace
}  // namespace gemmtune::test
