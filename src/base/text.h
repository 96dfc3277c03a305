// Reading numbers and durations from text, and making text safe to show.
#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gemmtune {

// Returns nothing unless the whole text is one number. `format` is as for std::from_chars.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text, auto... format) {
  Number number{};
  const char* const first = std::to_address(text.begin());
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, number, format...);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

// Spells control characters as \x1b, so that a name from a file cannot steer a terminal or pass for
// another line. The characters of `spared` stay.
std::string escapeControls(std::string_view text, std::string_view spared = {});

// Returns the seconds in such text as 30s, 10m, 1.5h or 1h30m. Throws InputError.
double parseDuration(std::string_view text);

// Returns text such as "40 s", "12 min" or "3.5 h".
std::string describeDuration(double seconds);

}  // namespace gemmtune
