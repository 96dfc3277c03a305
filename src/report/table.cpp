#include "report/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace gemmtune {

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    alignLeft_.push_back(heading.starts_with('<'));
    if (alignLeft_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

std::string Table::text() const {
  std::vector<size_t> widths(alignLeft_.size());
  auto rows = rows_;
  for (auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = escapeControls(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += alignLeft_[column] ? fmt::format("{:<{}}  ", row[column], widths[column])
                                 : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace gemmtune
