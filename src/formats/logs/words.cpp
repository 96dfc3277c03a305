#include "formats/logs/words.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace gemmtune::logs {
namespace {

template <typename Number>
std::optional<Number> numberIn(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parseNumber<Number>(text);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto isBlank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
  return text;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + mark.size())};
}

std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators) {
  std::array<bool, 256> separates{};
  for (const char separator : separators) separates[static_cast<unsigned char>(separator)] = true;
  const auto isSeparator = [&](char letter) {
    return separates[static_cast<unsigned char>(letter)];
  };
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const size_t length = std::ranges::find_if(text, isSeparator) - text.begin();
    if (const auto word = trimmed(text.substr(0, length)); !word.empty()) words.push_back(word);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

std::vector<std::string_view> commaParts(std::string_view text) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  bool inBrackets = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !inBrackets)) {
      parts.push_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    } else if (text[i] == '(' || text[i] == ')') {
      inBrackets = text[i] == '(';
    }
  }
  return parts;
}

std::string senderIn(std::string_view prefix) {
  if (prefix.ends_with("./")) prefix.remove_suffix(2);
  std::string sender;
  constexpr size_t kLongest = 256;
  while (!prefix.empty() && sender.size() < kLongest) {
    const size_t length =
        isDigit(prefix.front()) ? prefix.find_first_not_of("0123456789:-/.,T+") : 1;
    const std::string_view part = prefix.substr(0, length);
    const auto times = [&](char mark) { return std::ranges::count(part, mark); };
    const bool isStamp = (times(':') >= 2 && part.size() >= 8) || times('-') == 2 ||
                         times('/') == 2 || (times('.') == 1 && cut(part, ".").second.size() >= 3);
    if (!isStamp && part != " ") sender += part.substr(0, kLongest);
    prefix.remove_prefix(part.size());
  }
  return sender;
}

std::string folded(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if (letter == '(' || letter == '[') break;
    if (isDigit(letter) || isLetter(letter)) letters += static_cast<char>(letter | 0x20);
  }
  return letters;
}

std::string printable(std::string_view text, size_t most) {
  std::string shown(text.substr(0, most));
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text.size() > most ? shown + "..." : shown;
}

std::optional<int64_t> integerIn(std::string_view text) { return numberIn<int64_t>(text); }

std::optional<double> realIn(std::string_view text) { return numberIn<double>(text); }

}  // namespace gemmtune::logs
