// The types and scalars of a call, which both vendors give alike.
#pragma once

#include <gemmtune/gemmtune.h>

#include "runtime/gpu_shim/platform.h"

namespace gemmtune {

// What a program asks products to be summed in. Tf32 is F32 that may round fp32 inputs to TF32.
enum class Compute { Unknown, F16, F32, Tf32, F64, I32 };

inline constexpr PassOnReason kScalarsOnGpu = "its scalars are on the GPU";
inline constexpr PassOnReason kUnknownTypes = "its types, compute type or math mode are not ours";

// Translates a cudaDataType or a hipDataType, whose numbers agree. A type that we lack gives
// GEMMTUNE_DEFAULT_TYPE.
gemmtune_type typeNumbered(int number);

// Returns what the functions that have a type in their names sum in.
constexpr Compute usualComputeOf(gemmtune_type type) {
  if (type == GEMMTUNE_F16) return Compute::F16;
  return type == GEMMTUNE_F64 || type == GEMMTUNE_COMPLEX_F64 ? Compute::F64 : Compute::F32;
}

constexpr bool isEightBitFloat(gemmtune_type type) {
  return type >= GEMMTUNE_F8 && type <= GEMMTUNE_BF8_FNUZ;
}

constexpr bool readsC(const gemmtune_call& call) {
  return call.beta != 0 || call.beta_imaginary != 0;
}

// Returns the type of alpha and beta, or GEMMTUNE_DEFAULT_TYPE unless both we and the vendors have
// this mixture of the matrices' types.
gemmtune_type scalarTypeOf(gemmtune_type a, gemmtune_type b, gemmtune_type d, Compute compute);

// Completes a call that has its matrices' types. The scalars are on the host.
PassOnReason setArithmetic(gemmtune_call& call, Compute compute, const void* alpha,
                           const void* beta);

// Sets the transposes from N, T or C, which a vendor numbers from `plain` on.
PassOnReason setOperations(gemmtune_call& call, int plain, int ofA, int ofB);

// The vendors refuse a short leading dimension even where it is not used, and must get to say so.
PassOnReason checkLeadingDimensions(const gemmtune_call& call);

}  // namespace gemmtune
