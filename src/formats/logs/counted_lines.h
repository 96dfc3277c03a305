#pragma once

#include <cstdint>
#include <deque>
#include <istream>
#include <string>
#include <string_view>

#include "formats/logs/imported_logs.h"
#include "formats/logs/lines.h"

namespace gemmtune::logs {

// The lines of a log, with the counts that `uniq -c` has put before them. A number in that place
// may also be a rank or a line's number, which the lines after it show.
class CountedLines {
 public:
  struct Line {
    std::string text;  // without its count
    int64_t number = 0;
    bool ended = false;
    bool tooLong = false;
    int64_t repeats = 0;  // 0 without a count
  };

  CountedLines(std::istream& stream, const std::string& name, ImportedLogs& importedLogs)
      : lines_(stream, name), name_(name), importedLogs_(importedLogs) {}

  // Returns null at the end. The line lasts until the next call.
  const Line* next();

 private:
  enum class Numbers { None, Counts, Others };

  bool readAhead();
  void judgeNumbers();

  Lines lines_;
  const std::string& name_;
  ImportedLogs& importedLogs_;
  std::deque<Line> ahead_;           // the line at hand comes first
  Numbers numbers_ = Numbers::None;  // of the current run of lines that start with one
};

}  // namespace gemmtune::logs
