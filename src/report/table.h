#pragma once

#include <string>
#include <vector>

namespace gemmtune {

// Text in aligned columns, for a terminal.
class Table {
 public:
  // A heading that starts with '<' makes its column align left; the others align right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  std::string text() const;

 private:
  std::vector<bool> alignLeft_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace gemmtune
