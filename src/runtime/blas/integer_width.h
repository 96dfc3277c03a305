#pragma once

#include <cstdint>
#include <cstring>

namespace gemmtune {

// The plain BLAS names take either width, depending on how the library was built.
enum class IntegerWidth { Unknown, Bits32, Bits64 };

// Finds the integer width of the library that holds the function, by trying its own level-1
// routines.
IntegerWidth integerWidthOf(const void* function);

// An integer of either width has a 64-bit register or stack slot to itself, whose other half may
// hold anything.
inline int64_t integerOf(IntegerWidth width, int64_t given) {
  return width == IntegerWidth::Bits64 ? given : static_cast<int32_t>(given);
}

inline int64_t integerAt(IntegerWidth width, const void* array, int64_t index = 0) {
  const auto read = [&](auto integer) -> int64_t {
    std::memcpy(&integer, static_cast<const char*>(array) + index * sizeof integer, sizeof integer);
    return integer;
  };
  return width == IntegerWidth::Bits64 ? read(int64_t{}) : read(int32_t{});
}

}  // namespace gemmtune
