#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gemmtune {

// Text by path below src/.
const std::map<std::string_view, std::string_view>& embeddedHeaders();

// The source with every `#include "..."` replaced by that embedded header, each header once.
std::string withHeaders(std::string_view source);

}  // namespace gemmtune
