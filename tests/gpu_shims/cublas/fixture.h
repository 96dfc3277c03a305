// A program on the stand-in GPUs, with a library whose kernels are only their types' descriptions.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <string>

#include "cuda_stand_in/machine.h"
#include "gemm/problem_type.h"
#include "kernels/family.h"
#include "runtime/library_file.h"
#include "support/catch.h"

namespace gemmtune::test {

// fp32 NT and row-wise fp8 of these sides split K, and so need a workspace.
inline constexpr int kSplitSide = 64;
inline constexpr int kSplitDepth = 4096;

inline constexpr const char* kPassedOn = "passed on";

// Nothing reads or writes the GPU's memory, so any aligned address will do.
template <typename Pointer = void*>
Pointer addressOnGpu(uintptr_t number) {
  return reinterpret_cast<Pointer>(number << 32);
}

inline cudaStream_t streamNumbered(uintptr_t number) { return addressOnGpu<cudaStream_t>(number); }

std::filesystem::path cublasStandIns();

PackedSolution solutionFor(const ProblemType& type, const Family& family,
                           const Parameters& parameters);

// Experts forward and for both gradients; row-wise scales with groups, and with a bias; and int4.
std::vector<ProblemType> typesOfTorchOperators();

class CublasProgram {
 public:
  CublasProgram();
  ~CublasProgram();

  // The type of the kernel that a call ran, or kPassedOn if it reached the vendor instead.
  std::string fateOf(const std::function<int()>& call);

  // Of the last launch: M, N, batch and K, each matrix's ld and batch stride, alpha and beta.
  std::string numbers() const;
  const KernelArguments& launched() const { return machine.launches.back().arguments; }

  // Whether the last call that reached the vendor had exactly these arguments.
  template <typename... Parameters, typename... Arguments>
  bool vendorGot(cublasStatus_t (* /*function*/)(Parameters...), Arguments... arguments) const {
    const uint64_t* word = machine.calls.back().words.data();
    const auto isNext = [&](const auto value) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are compared too.
      return std::memcmp(word++, static_cast<const void*>(&value), sizeof value) == 0;
    };
    return (isNext(static_cast<Parameters>(arguments)) && ...);
  }

  stand_in::Machine& machine = stand_in::machine();
  cublasHandle_t handle = nullptr;
};

// The descriptors and arguments of a cuBLASLt matmul of 5 x 6 x 7, whose lds are 8 to 11.
struct LtMatmul {
  LtMatmul(cudaDataType inputs, cudaDataType output, cublasOperation_t opA = CUBLAS_OP_T,
           cublasComputeType_t compute = CUBLAS_COMPUTE_32F);
  LtMatmul(const LtMatmul&) = delete;
  ~LtMatmul();

  template <typename Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an attribute may be a pointer.
    const size_t bytes = sizeof value;
    REQUIRE(cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<const void*>(&value),
                                           bytes) == 0);
  }
  template <typename Value>
  static void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute,
                  Value value) {
    REQUIRE(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value) == 0);
  }

  int operator()() const;

  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t a = nullptr, b = nullptr, c = nullptr, d = nullptr;
  float alpha = 2, beta = 0;
  const cublasLtMatmulAlgo_t* algorithm = nullptr;
  void* workspace = nullptr;
  size_t workspaceBytes = 0;
  cudaStream_t stream = streamNumbered(9);
};

}  // namespace gemmtune::test
