#pragma once

#include <string>
#include <string_view>

namespace gemmtune {

// Returns 128 bits as 32 hexadecimal digits, the same on every machine.
std::string hashOf(std::string_view bytes);

}  // namespace gemmtune
