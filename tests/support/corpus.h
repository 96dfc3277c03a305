// Public Tensile configs, in the folder that GEMMTUNE_REFERENCE names.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "base/files.h"

namespace gemmtune::test {

using Row = std::map<std::string, std::string>;

inline constexpr const char* kNoReference = "GEMMTUNE_REFERENCE does not name the reference folder";

inline std::filesystem::path corpus() {
  const char* folder = std::getenv("GEMMTUNE_REFERENCE");
  return folder == nullptr || *folder == '\0' ? std::filesystem::path()
                                              : std::filesystem::path(folder) / "corpus";
}

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::istringstream stream(text);
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

inline std::vector<Row> readTable(const std::filesystem::path& file) {
  const std::vector<std::string> lines = split(readFile(file), '\n');
  const std::vector<std::string> columns = split(lines.at(0), '\t');
  std::vector<Row> rows;
  for (size_t i = 1; i < lines.size(); ++i) {
    std::vector<std::string> cells = split(lines[i], '\t');
    cells.resize(columns.size());
    Row& row = rows.emplace_back();
    for (size_t j = 0; j < columns.size(); ++j) row[columns[j]] = cells[j];
  }
  return rows;
}

}  // namespace gemmtune::test
