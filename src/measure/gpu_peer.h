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

// Returns whether the vendors' APIs can express the case, apart from its epilogue.
bool hasVendorOperands(const Case& subject);
// Returns whether BLAS can express the case with our arithmetic, apart from its epilogue. A library
// itself refuses the mixtures of types and the layouts that it lacks.
bool hasPlainOperands(const Case& subject);

// Returns D, unless the case reads a separate C.
Operand operandForC(const Case& subject);

// Returns the rocblas_datatype of a type's storage, if there is one.
std::optional<int> rocblasNumberOf(DataType type);

// Returns the vendor's number for the operand's N, T or C.
int operationNumberOf(Backend backend, const ProblemType& type, Operand operand);

union alignas(16) Scalar {
  std::array<double, 2> doubles;
  std::array<float, 2> floats;
  int32_t integer;
};

Scalar scalarOf(DataType type, double real, double imaginary);

}  // namespace gemmtune
