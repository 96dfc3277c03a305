// gemmtune_prepack(), and the check that a call suits the prepacked weight which it points to.
#pragma once

#include "gemm/prepacking.h"
#include "runtime/api/open_library.h"

namespace gemmtune {

// The weight of a call. Its functions throw Refusal.
class WeightToPrepack {
 public:
  explicit WeightToPrepack(const gemmtune_call& given);

  // The size includes room to align any address.
  size_t bytes() const;
  gemmtune_matrix prepackInto(void* memory, size_t bytes) const;

 private:
  gemmtune_matrix matrix_;
  Strides strides_;
  bool transposed_;
  PrepackedSizes sizes_;
};

// Every call that is to be run goes through this. Throws Refusal.
void checkPrepackedWeight(const Translation& translation, const OpenLibrary& library);

}  // namespace gemmtune
