#include "cli/program_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "report/table.h"

namespace gemmtune {
namespace {

constexpr size_t kMostCallRows = 30;

constexpr const char* kNoCallsSeen =
    "no GEMM of the program reached a shim. gemmtune cannot intercept a BLAS that is linked "
    "statically, or a program's own kernels";

std::string describeMicroseconds(double microseconds) {
  if (microseconds < 999.5) return fmt::format("{:.3g} us", microseconds);
  if (microseconds < 999.5e3) return fmt::format("{:.3g} ms", microseconds / 1e3);
  return fmt::format("{:.2f} s", microseconds / 1e6);
}

double countOf(const CallOutcome& outcome) {
  return static_cast<double>(outcome.call->recorded.count);
}

// Returns the vendor's time for all such calls together. On a GPU it is known only from a verdict.
std::optional<double> vendorTimeOf(const CallOutcome& outcome) {
  if (outcome.vendorMicroseconds) return *outcome.vendorMicroseconds * countOf(outcome);
  return outcome.call->onGpu() ? std::nullopt : std::optional(outcome.call->recorded.microseconds);
}

struct ProgramTotals {
  uint64_t calls = 0;
  uint64_t served = 0;
  double vendor = 0;  // microseconds
  double saved = 0;
  std::map<std::string, uint64_t> undescribed;  // by function and reason
};

// It also sorts the calls, the longest first.
ProgramTotals totalsOf(OptimizeReport& report) {
  std::ranges::stable_sort(report.outcomes, std::greater(), [](const CallOutcome& outcome) {
    return vendorTimeOf(outcome).value_or(outcome.call->weight);
  });
  ProgramTotals totals{.calls = report.recorded.lost};
  for (const RecordedCall& call : report.recorded.calls) {
    totals.calls += call.count;
    if (call.sample.call.struct_size != 0) continue;
    totals.undescribed[fmt::format("{}: {}", call.vendor.function, call.sample.reason.data())] +=
        call.count;
  }
  if (report.recorded.lost > 0) {
    totals.undescribed["too many sizes to record"] = report.recorded.lost;
  }
  for (const CallOutcome& outcome : report.outcomes) {
    totals.vendor += vendorTimeOf(outcome).value_or(0);
    if (!outcome.served) continue;
    totals.served += outcome.call->recorded.count;
    if (!outcome.microseconds) continue;
    totals.saved += (*outcome.vendorMicroseconds - *outcome.microseconds) * countOf(outcome);
  }
  return totals;
}

// If this is true, a size gets a row for each thread count.
bool differInThreads(const std::vector<CallOutcome>& outcomes) {
  std::set<int> counts;
  for (const CallOutcome& outcome : outcomes) {
    if (!outcome.call->onGpu()) counts.insert(outcome.call->recorded.sample.units);
  }
  return counts.size() > 1;
}

std::vector<std::string> rowOfOutcome(const CallOutcome& outcome, bool withThreads) {
  const auto cell = [&](std::optional<double> microseconds) {
    if (!microseconds) return std::string("-");
    return (outcome.betweenRungs && outcome.microseconds ? "~" : "") +
           describeMicroseconds(*microseconds);
  };
  const auto& ours = outcome.microseconds;
  const Case& subject = outcome.call->subject;
  std::string size = describe(subject.shape);
  if (withThreads && !outcome.call->onGpu()) {
    size += fmt::format(" on {} thread(s)", outcome.call->recorded.sample.units);
  }
  return {describeTypeOf(subject),
          size,
          std::to_string(outcome.call->recorded.count),
          cell(vendorTimeOf(outcome)),
          cell(ours ? std::optional(*ours * countOf(outcome)) : std::nullopt),
          ours ? fmt::format("{:.2f}", *outcome.vendorMicroseconds / *ours) : "-",
          fmt::format("{}{}{}", outcome.served ? "served" : "stock",
                      outcome.remark.empty() ? "" : ": ", escapeControls(outcome.remark))};
}

std::string conclusionOf(const OptimizeReport& report, const ProgramTotals& totals) {
  // The calls that the program would have made are unknown, and its error is printed next.
  if (report.programFailed && totals.served == 0) {
    return totals.calls == 0 ? ""
                             : "Every call that the program made before it failed stays stock.\n";
  }
  if (totals.calls == 0) return fmt::format("There is nothing to gain: {}.\n", kNoCallsSeen);
  if (totals.served == 0) {
    return report.sizesLeft > 0
               ? "Tuning is unfinished, and no kernel has won yet, so every call stays stock.\n"
               : "There is nothing to gain: every call stays stock.\n";
  }
  return fmt::format(
      "{} of {} calls are served, which {} {} of the {} that the GEMMs take{}.\n", totals.served,
      totals.calls, totals.saved >= 0 ? "saves" : "costs",
      describeMicroseconds(std::abs(totals.saved)), describeMicroseconds(totals.vendor),
      report.seconds ? ", in a run of " + describeMicroseconds(*report.seconds * 1e6) : "");
}

}  // namespace

std::string optimizeText(OptimizeReport report) {
  const ProgramTotals totals = totalsOf(report);
  const std::vector<CallOutcome>& outcomes = report.outcomes;
  Table table({"<type", "<size", "calls", "their time", "ours", "ratio", "<under run"});
  const bool withThreads = differInThreads(outcomes);
  for (size_t index = 0; index < std::min(outcomes.size(), kMostCallRows); ++index) {
    table.add(rowOfOutcome(outcomes[index], withThreads));
  }
  std::string text = outcomes.empty() ? "" : table.text();
  if (outcomes.size() > kMostCallRows) {
    text += fmt::format("and {} more, which --json lists\n", outcomes.size() - kMostCallRows);
  }
  for (const auto& [reason, count] : totals.undescribed) {
    text += fmt::format("{} call(s) stay stock: {}\n", count, escapeControls(reason));
  }
  text += conclusionOf(report, totals);
  if (report.secondsOfRerun) {
    text += fmt::format("The second run took {}, and the first {}.\n",
                        describeMicroseconds(*report.secondsOfRerun * 1e6),
                        describeMicroseconds(report.seconds.value_or(0) * 1e6));
  }
  for (const std::filesystem::path& file : report.libraries) {
    text += fmt::format("library: {}\n", escapeControls(file.string()));
  }
  return text;
}

Json optimizeJson(OptimizeReport report) {
  const auto orNull = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const ProgramTotals totals = totalsOf(report);
  Json sizes = Json::array();
  for (const CallOutcome& outcome : report.outcomes) {
    const ProgramCall& call = *outcome.call;
    const Shape& shape = call.subject.shape;
    sizes.push_back({{"type", describeTypeOf(call.subject)},
                     {"m", shape.m},
                     {"n", shape.n},
                     {"k", shape.k},
                     {"batch", shape.batch},
                     {"calls", call.recorded.count},
                     {"device", call.deviceName()},
                     {"function", call.recorded.vendor.function},
                     {"vendor", call.recorded.vendor.object},
                     {"threads", call.onGpu() ? Json() : Json(call.recorded.sample.units)},
                     {"recordedMicroseconds", call.onGpu() ? Json() : Json(call.microseconds)},
                     {"vendorMicroseconds", orNull(outcome.vendorMicroseconds)},
                     {"microseconds", orNull(outcome.microseconds)},
                     {"betweenRungs", outcome.betweenRungs},
                     {"served", outcome.served},
                     {"remark", outcome.remark}});
  }
  return {{"calls", totals.calls},
          {"served", totals.served},
          {"gemmSeconds", totals.vendor / 1e6},
          {"savedSeconds", totals.saved / 1e6},
          {"programSeconds", orNull(report.seconds)},
          {"rerunSeconds", orNull(report.secondsOfRerun)},
          {"sizesLeft", report.sizesLeft},
          {"libraries", report.libraries},
          {"sizes", sizes},
          {"otherCalls", totals.undescribed}};
}

std::string statsText(const Recorded& recorded, bool lacksLibrary) {
  // Strides and alignment are not shown, so calls that differ only in them share a row.
  std::map<std::vector<std::string>, uint64_t> byRow;
  std::map<std::string, uint64_t> byReason;
  if (recorded.lost > 0) byReason["not known, since there were too many sizes"] = recorded.lost;
  uint64_t all = recorded.lost;
  uint64_t served = 0;
  for (const RecordedCall& call : recorded.calls) {
    const auto described = programCallOf(call);
    const std::string reason =
        lacksLibrary ? "there is no library to serve it" : call.sample.reason.data();
    const std::string outcome = reason.empty() ? "served" : "passed on: " + reason;
    byRow[{call.vendor.function, described ? describeTypeOf(described->subject) : "-",
           described ? describe(described->subject.shape) : "-", outcome}] += call.count;
    byReason[outcome] += call.count;
    all += call.count;
    if (reason.empty()) served += call.count;
  }
  if (all == 0) {
    return fmt::format(
        "gemmtune: served 0 of 0 calls: {}. Nor can one on another kind of device than a library "
        "file's\n",
        kNoCallsSeen);
  }

  std::vector<std::pair<std::vector<std::string>, uint64_t>> rows(byRow.begin(), byRow.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  Table table({"calls", "<function", "<type", "<size", "<outcome"});
  for (size_t index = 0; index < std::min(rows.size(), kMostCallRows); ++index) {
    auto& [cells, count] = rows[index];
    cells.insert(cells.begin(), std::to_string(count));
    table.add(cells);
  }
  std::string text = fmt::format("gemmtune: served {} of {} calls\n{}", served, all, table.text());
  if (rows.size() <= kMostCallRows) return text;
  text += fmt::format("and {} more sizes. In all:\n", rows.size() - kMostCallRows);
  for (const auto& [outcome, count] : byReason) text += fmt::format("{} {}\n", count, outcome);
  return text;
}

}  // namespace gemmtune
