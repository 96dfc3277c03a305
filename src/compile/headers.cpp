#include "compile/headers.h"

#include <set>

#include "base/error.h"

namespace gemmtune {
namespace {

void append(std::string& out, std::string_view source, std::set<std::string_view>& included) {
  constexpr std::string_view kInclude = "#include \"";
  while (!source.empty()) {
    const std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    if (line.starts_with(kInclude)) {
      const auto name = line.substr(kInclude.size(), line.rfind('"') - kInclude.size());
      const auto header = embeddedHeaders().find(name);
      if (header == embeddedHeaders().end()) throw Error("no kernel header is named {}", name);
      if (included.insert(name).second) append(out, header->second, included);
    } else if (line != "#pragma once") {
      out.append(line).push_back('\n');
    }
  }
}

}  // namespace

std::string withHeaders(std::string_view source) {
  std::string out;
  std::set<std::string_view> included;
  append(out, source, included);
  return out;
}

}  // namespace gemmtune
