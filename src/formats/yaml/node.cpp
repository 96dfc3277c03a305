#include "formats/yaml/node.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>

#include "base/text.h"

namespace gemmtune::yaml {
namespace {

constexpr size_t kDescribed = 60;

void appendFlow(const Node& node, std::string& text) {
  if (!node.isList() && !node.isMap()) {
    text += node.isNull() ? "null" : node.text;
    return;
  }
  text += node.isList() ? '[' : '{';
  const size_t count = node.items.size() + node.entries.size();
  for (size_t i = 0; i < count && text.size() <= kDescribed; ++i) {
    if (i > 0) text += ", ";
    if (node.isMap()) text += node.entries[i].name() + ": ";
    appendFlow(node.isMap() ? node.entries[i].value : node.items[i], text);
  }
  text += node.isList() ? ']' : '}';
}

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

std::optional<bool> booleanNamed(std::string_view word) {
  const std::string lower = lowerCase(word);
  if (lower == "true" || lower == "yes" || lower == "on") return true;
  if (lower == "false" || lower == "no" || lower == "off") return false;
  return std::nullopt;
}

const Node* Node::find(std::string_view key) const {
  for (const Entry& entry : std::views::reverse(entries)) {
    if (entry.name() == key) return &entry.value;
  }
  return nullptr;
}

std::optional<int64_t> Node::integer() const {
  if (!isScalar()) return std::nullopt;
  if (const auto truth = booleanNamed(text)) return *truth ? 1 : 0;

  std::string digits = text.substr(text.starts_with('+') ? 1 : 0);
  std::erase(digits, '_');
  if (digits.starts_with("0x")) return parseNumber<int64_t>(digits.substr(2), 16);
  if (const auto number = parseNumber<int64_t>(digits)) {
    // This also catches the second half of 1,024 in a list.
    if (digits.size() > 1 && digits.starts_with('0')) {
      at.fail(
          "{} has a leading zero, which YAML reads as octal; write plain decimal digits, "
          "without thousands separators",
          describe());
    }
    return number;
  }
  const auto real = parseNumber<double>(digits);
  if (!real || std::trunc(*real) != *real || std::abs(*real) > 0x1p62) return std::nullopt;
  return static_cast<int64_t>(*real);
}

int64_t Node::asInteger(std::string_view name, int64_t least, int64_t most) const {
  const auto number = integer();
  if (!number || *number < least || *number > most) {
    mustBe(name, fmt::format("an integer from {} to {}", least, most));
  }
  return *number;
}

bool Node::asBoolean(std::string_view name) const {
  const auto number = integer();
  if (number != 0 && number != 1) mustBe(name, "True or False");
  return number == 1;
}

const std::string& Node::asText(std::string_view name) const {
  if (!isScalar()) mustBe(name, "text");
  return text;
}

std::span<const Node> Node::asList(std::string_view name) const {
  if (!isList() && !isNull()) mustBe(name, "a list");
  return items;
}

std::span<const Entry> Node::asMap(std::string_view name) const {
  if (!isMap() && !isNull()) mustBe(name, "a map of `Key: value` lines");
  return entries;
}

void Node::mustBe(std::string_view name, std::string_view valid) const {
  at.fail("{} must be {}, not {}", name, valid, describe());
}

std::string Node::describe() const {
  if (isNull()) return "empty";
  std::string flow;
  appendFlow(*this, flow);
  if (flow.size() > kDescribed) {
    size_t end = kDescribed;
    while (end > 0 && (flow[end] & 0xC0) == 0x80) --end;  // not inside a UTF-8 character
    flow = flow.substr(0, end) + "...";
  }
  return escapeControls(isScalar() ? "'" + flow + "'" : flow);
}

bool Node::operator==(const Node& other) const {
  return kind == other.kind && text == other.text && items == other.items &&
         entries == other.entries;
}

}  // namespace gemmtune::yaml
