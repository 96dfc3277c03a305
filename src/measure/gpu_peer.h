// What the GPU vendors' libraries are asked alike, as peers and in replays of a program's calls.
// The vendors' numbers are given as such, since a library need not be of the release whose headers
// are here, and a build needs none of their headers.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/shared_library.h"
#include "measure/peer.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

std::unique_ptr<Peer> openHipblasLt(SharedLibrary library);
std::unique_ptr<Peer> openBlasReplay(const Route& route, SharedLibrary library);
std::unique_ptr<Peer> openLtReplay(const Route& route, SharedLibrary library);

// Throws Error unless the status is 0.
void requireSuccess(int status, const std::string& function);

// Whether the vendors' functions can say all but the epilogue.
bool hasVendorOperands(const Case& subject);
// Whether BLAS can say all but the epilogue, with our arithmetic. A library itself refuses the
// mixtures of types and the layouts that it lacks.
bool hasPlainOperands(const Case& subject);

// D itself, unless a C of its own is read.
Operand operandForC(const Case& subject);

// The rocblas_datatype of a type's storage, if there is one.
std::optional<int> rocblasNumberOf(DataType type);

// N, T or C, for A or B.
int operationNumberOf(Backend backend, const ProblemType& type, Operand operand);

union alignas(16) Scalar {
  std::array<double, 2> doubles;
  std::array<float, 2> floats;
  int32_t integer;
};

Scalar scalarOf(DataType type, double real, double imaginary);

}  // namespace gemmtune
