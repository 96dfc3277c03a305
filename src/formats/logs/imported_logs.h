#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/meaning.h"
#include "formats/logs/tally.h"

namespace gemmtune::logs {

struct Place {
  std::string_view file;
  int64_t line = 0;
};

struct LostLine {
  std::string file;
  int64_t line = 0;
  std::string reason;
};

// What has been read so far, from any number of logs.
struct ImportedLogs {
  struct Remark {
    std::string firstPlace;
    int64_t lines = 0;
  };

  Tally tally;
  AmdFloats amd;
  bool xf32 = false;           // rocBLAS was in this math mode, unless a trace says otherwise
  std::optional<bool> readsC;  // in calls whose log shows no beta

  std::map<LogFormat, double> callsByFormat;
  double emptyCalls = 0;  // with a size of 0
  int64_t lostLines = 0;
  std::vector<LostLine> firstLostLines;  // kMaxListedLines at most
  std::set<std::string> ignored;         // unknown columns and fields
  std::map<std::string, Remark> remarks;
  std::set<std::string_view> logsWithoutBeta;

  // Throws Unreadable.
  void count(const LoggedGemm& gemm, LogFormat format, const Place& place);
  void lose(const Place& place, const std::string& reason);
  void ignore(const std::string& what);
  // The text must not vary with the input, so that memory stays bounded.
  void remark(const Place& place, std::string_view text);
  void add(const ImportedLogs& other);

  // The line is lost if the step throws Unreadable.
  template <typename Step>
  void attempt(const Place& place, Step step) {
    try {
      step();
    } catch (const Unreadable& reason) {
      lose(place, reason.what());
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", place.file, place.line, error.what());
    }
  }

  std::vector<RankedSize> ranked(const Selection& selection) const {
    return tally.ranked(selection, readsC.value_or(false));
  }
  // Returns what the user should know, apart from the lost lines.
  std::vector<std::string> notices() const;
};

inline constexpr std::string_view kMayBeCutShort =
    "no line end follows this size; if the log was cut off there, it may be wrong";

}  // namespace gemmtune::logs
