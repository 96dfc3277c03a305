// From a program's description of a call to our own, which is column-major.
#pragma once

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <memory>

#include "gemm/call.h"
#include "runtime/api/problem_key.h"

namespace gemmtune {

// Strides that cannot matter are made alike, and K is 0 if A and B are not read. The position of
// the bias's type, and the vectors' side, are left for whoever knows the problem type.
struct Translation {
  ProblemKey problemKey;
  Call call;
  bool rowMajor;
  bool tunedOnly;
};

// These throw Refusal. The first is quick, and leaves the strides to the second, whose verdict
// depends only on the need and the shape.
Translation translate(const gemmtune_call& given);
void checkStrides(const Translation& translation);
// Only a call that is to be run needs this check.
void checkPointers(const Translation& translation);

inline constexpr size_t kWorkspaceAlignment = 256;

// A program is asked for extra bytes, so that any address can be aligned. They are always
// subtracted again, so that no choice depends on the address.
inline size_t withAllowance(int64_t bytes) { return bytes == 0 ? 0 : bytes + kWorkspaceAlignment; }

inline int64_t lessAllowance(size_t bytes) {
  return static_cast<int64_t>(std::clamp<size_t>(bytes, kWorkspaceAlignment, INT64_MAX) -
                              kWorkspaceAlignment);
}

inline void giveWorkspace(Call& call, void* workspace, size_t bytes) {
  call.workspaceBytes = workspace != nullptr ? lessAllowance(bytes) : 0;
  if (call.workspaceBytes > 0)
    call.workspace = std::align(kWorkspaceAlignment, 1, workspace, bytes);
}

inline bool isEmptyProduct(const Shape& shape) {
  return shape.m == 0 || shape.n == 0 || shape.batch == 0;
}

}  // namespace gemmtune
