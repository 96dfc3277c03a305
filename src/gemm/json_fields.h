// How structs and enumerations become JSON, in such a way that they can grow.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <span>

#include "gemm/encoding.h"
#include "gemm/stored_names.h"

namespace gemmtune {

// A JSON type of its own: specialising adl_serializer would change nlohmann::json for the whole
// program.
template <typename Type, typename = void>
struct Encoder : nlohmann::adl_serializer<Type> {};

using Encoded = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t,
                                     double, std::allocator, Encoder>;

// A double is stored as text, because JSON's numbers cannot be NaN or infinite.
template <>
struct Encoder<double> {
  static void to_json(Encoded& out, double value) { out = fmt::format("{}", value); }
  static void from_json(const Encoded& in, double& value) {
    value = std::strtod(in.get<std::string>().c_str(), nullptr);
  }
};

// Stored text is hashed into keys, so a value must keep its text when its struct gains a field.
// The fields of format 1 are therefore always written, and an added one only if it is not at its
// default. That default must mean what the struct meant before, and can never change.
struct FieldWriter {
  template <typename Value>
  void original(std::string_view name, const Value& value) {
    out[std::string(name)] = value;
  }
  template <typename Value>
  void added(std::string_view name, const Value& value, const Value& usual) {
    if (!(value == usual)) out[std::string(name)] = value;
  }
  void source(std::string_view name, const std::string& text) {
    out[std::string(name)] = swapStoredNames(text);
  }
  template <typename Whole>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): `visit` needs a copy that is not const.
  void nested(std::string_view name, Whole whole, void (*visit)(FieldWriter&, Whole&)) {
    FieldWriter inner{out[std::string(name)]};
    visit(inner, whole);
  }

  Encoded& out;
};

struct FieldReader {
  template <typename Value>
  void original(std::string_view name, Value& value) {
    in.at(std::string(name)).get_to(value);
    names.emplace_back(name);
  }
  template <typename Value>
  void added(std::string_view name, Value& value, const Value& usual) {
    value = usual;
    if (in.contains(std::string(name))) original(name, value);
  }
  void source(std::string_view name, std::string& text) {
    original(name, text);
    text = swapStoredNames(text);
  }
  template <typename Whole>
  void nested(std::string_view name, Whole& whole, void (*visit)(FieldReader&, Whole&)) {
    FieldReader inner{in.at(std::string(name))};
    visit(inner, whole);
    inner.requireNoOthers();
    names.emplace_back(name);
  }
  // An unknown field is not at its default, and so may change the mathematics or the launch.
  void requireNoOthers() const {
    if (names.size() == in.size()) return;
    for (const auto& item : in.items()) {
      if (std::ranges::count(names, item.key()) == 0) {
        throw NewerFile("the field '{}' is from a later gemmtune", item.key());
      }
    }
  }

  const Encoded& in;
  std::vector<std::string_view> names;
};

// Returns the position of an enumerator's name.
inline size_t positionOf(const Encoded& in, std::span<const std::string_view> names) {
  const auto name = in.get<std::string>();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw NewerFile("the value '{}' is from a later gemmtune", name);
  return found - names.begin();
}

}  // namespace gemmtune

#define GEMMTUNE_ORIGINAL_FIELD(name) fields.original(#name, value.name);
#define GEMMTUNE_ADDED_FIELD(name) fields.added(#name, value.name, Whole{}.name);
// An original field whose key is not its name.
#define GEMMTUNE_STORED_AS(name, key) fields.original(key, value.name);
// An added field whose key is not its name.
#define GEMMTUNE_ADDED_AS(name, key) fields.added(key, value.name, Whole{}.name);
// An original object, whose fields `visit(fields, value)` goes through.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a template.
#define GEMMTUNE_NESTED(visit, key) fields.nested(key, value, visit<decltype(fields)>);
// An original field that holds generated source.
#define GEMMTUNE_SOURCE(name) fields.source(#name, value.name);
#define GEMMTUNE_ORIGINAL(...) \
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GEMMTUNE_ORIGINAL_FIELD, __VA_ARGS__))
#define GEMMTUNE_ADDED(...) \
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GEMMTUNE_ADDED_FIELD, __VA_ARGS__))

// `list` is GEMMTUNE_ORIGINAL(fields of format 1), then GEMMTUNE_ADDED(later ones) if there are
// any.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and statements.
#define GEMMTUNE_ENCODE(Type, list)                \
  void to_json(Encoded& out, const Type& value) {  \
    using Whole [[maybe_unused]] = Type;           \
    FieldWriter fields{out};                       \
    list                                           \
  }                                                \
  void from_json(const Encoded& in, Type& value) { \
    using Whole [[maybe_unused]] = Type;           \
    FieldReader fields{in};                        \
    list fields.requireNoOthers();                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The names follow the enumerators' order.
#define GEMMTUNE_ENCODE_ENUM(Type, ...)                            \
  constexpr std::string_view kNamesOf##Type[] = {__VA_ARGS__};     \
  void to_json(Encoded& out, Type value) {                         \
    out = std::string(kNamesOf##Type[static_cast<size_t>(value)]); \
  }                                                                \
  void from_json(const Encoded& in, Type& value) {                 \
    value = static_cast<Type>(positionOf(in, kNamesOf##Type));     \
  }
