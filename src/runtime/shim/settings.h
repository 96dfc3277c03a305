// What each shim puts in a route's settings, so that `optimize` can make the same call again.
// Libraries store these by position, so positions never change. Values are the vendor's own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmtune {

namespace blas_setting {
constexpr size_t kIntegerBits = 0;  // 32 or 64
}  // namespace blas_setting

namespace torch_setting {
constexpr size_t kUsesOneDnn = 0;  // torch.backends.mkldnn.enabled
}  // namespace torch_setting

// These are the settings of cuBLAS, cuBLASLt, rocBLAS, hipBLASLt and PyTorch's operators on a GPU.
// What a function does not have stays 0.
namespace gpu_setting {
constexpr size_t kComputeType = 0;   // the argument, or the descriptor's
constexpr size_t kMathMode = 1;      // the handle's, with its flags
constexpr size_t kAlgorithm = 2;     // the `algo` argument of an Ex function
constexpr size_t kAtomicsMode = 3;   // the handle's
constexpr size_t kOwnWorkspace = 4;  // 1 if the handle has the vendor's default workspace
constexpr size_t kFastAccumulation = 5;
constexpr size_t kFlags = 6;  // rocBLAS's `flags`
}  // namespace gpu_setting

// This is the most that a GPU's shim takes from its own pool, which is cuBLAS's default on Hopper.
// A handle with the default workspace may use it. So may tf32x3, whose fast kernels repack an
// operand: PyTorch gives cuBLASLt only 1 MiB.
inline constexpr int64_t kMostBorrowedBytes = 32 << 20;

// A call that is recorded with this reason gets no verdict. To serve it would make all the vendor's
// algorithms look alike, and the program might then keep a slow one for calls that we pass on.
inline constexpr const char* kProgramAutotunes = "the program times the vendor's algorithms on it";

}  // namespace gemmtune
