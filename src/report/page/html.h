// Markup that text cannot get into unescaped.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gemmtune {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

std::string inMarkup(std::string_view text);
inline std::string_view inMarkup(const Html& html) { return html.markup; }
template <typename Number>
  requires std::is_arithmetic_v<Number>
Number inMarkup(Number number) {
  return number;
}

// This works as fmt::format does. Every argument that is text is escaped, for an element or a
// quoted attribute.
template <typename... Arguments>
Html html(fmt::format_string<decltype(inMarkup(std::declval<const Arguments&>()))...> format,
          const Arguments&... arguments) {
  return {fmt::format(format, inMarkup(arguments)...)};
}

struct Column {
  std::string heading;
  // Classes: "text" aligns left, "extra" is hidden on a phone, and "fill" takes the spare width.
  std::string_view kind;
  bool sorts = true;
};

struct TableCell {
  Html content;
  std::string order;  // a number to sort by, if the content does not start with it
};

// It scrolls where it is too long or too wide.
class HtmlTable {
 public:
  explicit HtmlTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(const std::vector<TableCell>& row);
  Html finish() const;

 private:
  std::vector<Column> columns_;
  Html rows_;
};

}  // namespace gemmtune
