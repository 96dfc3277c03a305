#include "base/text.h"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "base/error.h"

namespace gemmtune {

std::string escapeControls(std::string_view text, std::string_view spared) {
  const auto byteAt = [&](size_t i) {
    return i < text.size() ? unsigned{static_cast<unsigned char>(text[i])} : 0;
  };
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    // U+0080 to U+009F are control characters too.
    const bool isWide = byteAt(i) == 0xC2 && byteAt(i + 1) >= 0x80 && byteAt(i + 1) <= 0x9F;
    if (isWide) ++i;
    const bool isControl = isWide || byteAt(i) < ' ' || byteAt(i) == 0x7F;
    if (isControl && spared.find(text[i]) == std::string_view::npos) {
      shown += fmt::format("\\x{:02x}", byteAt(i));
    } else {
      shown += text[i];
    }
  }
  return shown;
}

double parseDuration(std::string_view text) {
  static const std::map<std::string_view, double> units{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double kYear = 365 * 86400;
  double seconds = 0;
  std::string words(text);
  std::erase(words, ' ');
  for (std::string_view rest = words; !rest.empty();) {
    double count = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), count);
    rest.remove_prefix(end - rest.begin());
    const auto unit = units.find(rest.substr(0, rest.find_first_of(".0123456789")));
    if (error != std::errc() || unit == units.end()) {
      throw InputError("'{}' is not a duration such as 30s, 10m or 1h30m", text);
    }
    seconds += count * unit->second;
    rest.remove_prefix(unit->first.size());
  }
  if (seconds > 0 && seconds <= kYear) return seconds;
  throw InputError("'{}' is not a duration of more than 0s and at most 365d", text);
}

std::string describeDuration(double seconds) {
  if (seconds < 99.5) return fmt::format("{:.0f} s", seconds);
  if (seconds < 99.5 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace gemmtune
