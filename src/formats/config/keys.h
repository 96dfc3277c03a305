// The name of every key that a config may hold, in any dialect.
#pragma once

#include <optional>
#include <string_view>

namespace gemmtune {

// The kind of map that a key stands in.
enum class Scope { Top, Test, Global, Logic, Type, Group, Solution, Final, Size, Exact };

// The dialects that have a key. Lite5 also has the keys of Lite.
enum class Origin { Common, Classic, Lite, Lite5 };

// The result is empty for an unknown key.
std::optional<Origin> originOf(Scope scope, std::string_view key);

// Returns whether the two differ only in letter case, underscores or hyphens.
bool isSpeltAs(std::string_view key, std::string_view name);

// The result is empty if none is near.
std::string_view nearestKey(Scope scope, std::string_view key);

// Returns whether an unknown key is its nearest one but for letter case, underscores or a typo or
// two.
bool isMisspelt(Scope scope, std::string_view key);

// Returns the scope's key that this one is, but for letter case, underscores, a typo or an
// abbreviation. The result is empty if there is none. It is stricter than isMisspelt, since it
// judges other scopes' keys.
std::string_view keyMeantBy(Scope scope, std::string_view key);

}  // namespace gemmtune
