// A matmul of cuBLASLt or hipBLASLt, whose descriptors have the same meaning and mostly the same
// values.
#pragma once

#include <gemmtune/gemmtune.h>

#include <cstddef>
#include <cstdint>

#include "runtime/gpu_shim/arithmetic.h"

namespace gemmtune {

// The fields are in the order in which both vendors' functions take them.
struct LtArguments {
  void* handle;
  void* operation;
  const void* alpha;
  const void* a;
  void* layoutA;
  const void* b;
  void* layoutB;
  const void* beta;
  const void* c;
  void* layoutC;
  void* d;
  void* layoutD;
  const void* algorithm;
  void* workspace;
  size_t workspaceBytes;
  void* stream;
};

// In these two structs, each field has the size and the values of the vendor's attribute.
struct LtOperation {
  int32_t computeType, scaleType, pointerMode;
  int32_t opA, opB;
  int32_t epilogue;
  const void* bias;
  int32_t biasType;
  const void* scaleA;
  const void* scaleB;
  const void* scaleC;
  const void* scaleD;
  int32_t scaleModeA, scaleModeB;
  int8_t fastAccumulation;
};

struct LtLayout {
  int32_t type, order;
  int64_t rows, columns, ld;
  int32_t batch;
  int64_t batchStride;
};

struct LtDescriptors {
  LtOperation operation;
  LtLayout a, b, c, d;
};

inline constexpr int32_t kLtNoEpilogue = 1;
inline constexpr int32_t kLtTypeOfD = -1;
inline constexpr PassOnReason kUnknownAttribute = "a descriptor has an attribute that is not ours";

// `plain` is the vendor's number for no transpose.
PassOnReason describe(const LtArguments& arguments, const LtDescriptors& descriptors, int plain,
                      Compute compute, gemmtune_call& call);

}  // namespace gemmtune

#define GEMMTUNE_LT_PARAMETERS                                                                   \
  void *handle, void *operation, const void *alpha, const void *a, void *layoutA, const void *b, \
      void *layoutB, const void *beta, const void *c, void *layoutC, void *d, void *layoutD,     \
      const void *algorithm, void *workspace, size_t workspaceBytes, void *stream
#define GEMMTUNE_LT_ARGUMENTS                                                                \
  handle, operation, alpha, a, layoutA, b, layoutB, beta, c, layoutC, d, layoutD, algorithm, \
      workspace, workspaceBytes, stream
