// gemmtune_prepack(), and the check that a call suits the prepacked weight which it points to.
#pragma once

#include "gemm/prepacking.h"
#include "runtime/api/open_library.h"

namespace gemmtune {

// The weight of a call. Its functions throw Refusal.
class WeightToPrepack {
 public:
  explicit WeightToPrepack(const gemmtune_call& given);

  // With enough more that any address will do.
  size_t bytes() const;
  gemmtune_matrix prepackInto(void* memory, size_t bytes) const;

 private:
  gemmtune_matrix matrix_;
  Strides strides_;
  bool transposed_;
  PrepackedSizes sizes_;
};

// For any call that is to be run. Throws Refusal.
void checkPrepackedWeight(const Translation& translation, const OpenLibrary& library);

}  // namespace gemmtune
