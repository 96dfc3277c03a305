#include <algorithm>
#include <string>
#include <type_traits>

#include "base/rounding.h"
#include "measure/peer.h"

namespace gemmtune {
namespace {

// From mkl_cblas.h, with 32-bit integers.
namespace mkl {
constexpr int kColumnMajor = 102, kPlain = 111, kTransposed = 112, kPacked = 151, kMatrixA = 161;
}

// Alpha goes into the packed A, unless the `Input` is a 16-bit float.
template <typename Real, typename Input = Real>
class MklPackedGemm : public CpuAlgorithm {
 public:
  MklPackedGemm(const SharedLibrary& library, const std::string& name, const Case& subject)
      : pack_(library.function<Pack>((name + "_pack").c_str())),
        compute_(library.function<Compute>((name + "_compute").c_str())),
        m_(static_cast<int>(subject.shape.m)),
        n_(static_cast<int>(subject.shape.n)),
        k_(static_cast<int>(subject.shape.k)),
        turnB_(subject.type.b.transposed ? mkl::kTransposed : mkl::kPlain) {
    constexpr int64_t kPage = 4096;
    const auto size =
        library.function<size_t(int, int, int, int)>((name + "_pack_get_size").c_str());
    bytesEach_ = roundUp(static_cast<int64_t>(size(mkl::kMatrixA, m_, n_, k_)), kPage);
  }

  int64_t packedBytes(const Call& call) const override { return call.shape.batch * bytesEach_; }

  void pack(const Call& call, void* packed) const override {
    const Strides& strides = call.shape.a;
    for (int64_t batch = 0; batch < call.shape.batch; ++batch) {
      const auto packWith = [&](auto... alpha) {
        pack_(mkl::kColumnMajor, mkl::kMatrixA, mkl::kTransposed, m_, n_, k_, alpha...,
              static_cast<const Input*>(call.a) + batch * strides.batch,
              static_cast<int>(strides.ld), static_cast<char*>(packed) + batch * bytesEach_);
      };
      if constexpr (kPacksAlpha) {
        packWith(static_cast<Real>(call.alpha));
      } else {
        packWith();
      }
    }
  }

  void run(const Call& call) const override {
    const Shape& shape = call.shape;
    for (int64_t batch = 0; batch < shape.batch; ++batch) {
      const Real* c = static_cast<const Real*>(call.c) + batch * shape.c.batch;
      Real* d = static_cast<Real*>(call.d) + batch * shape.d.batch;
      for (int64_t column = 0; c != d && column < shape.n; ++column) {
        std::copy_n(c + column * shape.c.ld, shape.m, d + column * shape.d.ld);
      }
      const auto computeWith = [&](auto... alpha) {
        compute_(
            mkl::kColumnMajor, mkl::kPacked, turnB_, m_, n_, k_, alpha...,
            static_cast<const char*>(call.a) + batch * bytesEach_, static_cast<int>(shape.a.ld),
            static_cast<const Input*>(call.b) + batch * shape.b.batch, static_cast<int>(shape.b.ld),
            static_cast<Real>(call.beta), d, static_cast<int>(shape.d.ld));
      };
      if constexpr (kPacksAlpha) {
        computeWith();
      } else {
        computeWith(static_cast<Real>(call.alpha));
      }
    }
  }

 private:
  static constexpr bool kPacksAlpha = std::is_same_v<Real, Input>;
  template <typename... Alpha>
  using PackWith = void(int order, int matrix, int turn, int m, int n, int k, Alpha...,
                        const Input* a, int lda, void* packed);
  template <typename... Alpha>
  using ComputeWith = void(int order, int turnA, int turnB, int m, int n, int k, Alpha...,
                           const void* a, int lda, const Input* b, int ldb, Real beta, Real* c,
                           int ldc);
  using Pack = std::conditional_t<kPacksAlpha, PackWith<Real>, PackWith<>>;
  using Compute = std::conditional_t<kPacksAlpha, ComputeWith<>, ComputeWith<Real>>;

  Pack* pack_;
  Compute* compute_;
  int m_, n_, k_, turnB_;
  int64_t bytesEach_ = 0;  // of a batch
};

}  // namespace

std::unique_ptr<Gemm> mklPackedGemmFor(const SharedLibrary& library, const Case& subject) {
  const DataType factor = subject.type.a.stored;
  const std::string name = factor == DataType::F32    ? "cblas_sgemm"
                           : factor == DataType::F64  ? "cblas_dgemm"
                           : factor == DataType::BF16 ? "cblas_gemm_bf16bf16f32"
                                                      : "cblas_gemm_f16f16f32";
  if (!subject.type.a.prepacked || flopsOf(subject) == 0 ||
      library.find((name + "_compute").c_str()) == nullptr) {
    return nullptr;
  }
  if (factor == DataType::F32)
    return std::make_unique<MklPackedGemm<float>>(library, name, subject);
  if (factor == DataType::F64)
    return std::make_unique<MklPackedGemm<double>>(library, name, subject);
  return std::make_unique<MklPackedGemm<float, uint16_t>>(library, name, subject);
}

}  // namespace gemmtune
