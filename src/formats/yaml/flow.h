// Writing YAML. A value is held as its text in flow style, which fits on one line anywhere.
#pragma once

#include <concepts>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gemmtune::yaml {

struct Node;

// Quotes the text wherever it would be read as anything else.
std::string flowText(std::string_view text);
// A YAML reader gets the same values, of the same types, from this text.
std::string flowText(const Node& node);

template <std::integral Number>
std::string flowText(Number number) {
  if constexpr (std::same_as<Number, bool>) {
    return number ? "true" : "false";
  } else {
    return std::to_string(number);
  }
}

// The items must be flow text already.
std::string flowList(const std::vector<std::string>& items);
// Writes a line or more for each item, which may be a block itself. There is no final line feed.
std::string blockList(const std::vector<std::string>& items);
// Writes `key: value`, where the value may be a block too.
std::string blockEntry(const std::string& key, const std::string& value);

template <std::ranges::range List>
  requires(!std::convertible_to<List, std::string_view>)
std::string flowText(const List& list) {
  std::vector<std::string> items;
  items.reserve(std::size(list));
  for (const auto& item : list) items.push_back(flowText(item));
  return flowList(items);
}

// Holds each key once, in the order of arrival.
class FlowMap {
 public:
  using Entries = std::vector<std::pair<std::string, std::string>>;

  FlowMap() = default;
  // If a key is repeated, its last value counts.
  explicit FlowMap(const Node& map);

  template <typename Value>
  void put(std::string_view key, const Value& value) {
    putText(key, flowText(value));
  }
  // Only blockText() can write a value that is a block.
  void putText(std::string_view key, std::string text);
  void addMissing(const FlowMap& other);
  void erase(std::string_view key);
  // Removes the entries that `other` has too, with the same value.
  void eraseEqual(const FlowMap& other);

  // Returns the value's text, or null.
  const std::string* find(std::string_view key) const;
  bool empty() const { return entries_.empty(); }
  const Entries& entries() const { return entries_; }
  FlowMap sorted() const;

  std::string text() const;
  std::string blockText() const;

  bool operator==(const FlowMap&) const = default;

 private:
  Entries entries_;
};

}  // namespace gemmtune::yaml
