#include <complex>
#include <vector>

#include "base/error.h"
#include "optimize/replayer.h"

namespace gemmtune {
namespace {

enum class BlasForm { Fortran, FortranBatch, FortranStridedBatch, Cblas, Batch, StridedBatch };

BlasForm blasFormOf(std::string_view name) {
  using enum BlasForm;
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (has("gemm_batch_strided")) return has("cblas_") ? StridedBatch : FortranStridedBatch;
  if (has("gemm_batch")) return has("cblas_") ? Batch : FortranBatch;
  return has("cblas_") ? Cblas : Fortran;
}

// Integers are passed as 64 bits. A routine that takes 32 reads the lower half, whether it takes
// them by value or by pointer.
template <typename T>
class BlasCall : public Gemm {
 public:
  BlasCall(void* function, BlasForm form, const ProblemType& type, bool rowMajor)
      : function_(function), form_(form), type_(type), rowMajor_(rowMajor) {}

  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }

  void run(const Call& call) const override {
    const Shape& shape = call.shape;
    Input a{call.a, shape.a, type_.a.transposed, type_.a.conjugated, shape.m};
    Input b{call.b, shape.b, type_.b.transposed, type_.b.conjugated, shape.n};
    if (rowMajor_) std::swap(a, b);
    const int64_t order = rowMajor_ ? 101 : 102;
    const T alpha = scalarOf(call.alpha, call.alphaImaginary);
    const T beta = scalarOf(call.beta, call.betaImaginary);
    const int64_t opA = a.cblasOp();
    const int64_t opB = b.cblasOp();
    switch (form_) {
      case BlasForm::Fortran:
        return invoke(a.letter(), b.letter(), &a.side, &b.side, &shape.k, &alpha, a.data,
                      &a.strides.ld, b.data, &b.strides.ld, &beta, call.d, &shape.d.ld, size_t{1},
                      size_t{1});
      case BlasForm::FortranStridedBatch:
        return invoke(a.letter(), b.letter(), &a.side, &b.side, &shape.k, &alpha, a.data,
                      &a.strides.ld, &a.strides.batch, b.data, &b.strides.ld, &b.strides.batch,
                      &beta, call.d, &shape.d.ld, &shape.d.batch, &shape.batch);
      case BlasForm::FortranBatch:
        return invoke(a.letter(), b.letter(), &a.side, &b.side, &shape.k, &alpha,
                      pointersTo(a.data, a.strides, shape.batch).data(), &a.strides.ld,
                      pointersTo(b.data, b.strides, shape.batch).data(), &b.strides.ld, &beta,
                      pointersTo(call.d, shape.d, shape.batch).data(), &shape.d.ld, &kGroups,
                      &shape.batch);
      case BlasForm::Cblas:
        return invoke(order, opA, opB, a.side, b.side, shape.k, asInCblas(alpha), a.data,
                      a.strides.ld, b.data, b.strides.ld, asInCblas(beta), call.d, shape.d.ld);
      case BlasForm::StridedBatch:
        return invoke(order, opA, opB, a.side, b.side, shape.k, asInCblas(alpha), a.data,
                      a.strides.ld, a.strides.batch, b.data, b.strides.ld, b.strides.batch,
                      asInCblas(beta), call.d, shape.d.ld, shape.d.batch, shape.batch);
      case BlasForm::Batch:
        return invoke(order, &opA, &opB, &a.side, &b.side, &shape.k, &alpha,
                      pointersTo(a.data, a.strides, shape.batch).data(), &a.strides.ld,
                      pointersTo(b.data, b.strides, shape.batch).data(), &b.strides.ld, &beta,
                      pointersTo(call.d, shape.d, shape.batch).data(), &shape.d.ld, kGroups,
                      &shape.batch);
    }
  }

 private:
  static constexpr int64_t kGroups = 1;

  struct Input {
    const void* data;
    Strides strides;
    bool transposed, conjugated;
    int64_t side;

    int64_t cblasOp() const {
      return transposed ? (conjugated ? 113 : 112) : conjugated ? 114 : 111;
    }
    const char* letter() const { return transposed ? (conjugated ? "C" : "T") : "N"; }
  };

  static T scalarOf(double real, double imaginary) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(real);
    } else {
      return T(std::complex(real, imaginary));
    }
  }

  static auto asInCblas(const T& scalar) {
    if constexpr (std::is_floating_point_v<T>) {
      return scalar;
    } else {
      return &scalar;
    }
  }

  std::vector<const T*> pointersTo(const void* data, const Strides& strides, int64_t batch) const {
    std::vector<const T*> pointers(batch);
    for (int64_t index = 0; index < batch; ++index) {
      pointers[index] = type_.grouping == Grouping::PointerBatch
                            ? static_cast<const T* const*>(data)[index]
                            : static_cast<const T*>(data) + index * strides.batch;
    }
    return pointers;
  }

  template <typename... Arguments>
  void invoke(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments...)>(function_)(arguments...);
  }

  void* function_;
  BlasForm form_;
  ProblemType type_;
  bool rowMajor_;
};

}  // namespace

std::unique_ptr<Gemm> blasCallOf(void* function, std::string_view name, const ProblemType& type,
                                 bool rowMajor) {
  const BlasForm form = blasFormOf(name);
  switch (type.a.stored) {
    case DataType::F32:
      return std::make_unique<BlasCall<float>>(function, form, type, rowMajor);
    case DataType::F64:
      return std::make_unique<BlasCall<double>>(function, form, type, rowMajor);
    case DataType::ComplexF32:
      return std::make_unique<BlasCall<std::complex<float>>>(function, form, type, rowMajor);
    case DataType::ComplexF64:
      return std::make_unique<BlasCall<std::complex<double>>>(function, form, type, rowMajor);
    default:
      throw Error("BLAS has no GEMM of {}", nameOf(type.a.stored));
  }
}

}  // namespace gemmtune
