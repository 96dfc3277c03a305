// The tables of one file, among whatever else it holds.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "formats/logs/csv.h"
#include "formats/logs/imported_logs.h"

namespace gemmtune::logs {

class Tables {
 public:
  Tables(std::string_view file, ImportedLogs& importedLogs);

  // Returns whether the line is a whole row of the current table.
  bool claims(std::string_view line) { return table_ && table_->fits(line); }
  void read(std::string_view line, int64_t number, bool ended, int64_t repeats);

  // A bench program's results repeat the command before them, and add only its time.
  void follow(const LoggedGemm& command, LogFormat format);

  // In a library's log, a table of no known tool is the program's own output, and is passed over.
  // Throws InputError if the file has nothing but an ambiguous table.
  void finish(bool inLog);

 private:
  struct Command {
    LoggedGemm gemm;
    LogFormat format;
    bool answered = false;
  };

  ImportedLogs& sink() {
    return table_ && table_->isMachineWritten() ? importedLogs_ : unconfirmed_;
  }
  void take(std::string_view row, bool ended);
  bool takeHeader(std::string_view row);
  void start(Csv table);
  void readRow(std::string_view text, bool ended);
  void countResult(const Record& record, const LoggedGemm& gemm);
  void loseOpenRow();

  Place place_;          // of the row at hand
  int64_t repeats_ = 1;  // of that row
  ImportedLogs& importedLogs_;
  ImportedLogs unconfirmed_;  // until the file turns out to be no log
  std::optional<Place> firstUnconfirmed_;
  std::optional<LostLine> ambiguity_;
  std::optional<Csv> table_;
  std::optional<Csv> title_;  // which becomes the table if a row fits it
  bool pastFirstText_ = false;
  bool hadRow_ = false;
  std::string openRow_;           // the lines so far of a row that goes on inside quotes
  std::deque<Command> commands_;  // the latest first
  std::optional<LoggedGemm> lastResult_;
  bool atWinner_ = false;
};

}  // namespace gemmtune::logs
