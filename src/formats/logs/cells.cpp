#include "formats/logs/cells.h"

#include <algorithm>
#include <cmath>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// Returns the digits of 1,024, 1.024, 1 024, 1'024 or 1024.00. Anything else is left for the reader
// of integers to refuse.
std::string wholeNumberIn(const std::string& cell, Field field, char separator) {
  std::string_view text = cell;
  if (text.starts_with('\'')) text.remove_prefix(1);
  if (std::ranges::all_of(text, isDigit)) return std::string(text);
  const size_t last = text.find_last_of(".,");
  if (last != text.npos && text.find_first_not_of('0', last + 1) == text.npos) {
    const bool mayGroup = text.size() - last == 4 && (last <= 3 || text[last - 4] == text[last]);
    if (mayGroup && last <= 3 && !(separator == ',' && text[last] == ',')) {
      throw Unreadable("{} '{}' may hold thousands or decimals; write it with digits only",
                       nameOf(field), printable(cell));
    }
    if (!mayGroup) text = text.substr(0, last);
  }
  std::vector<std::string_view> groups =
      wordsOf(text, separator == ',' ? ",' _\u202F\u2019" : ".,' _\u202F\u2019");
  std::string digits;
  for (const std::string_view group : groups) {
    const bool fits = digits.empty() ? isDigit(text.front()) && group.front() != '0' &&
                                           (group.size() <= 3 || groups.size() == 1)
                                     : group.size() == 3;
    if (!fits) return std::string(text == "0" ? text : cell);
    digits += group;
  }
  return digits.empty() ? cell : digits;
}

// A spreadsheet may have rounded what it shows as 1.2E+07, which only a count can bear.
std::string withoutExponent(const std::string& cell, Field field) {
  std::string text = cell;
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = realIn(text);
  if (!number || *number != std::floor(*number)) return cell;
  std::string digits = fmt::format("{:.0f}", *number);
  const size_t shown = std::ranges::count_if(cut(text, "+").first, isDigit);
  // R writes 100000 as 1e+05, and only if that is exact.
  const bool isExact = shown == 1 && holds(text, "e+");
  if (field != Field::Count && shown < digits.size() && !isExact) {
    throw Unreadable("{} '{}' may have been rounded; write it with digits only", nameOf(field),
                     printable(cell));
  }
  return digits;
}

}  // namespace

bool splitCells(std::string_view row, char separator, std::vector<std::string>& cells) {
  cells.assign(1, {});
  bool quoted = false;
  for (size_t i = 0; i < row.size(); ++i) {
    std::string& cell = cells.back();
    if (row[i] == '"' && quoted && row.substr(i + 1).starts_with('"')) {
      cell += row[i++];
    } else if (row[i] == '"' && (quoted || trimmed(cell).empty() || cell == "=")) {
      if (!quoted) cell.clear();
      quoted = !quoted;
    } else if (row[i] != separator || quoted) {
      cell += row[i];
    } else if (separator != ' ' || !cell.empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) {
    if (const std::string_view inner = trimmed(cell); inner.size() < cell.size()) {
      cell = std::string(inner);
    }
  }
  if (separator == ' ' && cells.back().empty()) cells.pop_back();
  return !quoted;
}

void tidyCell(std::string& cell, Field field, char separator) {
  if (cell == "-" || cell == "NA" || cell == "N/A" || cell == "n/a") cell.clear();
  if (cell.empty()) return;
  if (field == Field::Beta || field == Field::BetaImaginary) std::ranges::replace(cell, ',', '.');
  if (field == Field::Microseconds || field == Field::Milliseconds) {
    // A comma is a decimal mark unless there is a point too, or commas separate the cells.
    if (separator == ',' || holds(cell, ".")) std::erase(cell, ',');
    std::ranges::replace(cell, ',', '.');
  }
  if (field > Field::Format) return;
  cell = holds(cell, "E+") || holds(cell, "e+") ? withoutExponent(cell, field)
                                                : wholeNumberIn(cell, field, separator);
}

}  // namespace gemmtune::logs
