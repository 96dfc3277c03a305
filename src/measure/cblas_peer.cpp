#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/shared_library.h"
#include "measure/peer.h"

namespace gemmtune {
namespace {

// From the CBLAS standard, with 32-bit integers.
constexpr int kColumnMajor = 102;
constexpr int kPlain = 111;
constexpr int kTransposed = 112;
using Sgemm = void(int order, int transposeA, int transposeB, int m, int n, int k, float alpha,
                   const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

class CblasGemm : public Gemm {
 public:
  CblasGemm(Sgemm* sgemm, ProblemType type) : sgemm_(sgemm), type_(std::move(type)) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& call) const override {
    const Shape& shape = call.shape;
    const auto ld = [](const Strides& strides) {
      return std::max(static_cast<int>(strides.ld), 1);
    };
    for (int64_t batch = 0; batch < shape.batch; ++batch) {
      const float* c = static_cast<const float*>(call.c) + batch * shape.c.batch;
      float* d = static_cast<float*>(call.d) + batch * shape.d.batch;
      // BLAS only works in place.
      for (int64_t column = 0; c != d && column < shape.n; ++column) {
        std::memcpy(d + column * shape.d.ld, c + column * shape.c.ld, shape.m * sizeof(float));
      }
      sgemm_(kColumnMajor, type_.transposeA ? kTransposed : kPlain,
             type_.transposeB ? kTransposed : kPlain, static_cast<int>(shape.m),
             static_cast<int>(shape.n), static_cast<int>(shape.k), static_cast<float>(call.alpha),
             static_cast<const float*>(call.a) + batch * shape.a.batch, ld(shape.a),
             static_cast<const float*>(call.b) + batch * shape.b.batch, ld(shape.b),
             static_cast<float>(call.beta), d, ld(shape.d));
    }
  }

 private:
  Sgemm* sgemm_;
  ProblemType type_;
};

class CblasPeer : public Peer {
 public:
  explicit CblasPeer(const std::string& path)
      : path_(path), library_(path), sgemm_(library_.function<Sgemm>("cblas_sgemm")) {}

  // OpenBLAS says which version it is, and which core's kernels it chose.
  std::string name() const override {
    constexpr const char* kConfiguration = "openblas_get_config";
    if (library_.find(kConfiguration) == nullptr) return path_;
    return library_.function<const char*()>(kConfiguration)();
  }

  std::vector<std::unique_ptr<Gemm>> algorithmsFor(const Case& subject) override {
    const Shape& shape = subject.shape;
    std::vector<std::unique_ptr<Gemm>> algorithms;
    for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
      if (strides.element != 1 || std::max({strides.ld, shape.m, shape.n, shape.k}) > INT_MAX) {
        return algorithms;
      }
    }
    algorithms.push_back(std::make_unique<CblasGemm>(sgemm_, subject.type));
    return algorithms;
  }

 private:
  std::string path_;
  SharedLibrary library_;
  Sgemm* sgemm_;
};

}  // namespace

std::unique_ptr<Peer> openCblas(const std::string& library, int threads) {
  for (const char* variable :
       {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    setenv(variable, std::to_string(threads).c_str(), 1);
  }
  return std::make_unique<CblasPeer>(library);
}

}  // namespace gemmtune
