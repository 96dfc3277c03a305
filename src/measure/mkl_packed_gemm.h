#pragma once

#include <memory>

#include "base/shared_library.h"
#include "measure/peer.h"

namespace gemmtune {

// oneMKL's GEMM with a packed A, for a case that its plain GEMM computes. Null unless the case has
// a prepacked A and the library has such functions.
std::unique_ptr<Gemm> mklPackedGemmFor(const SharedLibrary& library, const Case& subject);

}  // namespace gemmtune
