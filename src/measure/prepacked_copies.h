#pragma once

#include <map>

#include "measure/operands.h"
#include "runtime/loaded_recipe.h"

namespace gemmtune {

// For a type with a prepacked A, this holds the rotating copies of A, as each GEMM takes them. They
// are packed before any launch is timed.
class PrepackedCopies {
 public:
  struct Copies {
    const std::byte* first = nullptr;  // null if the GEMM takes A as it lies
    int64_t bytesEach = 0, count = 1;

    const void* at(int64_t turn) const { return first + turn % count * bytesEach; }
  };

  explicit PrepackedCopies(Device& device) : device_(device) {}

  // The copies last until clear().
  Copies of(const Gemm& gemm, const Operands& operands);
  void clear() { forms_.clear(); }

 private:
  struct Form {
    Memory memory;
    Copies copies;
  };

  Device& device_;
  std::map<const Gemm*, Form> forms_;  // by a vendor's algorithm; all our kernels share null's
};

}  // namespace gemmtune
