// The element types on the host, from their definitions.
#pragma once

#include <array>
#include <cstddef>

#include "gemm/data_type.h"

namespace gemmtune::test {

// An element is one or more real parts: two if it is complex, and four in int8x4.
DataType partTypeOf(DataType type);
int partsOf(DataType type);

// The rest are for the types of parts.

// To the nearest value, ties to even. Integers and 8-bit floats saturate, and TF32 truncates.
double rounded(DataType type, double value);

// The two values of an 8-bit float that enclose this one, the nearer to 0 first. They are one if
// the type has the value, or if it is beyond them all.
std::array<double, 2> neighboursOf(DataType type, double value);

double valueAt(DataType type, const std::byte* place);

// Rounds, except that TF32 keeps all the bits of an fp32, and infinity stays where a type has it.
void storeAt(DataType type, std::byte* place, double value);

}  // namespace gemmtune::test
