// Those of Target::extensions that more than the kernels must know by name.
#pragma once

#include <string_view>

namespace gemmtune {

inline constexpr std::string_view kAmxBf16 = "amxbf16";
inline constexpr std::string_view kAmxInt8 = "amxint8";

inline bool isAmx(std::string_view extension) {
  return extension == kAmxBf16 || extension == kAmxInt8;
}

}  // namespace gemmtune
