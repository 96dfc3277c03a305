// A YAML document as a tree whose every node knows its place in the source.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/yaml/source.h"

namespace gemmtune::yaml {

struct Entry;

struct Node {
  enum class Kind { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  Position at;
  std::string text;
  std::vector<Node> items;
  std::vector<Entry> entries;  // in the file's order, repeated keys included
  bool quoted = false;         // so text, whatever it looks like

  bool isNull() const { return kind == Kind::Null; }
  bool isScalar() const { return kind == Kind::Scalar; }
  bool isList() const { return kind == Kind::List; }
  bool isMap() const { return kind == Kind::Map; }

  // Returns the value of the last entry with this key, or null.
  const Node* find(std::string_view key) const;

  // Returns a whole number in any YAML 1.1 spelling. As in Tensile, true is 1 and so is 1.0.
  std::optional<int64_t> integer() const;

  // These throw InputError, saying what `name` must be. An empty value is an empty list or map.
  int64_t asInteger(std::string_view name, int64_t least, int64_t most) const;
  bool asBoolean(std::string_view name) const;
  const std::string& asText(std::string_view name) const;
  std::span<const Node> asList(std::string_view name) const;
  std::span<const Entry> asMap(std::string_view name) const;

  // Throws InputError: "`name` must be `valid`, not" this.
  [[noreturn]] void mustBe(std::string_view name, std::string_view valid) const;

  // Writes the node in flow style, cut short for a message.
  std::string describe() const;

  // Returns whether the two hold the same, wherever they stand.
  bool operator==(const Node& other) const;
};

struct Entry {
  Node key;  // always a scalar
  Node value;

  const std::string& name() const { return key.text; }
  bool operator==(const Entry&) const = default;
};

std::string lowerCase(std::string_view text);

// YAML 1.1's words for true and false, in any case.
std::optional<bool> booleanNamed(std::string_view word);

}  // namespace gemmtune::yaml
