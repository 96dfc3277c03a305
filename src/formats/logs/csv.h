// One table of sizes: what its header says, and what each line below it is.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/logged_gemm.h"
#include "formats/logs/record.h"

namespace gemmtune::logs {

// This is the newest gemmtune_format that this release reads.
inline constexpr int kCsvFormat = 1;

class Csv {
 public:
  struct Row {
    Record record;
    bool isShort = false;     // it stops before a column that matters
    bool endsInSize = false;  // so that a cut in its last cell would not show
  };

  // Returns a table if the row names m, n and k. Throws InputError if it names a field twice.
  static std::optional<Csv> withHeader(std::string_view row, std::string_view file);
  // Returns a table if the row is just M, N and K. Throws InputError if it has more numbers, whose
  // order is unknown.
  static std::optional<Csv> withoutHeader(std::string_view row);

  // Returns whether the text ends inside a quoted cell, so that the row goes on in the next line.
  bool isOpen(std::string_view text) const;
  // Returns whether the row has a cell for each column, and numbers for m, n and k.
  bool fits(std::string_view row);

  // Returns nothing for a row without a size, such as a total. The Row lasts until the next call.
  // Throws Unreadable, or InputError for a newer format.
  std::optional<Row> read(std::string_view text, bool ended);

  LogFormat format() const { return format_; }
  // Returns whether a tool that is known wrote it, with every cell of every row.
  bool isMachineWritten() const { return format_ != LogFormat::Csv || has(Field::Format); }
  // Words with spaces between them may as well be a title, until a row fits them.
  bool mayBeTitle() const { return separator_ == ' ' && !ignored_.empty(); }
  const std::vector<std::string>& ignoredColumns() const { return ignored_; }

 private:
  explicit Csv(char separator) : separator_(separator) {}

  bool has(Field field) const;
  void nameColumns(std::string_view file);
  void split(std::string_view row);
  std::string_view cellOf(Field field) const;
  bool isAnotherHeader() const;
  bool isSummary(std::string_view label);
  void refuseSplitNumber() const;
  Row recordOfCells();

  char separator_;
  LogFormat format_ = LogFormat::Csv;
  std::vector<std::optional<Field>> columns_;
  std::vector<std::string> ignored_;
  std::optional<size_t> prefixedColumn_;  // whose cells start with a rank or a time stamp
  bool quotesNames_ = false;
  bool ofHipblasLt_ = false;

  std::vector<std::string> cells_;  // of the row at hand
  int64_t rows_ = 0;
  bool hadShortRow_ = false;
  bool hadEmptyEnd_ = false;
  std::array<double, 3> sums_{};  // of m, n and k
  size_t foreignCells_ = 0;       // in the header of a later table, which has no sizes
};

}  // namespace gemmtune::logs
