#pragma once

#include <vector>

#include "gemm/shape.h"
#include "support/numbers.h"
#include "support/platform.h"

namespace gemmtune::test {

enum class Fit {
  Margins,  // poison lies before and after each operand and the workspace
  Exact,    // each ends with its allocation; in host memory, at an unmapped page
};

// A real part of an element.
struct Spot {
  int64_t row = 0, column = 0, batch = 0;
  int part = 0;
};

struct Placement {
  Fit fit = Fit::Margins;
  int64_t shift = 0;  // in elements
  bool byPointers = false;
};

// An operand on the device, with a copy on the host of the parts of it that are in use. It starts
// as poison: NaN, where the type has one. Gaps of more than a page are unmapped in host memory.
class Matrix {
 public:
  Matrix(const Platform& platform, DataType type, const MatrixLayout& layout, Placement placement);

  DataType partType() const { return partType_; }
  // Of the first element, or of the array of pointers.
  void* address() const;

  double at(Spot spot) const { return valueAt(partType_, placeOf(spot)); }
  void set(Spot spot, double value) { storeAt(partType_, placeOf(spot), value); }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (int64_t batch = 0; batch < layout_.batches; ++batch) {
      for (int64_t column = 0; column < layout_.columns; ++column) {
        for (int64_t row = 0; row < layout_.rows; ++row) {
          for (int part = 0; part < parts_; ++part) visit(Spot{row, column, batch, part});
        }
      }
    }
  }

  void upload();
  void download();
  // Tells AddressSanitizer whether what lies around and between the columns may be touched.
  void setGapsAddressable(bool addressable) const;

  // Of the host's copy.
  std::vector<std::byte> bytes() const;
  bool isPoisonBetweenElements() const;

 private:
  struct Window {
    int64_t first;  // byte
    std::vector<std::byte> bytes;
  };

  int64_t offsetOf(Spot spot) const;
  std::byte* placeOf(Spot spot) const;
  void findWindows(int64_t length);
  void makePointers();

  Device& device_;
  DataType partType_;
  int parts_;
  std::byte poison_;
  MatrixLayout layout_;
  bool byPointers_;
  int64_t origin_;
  std::vector<Window> windows_;
  Memory memory_, pointers_;
};

}  // namespace gemmtune::test
