// cuBLAS's log, in which a call takes many lines: I! opens its record, and i! goes on with it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/imported_logs.h"

namespace gemmtune::logs {

// Processes that share a file mix their lines. They are told apart by what a launcher puts before
// each line. Where that is nothing, records that overlap are read only if they are all alike.
class CublasLog {
 public:
  CublasLog(std::string_view file, ImportedLogs& importedLogs)
      : file_(file), importedLogs_(importedLogs) {}

  void open(std::string_view prefix, std::string_view text, int64_t line);
  // Returns whether the line is one of this log's.
  bool goOn(std::string_view text, int64_t line, bool ended);
  void finish();

 private:
  // A first line, and the arguments up to the next one.
  struct Call {
    std::string function;
    int64_t line = 0;
    std::vector<std::pair<Field, std::string>> arguments;
    std::string mathMode;
  };
  struct Sender {
    std::vector<Call> calls;    // since the last time that no GEMM lacked an argument
    std::map<Field, int> owed;  // to those calls
    std::string mathMode;
    bool opened = false;

    bool isPaid() const;
  };

  Sender& senderOf(std::string_view prefix);
  void add(Call call, Sender& sender);
  void settle(Sender& sender);
  void count(const Call& call, const Call& arguments);

  std::string_view file_;
  ImportedLogs& importedLogs_;
  std::map<std::string, Sender> senders_;
  // First lines whose prefix has not been seen on any other line yet.
  std::vector<std::pair<std::string, Call>> unattributed_;
};

}  // namespace gemmtune::logs
