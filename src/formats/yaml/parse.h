#pragma once

#include <cstddef>
#include <string_view>

#include "formats/yaml/node.h"
#include "formats/yaml/source.h"

namespace gemmtune::yaml {

inline constexpr size_t kMaxDepth = 32;
// This bounds the keys, scalars, lists and maps together, with aliases expanded.
inline constexpr size_t kMaxNodes = 150'000;

// Reads the source's one document, expanding aliases and merge keys. Throws InputError, and adds
// `indentationAdvice` to a message about a line that fits nowhere.
Node parse(const Source& source, std::string_view indentationAdvice = {},
           size_t maxNodes = kMaxNodes);

// This is the first step of parse(). It refuses what yaml-cpp would misread in silence, report far
// from its cause, or need too much memory for.
void checkPunctuation(const Source& source, size_t maxNodes);

[[noreturn]] inline void failTooDeep(const Position& at) {
  at.fail("lists and maps nest deeper than the limit of {}", kMaxDepth);
}

[[noreturn]] inline void failTooLarge(const Position& at, size_t maxNodes) {
  at.fail("more than the limit of {} keys and values, counting every use of an alias", maxNodes);
}

}  // namespace gemmtune::yaml
