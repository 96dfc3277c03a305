#include "formats/logs/counted_lines.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "formats/logs/vendors.h"
#include "formats/logs/words.h"

namespace gemmtune::logs {
namespace {

// GNU's uniq pads a count to the first width, and BSD's to the second.
constexpr size_t kGnuCountWidth = 7;
constexpr size_t kBsdCountWidth = 4;

struct NumberedLine {
  int64_t number;
  size_t width;  // with the spaces before it
  bool padded;
  std::string_view rest;

  bool fits(size_t least) const { return padded ? width == least : width >= least; }
};

// A tab or a colon after the number is not uniq's, but that of cat -n, grep -n or srun -l.
std::optional<NumberedLine> numberedLineOf(std::string_view text) {
  constexpr size_t kMostDigits = 12;
  const size_t start = text.find_first_not_of(' ');
  if (start == text.npos || !isDigit(text[start])) return std::nullopt;
  const size_t end = text.find_first_not_of("0123456789", start);
  if (end == text.npos || text[end] != ' ' || end - start > kMostDigits) return std::nullopt;
  return NumberedLine{integerIn(text.substr(start, end - start)).value_or(0), end, start > 0,
                      text.substr(end + 1)};
}

bool startsCalls(const NumberedLine& line) {
  const bool isRow = std::ranges::count(cut(line.rest, " ").first, ',') >= 2;
  return (isRow && line.padded && line.fits(kGnuCountWidth)) || !piecesOf(line.rest, true).empty();
}

}  // namespace

const CountedLines::Line* CountedLines::next() {
  if (!ahead_.empty()) ahead_.pop_front();
  if (ahead_.empty() && !readAhead()) return nullptr;
  Line& line = ahead_.front();
  const std::optional<NumberedLine> numbered = numberedLineOf(line.text);
  if (!numbered) {
    numbers_ = Numbers::None;
    return &line;
  }
  if (numbers_ == Numbers::None && startsCalls(*numbered)) judgeNumbers();
  if (numbers_ == Numbers::Counts) {
    line.repeats = numbered->number;
    line.text.erase(0, numbered->width + 1);
  }
  return &line;
}

bool CountedLines::readAhead() {
  if (!lines_.next()) return false;
  ahead_.push_back({std::string(lines_.text()), lines_.number(), lines_.ended(), lines_.tooLong()});
  return true;
}

void CountedLines::judgeNumbers() {
  constexpr size_t kMostLines = 128;
  std::vector<NumberedLine> run;
  while (run.size() < kMostLines && (run.size() < ahead_.size() || readAhead())) {
    const std::optional<NumberedLine> line = numberedLineOf(ahead_[run.size()].text);
    if (!line) break;
    run.push_back(*line);
  }
  const auto all = [&](auto test) { return std::ranges::all_of(run, test); };
  const auto paddedTo = [&](size_t width) {
    // Text that was pasted may have lost the spaces at its very start.
    return all([&](const NumberedLine& line) {
             return line.fits(width) || (&line == run.data() && !line.padded);
           }) &&
           std::ranges::any_of(run, &NumberedLine::padded);
  };
  const auto skips = [](const NumberedLine& line, const NumberedLine& next) {
    return next.number != line.number + 1;
  };
  const bool stepsByOne = std::ranges::adjacent_find(run, skips) == run.end();
  std::set<std::string_view> distinct;
  for (const NumberedLine& line : run) distinct.insert(line.rest);
  const bool mayBeCounts = all([](const NumberedLine& line) { return line.number > 0; }) &&
                           !(stepsByOne && run.size() > 2);
  numbers_ = Numbers::Counts;
  if (mayBeCounts && paddedTo(kGnuCountWidth)) return;

  const Place place{name_, ahead_.front().number};
  // Falling counts are what `sort -rn` leaves, even where the padding has been lost.
  const bool falls = std::ranges::is_sorted(run, std::greater(), &NumberedLine::number) &&
                     run.front().number > run.back().number;
  if (mayBeCounts && distinct.size() == run.size() && (falls || paddedTo(kBsdCountWidth))) {
    return importedLogs_.remark(place,
                                "the number before each call is taken as its count, from uniq -c");
  }
  numbers_ = Numbers::Others;
  importedLogs_.remark(
      place,
      "the number before each call may be a rank or a line number, so the call counts "
      "once; if these are counts, order the lines with sort -rn");
}

}  // namespace gemmtune::logs
