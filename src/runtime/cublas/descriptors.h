// Reading cuBLASLt's descriptors. A program may copy them, or make them on its stack, so they are
// asked at each call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/gpu_shim/lt_matmul.h"
#include "runtime/gpu_shim/vendor_library.h"

namespace gemmtune {

class DescriptorReader {
 public:
  explicit DescriptorReader(const VendorLibrary& library);

  // Reads M, N and K, at the cost of four attributes. Returns nothing if a descriptor is invalid.
  std::optional<std::array<int64_t, 3>> sidesOf(const LtArguments& arguments) const;

  // The call is passed on unless every attribute that we have no field for is at its default.
  PassOnReason read(const LtArguments& arguments, LtDescriptors& descriptors) const;

  // An attribute, and where it goes.
  struct Field {
    int attribute;
    size_t offset, bytes;
  };

 private:
  // One kind of descriptor.
  struct Kind {
    struct Default {
      int attribute;
      size_t bytes;
      std::array<uint64_t, 2> value;
    };

    int (*get)(void* descriptor, int attribute, void* value, size_t bytes, size_t* written);
    std::vector<Field> fields;  // those that this release has
    std::vector<Default> others;
    bool isUnderstood = false;

    void learn(void* fresh, std::span<const Field> wanted);
    bool read(void* descriptor, void* fieldsOf) const;
  };

  Kind operation_{}, layout_{};
};

}  // namespace gemmtune
