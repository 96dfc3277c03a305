#pragma once

#include "runtime/gpu_shim/routine.h"

// ROCm's symbols have no versions. The last argument is the function's result, in terms of
// `routine`, `caller` and its parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define GEMMTUNE_EXPORT(Api, name, parameters, ...)         \
  extern "C" int name parameters {                          \
    static constinit Routine<Api> routine(#name, nullptr);  \
    const void* const caller = __builtin_return_address(0); \
    return __VA_ARGS__;                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace gemmtune {

// This is the number of rocblas_operation_none and of HIPBLAS_OP_N.
inline constexpr int kRocmPlain = 111;

}  // namespace gemmtune
