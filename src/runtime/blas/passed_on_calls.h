// A call with the sizes of a win, but another type or layout, gets through the SideFilter. To find
// that it has no verdict takes longer than a small GEMM does, so that is remembered.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/blas/blas_product.h"

namespace gemmtune {

// All that decides whether a product that is no batch is served. Threads may share these.
class PlainCall {
 public:
  // `binding` stands for the routine and the BLAS that has it.
  PlainCall(const void* binding, const BlasProduct& product, int threads);

  bool wasPassedOn() const;
  void rememberPassedOn() const;

 private:
  std::array<int64_t, 9> facts_;
};

}  // namespace gemmtune
