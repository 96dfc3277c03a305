// A constant A that is copied once into the layout which a CPU's kernels read in place. The layout
// depends only on the type and the sizes, so one copy serves every kernel and every N.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gemm/shape.h"

namespace gemmtune {

// What a prepacked weight holds. Its header records this.
struct PrepackedSizes {
  DataType type;
  int64_t m, k;
  int64_t batches;  // 1 if all the products share it

  bool operator==(const PrepackedSizes&) const = default;
};

// Returns the sizes that a prepacked weight must have to serve this shape.
PrepackedSizes prepackedSizesOf(DataType type, const Shape& shape);

// Returns what keeps a type from having the prepacked operand that it asks for, if anything does.
std::optional<std::string> whyNotPrepackable(const ProblemType& type);

int64_t prepackedBytes(const PrepackedSizes& sizes);

// `strides` are those of A as it is stored.
void prepack(const PrepackedSizes& sizes, const void* a, const Strides& strides, bool transposed,
             void* prepacked);

// Returns nothing if prepack() did not write there.
std::optional<PrepackedSizes> sizesInHeader(const void* prepacked);

}  // namespace gemmtune
