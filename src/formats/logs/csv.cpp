#include "formats/logs/csv.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/logs/aiter.h"
#include "formats/logs/cells.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

constexpr std::string_view kSeparators = ",;\t| ";
constexpr std::array kSizeFields{Field::M, Field::N, Field::K};

bool hasDigit(std::string_view text) { return std::ranges::any_of(text, isDigit); }

// Returns what follows a launcher's prefix, or the [0]: of hipblaslt-bench.
std::string_view afterPrefix(std::string_view cell) {
  size_t start = cell.find_last_of(" :])|>") + 1;
  if (constexpr std::string_view kComplex = "complex "; cell.substr(0, start).ends_with(kComplex)) {
    start -= kComplex.size();
  }
  const std::vector<std::string_view> words = wordsOf(cell.substr(start), "\"");
  return words.empty() ? "" : words.front();
}

std::optional<Field> columnNamed(std::string_view name) {
  if (folded(name) == "b") return Field::Batch;
  // The unit in "time (ms)" is part of the name.
  if (name.ends_with("s)") || name.ends_with("s]")) {
    std::string whole(name);
    std::erase_if(whole, [](char letter) { return letter == '(' || letter == '['; });
    if (const std::optional<Field> field = fieldNamed(whole)) return field;
  }
  const std::optional<Field> field = fieldNamed(name);
  return field == Field::Function ? std::nullopt : field;
}

// Returns whether the name is a known one behind a prefix, and not one such as "tile m".
bool isPrefixed(std::string_view name) {
  const std::string_view rest = afterPrefix(name);
  const std::optional<Field> field = columnNamed(rest);
  const std::string_view prefix = name.substr(0, name.rfind(rest));
  return field && !prefix.empty() &&
         (prefix.find_first_of(":])|>") != prefix.npos || field == Field::TransA ||
          std::ranges::count_if(prefix, isDigit) > 4);
}

bool isTime(std::optional<Field> field) {
  return field == Field::Microseconds || field == Field::Milliseconds;
}

}  // namespace

std::optional<Csv> Csv::withHeader(std::string_view row, std::string_view file) {
  for (const char separator : kSeparators) {
    if (row.find(separator) == row.npos || (separator == ' ' && holds(row, ", "))) continue;
    Csv csv(separator);
    // NumPy writes its header as a comment.
    splitCells(row.starts_with("# ") ? row.substr(2) : row, separator, csv.cells_);
    csv.quotesNames_ = row.starts_with('"');
    csv.nameColumns(file);
    if (!std::ranges::all_of(kSizeFields, [&](Field field) { return csv.has(field); })) continue;
    for (const std::optional<Field> field : csv.columns_) {
      if (!field || std::ranges::count(csv.columns_, field) == 1) continue;
      if (csv.mayBeTitle()) return std::nullopt;
      throw InputError("two columns give {}", nameOf(*field));
    }
    return csv;
  }
  return std::nullopt;
}

void Csv::nameColumns(std::string_view file) {
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  for (size_t i = 0; i < cells_.size(); ++i) {
    if (isPrefixed(cells_[i])) {
      prefixedColumn_ = i;
      cells_[i] = std::string(afterPrefix(cells_[i]));
    }
    if (columnNamed(cells_[i])) break;
  }
  const auto anyIs = [&](std::string_view name) {
    return std::ranges::any_of(cells_,
                               [&](const std::string& cell) { return folded(cell) == name; });
  };
  ofHipblasLt_ = anyIs("hipblasltgflops");
  if (ofHipblasLt_ || anyIs("rocblasgflops") || anyIs("hipblasgflops")) {
    format_ = LogFormat::BenchResults;
  } else if (isAiterTable(cells_, file)) {
    format_ = LogFormat::Aiter;
  }
  const auto outputs = std::ranges::count(cells_, Field::TypeD, columnNamed);
  for (const std::string& name : cells_) {
    std::optional<Field> field = format_ == LogFormat::Aiter ? aiterFieldNamed(name) : std::nullopt;
    if (!field) field = columnNamed(name);
    // Beside the output's type, "dtype" is the operands'.
    if (outputs > 1 && folded(name) == "dtype" && name.size() == 5) field = Field::Type;
    // A second column of times is taken for a baseline's, and is ignored.
    if (isTime(field) && std::ranges::any_of(columns_, isTime)) field.reset();
    columns_.push_back(field);
    const bool isExpected =
        format_ == LogFormat::BenchResults || (format_ == LogFormat::Aiter && isOfAiterTuner(name));
    if (!field && !name.empty() && !isExpected) ignored_.push_back(printable(name));
  }
}

std::optional<Csv> Csv::withoutHeader(std::string_view row) {
  for (const char separator : kSeparators) {
    Csv csv(separator);
    splitCells(row, separator, csv.cells_);
    while (!csv.cells_.empty() && csv.cells_.back().empty()) csv.cells_.pop_back();
    const auto isNumber = [](const std::string& cell) {
      return !cell.empty() && cell.find_first_not_of("0123456789.,") == cell.npos;
    };
    if (csv.cells_.size() < 3 || !std::ranges::all_of(csv.cells_, isNumber)) continue;
    if (csv.cells_.size() > 3) {
      throw InputError("a table of more than M, N and K needs a header, such as m,n,k,batch");
    }
    csv.columns_ = {Field::M, Field::N, Field::K};
    return csv;
  }
  return std::nullopt;
}

bool Csv::has(Field field) const { return std::ranges::count(columns_, field) > 0; }

bool Csv::isOpen(std::string_view text) const {
  std::vector<std::string> cells;
  return holds(text, "\"") && !splitCells(text, separator_, cells);
}

void Csv::split(std::string_view row) {
  splitCells(row, separator_, cells_);
  while (cells_.size() > columns_.size() && cells_.back().empty()) cells_.pop_back();
  if (prefixedColumn_ && *prefixedColumn_ < cells_.size()) {
    cells_[*prefixedColumn_] = std::string(afterPrefix(cells_[*prefixedColumn_]));
  }
  if (cells_.size() != columns_.size() + 1) return;
  // R and pandas start each row with its name or number, which has no column in the header.
  const std::optional<int64_t> number = integerIn(cells_.front());
  const bool isNumbered =
      separator_ == ' ' && (number == rows_ || number == rows_ + 1) && !cells_[1].starts_with('0');
  // R quotes no number, so a quoted first cell beside a bare size is a name.
  const bool isNamed = quotesNames_ && row.starts_with('"') &&
                       std::ranges::count(row, '"') < 2 * std::ssize(columns_);
  if (isNumbered || isNamed) cells_.erase(cells_.begin());
}

std::string_view Csv::cellOf(Field field) const {
  const size_t column = std::ranges::find(columns_, field) - columns_.begin();
  return column < cells_.size() ? std::string_view(cells_[column]) : "";
}

bool Csv::fits(std::string_view row) {
  split(row);
  return cells_.size() == columns_.size() && std::ranges::all_of(kSizeFields, [&](Field field) {
           return hasDigit(cellOf(field).substr(0, 1));
         });
}

bool Csv::isAnotherHeader() const {
  const std::set<std::string_view> names(cells_.begin(), cells_.end());
  return rows_ > 0 && cells_.size() >= 3 && names.size() == cells_.size() &&
         std::ranges::all_of(
             names, [](std::string_view name) { return !name.empty() && isLetter(name.front()); });
}

// A layer may be called sum or mean too, so the numbers decide.
bool Csv::isSummary(std::string_view label) {
  const std::string word = folded(label);
  const bool isTotal =
      word == "total" || word == "totals" || word == "grandtotal" || word == "subtotal";
  const bool isMean = word == "average" || word == "mean";
  if (!isTotal && !isMean && word != "sum") return false;
  bool agrees = rows_ >= (isTotal ? 1 : 2);
  for (size_t i = 0; i < kSizeFields.size(); ++i) {
    std::string cell(cellOf(kSizeFields.at(i)));
    tidyCell(cell, kSizeFields.at(i), separator_);
    const std::optional<int64_t> size = integerIn(cell);
    if (!size) return true;
    agrees = agrees && std::abs(static_cast<double>(*size) -
                                sums_.at(i) / (isMean ? static_cast<double>(rows_) : 1)) < 1;
  }
  if (isTotal && !agrees)
    throw Unreadable("'{}' is taken for a sum; rename it if it is a size", printable(label));
  return agrees;
}

void Csv::refuseSplitNumber() const {
  if (separator_ != ',' && separator_ != ' ') return;
  for (size_t i = 1; i < cells_.size(); ++i) {
    const std::string& before = cells_[i - 1];
    if (cells_[i].size() != 3 || cells_[i][0] != '0' || !integerIn(cells_[i])) continue;
    if (before.size() > 3 || integerIn(before).value_or(0) == 0 || before[0] == '0') continue;
    throw Unreadable("'{}{}{}' may be one number or two; write numbers with digits only", before,
                     separator_, cells_[i]);
  }
}

Csv::Row Csv::recordOfCells() {
  Row row;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i]) continue;
    if (i >= cells_.size()) {
      row.isShort = row.isShort || !isTime(columns_[i]);
      continue;
    }
    tidyCell(cells_[i], *columns_[i], separator_);
    row.record.set(*columns_[i], cells_[i]);
    row.endsInSize = i + 1 == cells_.size() && *columns_[i] < Field::Count && !cells_[i].empty();
  }
  row.record.ofHipblasLt = ofHipblasLt_;
  if (integerIn(row.record[Field::Format]) > kCsvFormat) {
    throw InputError(
        "this table is in format {}, and this gemmtune reads formats up to {}; it needs a newer "
        "release",
        row.record[Field::Format], kCsvFormat);
  }
  return row;
}

std::optional<Csv::Row> Csv::read(std::string_view text, bool ended) {
  const bool isWhole = fits(text);
  // A file that ends at a separator may have lost the last cell.
  if (!ended && !hadEmptyEnd_ && !cells_.empty() && cells_.back().empty() && separator_ != '|')
    cells_.pop_back();
  // A bench program prints much else, and its rows start with a transpose.
  if (format_ == LogFormat::BenchResults && !isWhole && cellOf(Field::TransA).size() != 1)
    return {};
  if (isAnotherHeader()) foreignCells_ = cells_.size();
  // Titles, and the rules and fences around a table in Markdown, have no numbers.
  if (std::ranges::none_of(cells_, hasDigit) || isAnotherHeader()) return std::nullopt;
  const std::string_view label = *std::ranges::find_if_not(cells_, &std::string::empty);
  if (label.starts_with('#')) {
    if (!isWhole) return std::nullopt;
    if (label.size() > 1 && !isDigit(label[1])) {
      throw Unreadable("'{}' is taken for a comment; rename it if it is a size", printable(label));
    }
  }
  if (isSummary(label)) return std::nullopt;
  if (cells_.size() == foreignCells_) {
    throw Unreadable("the header above this row does not name m, n and k");
  }
  if (cells_.size() > columns_.size()) {
    throw Unreadable("there are {} cells for {} columns", cells_.size(), columns_.size());
  }
  refuseSplitNumber();
  Row row = recordOfCells();
  if (row.record.firstOf({Field::M, Field::N, Field::K}).empty()) {
    const auto isInteger = [](std::string_view word) { return integerIn(word).has_value(); };
    if (cells_.size() == 1 && std::ranges::count_if(wordsOf(text, ",;\t|"), isInteger) >= 3) {
      throw Unreadable("the cells are not separated as the header's are");
    }
    return std::nullopt;
  }
  row.record.require({Field::M, Field::N, Field::K});
  if (row.isShort && (isMachineWritten() || (!ended && rows_ > 0 && !hadShortRow_))) {
    throw Unreadable("the row is cut short, with {} cells for {} columns", cells_.size(),
                     columns_.size());
  }
  hadShortRow_ = hadShortRow_ || row.isShort;
  hadEmptyEnd_ = hadEmptyEnd_ || cells_.back().empty();
  ++rows_;
  for (size_t i = 0; i < kSizeFields.size(); ++i) {
    sums_.at(i) += realIn(row.record[kSizeFields.at(i)]).value_or(0);
  }
  return row;
}

}  // namespace gemmtune::logs
