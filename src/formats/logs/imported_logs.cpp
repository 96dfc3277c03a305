#include "formats/logs/imported_logs.h"

#include <fmt/format.h>

namespace gemmtune::logs {

void ImportedLogs::count(const LoggedGemm& gemm, LogFormat format, const Place& place) {
  if (gemm.calls == 0 || flopsOf(gemm.shape) == 0) {
    emptyCalls += gemm.calls;
    return;
  }
  tally.add(gemm, format);
  callsByFormat[format] += gemm.calls;
  if (!gemm.readsC && format != LogFormat::Csv) logsWithoutBeta.insert(nameOf(format));
  if (gemm.raised) {
    remark(place,
           "a leading dimension or stride that is too small is raised, as the bench program does");
  }
}

void ImportedLogs::lose(const Place& place, const std::string& reason) {
  ++lostLines;
  if (firstLostLines.size() < kMaxListedLines) {
    firstLostLines.push_back({std::string(place.file), place.line, reason});
  }
}

void ImportedLogs::ignore(const std::string& what) {
  constexpr size_t kMostNamed = 100;
  if (ignored.size() < kMostNamed) ignored.insert(what);
}

void ImportedLogs::remark(const Place& place, std::string_view text) {
  Remark& remark = remarks[std::string(text)];
  if (remark.lines++ == 0) remark.firstPlace = fmt::format("{}:{}", place.file, place.line);
}

void ImportedLogs::add(const ImportedLogs& other) {
  tally.add(other.tally);
  amd.seen = amd.seen || other.amd.seen;
  for (const auto& [format, calls] : other.callsByFormat) callsByFormat[format] += calls;
  emptyCalls += other.emptyCalls;
  for (const auto& [file, line, reason] : other.firstLostLines) lose({file, line}, reason);
  lostLines += other.lostLines - std::ssize(other.firstLostLines);
  for (const std::string& what : other.ignored) ignore(what);
  for (const auto& [text, remark] : other.remarks) {
    remarks.try_emplace(text, Remark{remark.firstPlace}).first->second.lines += remark.lines;
  }
  logsWithoutBeta.insert(other.logsWithoutBeta.begin(), other.logsWithoutBeta.end());
}

std::vector<std::string> ImportedLogs::notices() const {
  std::vector<std::string> texts;
  texts.reserve(remarks.size());
  for (const auto& [text, remark] : remarks) {
    texts.push_back(
        fmt::format("{}: {}{}", remark.firstPlace, text,
                    remark.lines > 1 ? fmt::format(" (and {} more)", remark.lines - 1) : ""));
  }
  if (!ignored.empty()) texts.push_back(fmt::format("ignored: {}", fmt::join(ignored, ", ")));
  if (emptyCalls > 0) {
    texts.push_back(fmt::format("calls with a size of 0 are left out: {:.0f}", emptyCalls));
  }
  const Totals totals = tally.totals();
  if (totals.sharedCalls > 0) {
    texts.push_back(fmt::format("calls that show in two kinds of log are counted once: {:.0f}",
                                totals.sharedCalls));
  }
  if (amd.seen && !amd.fnuz) {
    texts.emplace_back(
        "f8_r and bf8_r are read as OCP floats; --fnuz is for a release that has no f8_fnuz_r");
  }
  if (!readsC && totals.sizesWithoutBeta > 0 && !logsWithoutBeta.empty()) {
    texts.push_back(fmt::format("sizes with no beta from {} are timed with 0, unless --beta says 1",
                                fmt::join(logsWithoutBeta, " or ")));
  }
  if (totals.shareForgotten > 0) {
    texts.push_back(fmt::format(
        "there are more than {} distinct sizes, so the shortest were forgotten on the way, with "
        "{:.3g}% of the time; counts may be too low",
        kMaxTalliedSizes, 100 * totals.shareForgotten));
  }
  return texts;
}

}  // namespace gemmtune::logs
