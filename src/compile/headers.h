#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gemmtune {

// Maps each header's path below src/ to its text.
const std::map<std::string_view, std::string_view>& embeddedHeaders();

// Returns the source with every `#include "..."` replaced by that embedded header, each header
// once.
std::string withHeaders(std::string_view source);

}  // namespace gemmtune
