// Taking lines apart.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gemmtune::logs {

inline bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

inline bool isLetter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

// Removes the blanks at both ends.
std::string_view trimmed(std::string_view text);

// Returns the text before the first `mark`, and the text after it. Without a mark, the second is
// empty.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view mark);

// Returns the parts between the separators, trimmed, without the empty ones.
std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators);

// Returns the parts between the commas, trimmed, with the empty ones. A comma in brackets parts
// nothing.
std::vector<std::string_view> commaParts(std::string_view text);

// Returns what a launcher puts before a line, such as a rank or a container's name, without time
// stamps.
std::string senderIn(std::string_view prefix);

// Only the letters, in lower case, and the digits, up to a bracket: "Batch_Count (x)" gives
// "batchcount". Names are compared in this form.
std::string folded(std::string_view name);

// Shortens the text and makes it printable ASCII, for a message or a comment.
std::string printable(std::string_view text, size_t most = 40);

std::optional<int64_t> integerIn(std::string_view text);
std::optional<double> realIn(std::string_view text);

}  // namespace gemmtune::logs
