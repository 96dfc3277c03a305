#include <ranges>

#include "report/figures.h"
#include "report/page/plot.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

constexpr size_t kMostDates = 5;

Html trendChart(const std::vector<TrendStep>& steps) {
  const auto percentOf = [&](size_t index) { return 100 * steps[index].sinceFirst; };
  const auto dayOf = [&](size_t index) { return steps[index].run->record.finished.substr(0, 10); };
  std::vector<double> heights{99, 101};
  PlotAxis x{-0.4, static_cast<double>(steps.size()) - 0.6};
  const size_t stride = (steps.size() + kMostDates - 1) / kMostDates;
  const bool isOneDay = dayOf(0) == dayOf(steps.size() - 1);
  for (size_t index = 0; index < steps.size(); ++index) {
    heights.push_back(percentOf(index));
    const std::string& finished = steps[index].run->record.finished;
    if ((steps.size() - 1 - index) % stride != 0 || finished.empty()) continue;
    x.ticks.push_back({static_cast<double>(index), finished.substr(isOneDay ? 11 : 5, 5)});
  }

  Plot plot(x, PlotAxis::linearOver(heights, "%"));
  plot.line({x.least, 100}, {x.most, 100}, "level");
  for (size_t index = 0; index < steps.size(); ++index) {
    const PlotPoint point{static_cast<double>(index), percentOf(index)};
    if (index > 0) plot.line({point.x - 1, percentOf(index - 1)}, point, "ours");
    plot.dot(point, steps.size() > 60 ? 2 : 4, "ours",
             fmt::format("{}: {:.1f}%", steps[index].run->label(), point.y));
  }
  return plot.figure(
      "Speed, with the first run at 100%", {},
      isOneDay ? "runs, by the time they finished (UTC)" : "runs, by the day they finished (UTC)");
}

Html runsTable(const std::vector<TrendStep>& steps) {
  HtmlTable table({{"Run", "text", false},
                   {"Sizes", "extra"},
                   {"Speed"},
                   {"Faster"},
                   {"Slower"},
                   {"New winners", "extra"},
                   {"Ratio", "extra"}});
  for (const TrendStep& step : steps | std::views::reverse) {
    const RunRecord& run = step.run->record;
    const auto slower = static_cast<size_t>(std::ranges::count_if(
        step.clearChanges, [](const SizeChange& change) { return change.speedup() < 1; }));
    const size_t faster = step.clearChanges.size() - slower;
    std::vector<TableCell> row{{html("<span title='finished {} UTC; driver {}'>{}</span>",
                                     run.finished, run.device.driver, step.run->label())},
                               {html("{}", run.sizes.size())}};
    if (step.speedup.count() == 0) {
      row.insert(row.end(), 4, {html("–")});
    } else {
      row.insert(row.end(), {{html("{}", changeText(step.speedup.value()))},
                             {verdictOf(std::to_string(faster), 2, faster > 0)},
                             {verdictOf(std::to_string(slower), 0, slower > 0)},
                             {html("{}", step.newWinners)}});
    }
    row.push_back({ratioCell(run)});
    table.add(row);
  }
  return table.finish();
}

Html changesTable(const TrendStep& step) {
  if (step.clearChanges.empty()) return {};
  HtmlTable table({{"M×N×K", "text"},
                   {"Type", "text extra", false},
                   {"Speed"},
                   {"µs before", "extra"},
                   {"µs now"},
                   {"Winner", "text fill", false}});
  for (const SizeChange& change : step.clearChanges | std::views::take(kMostSizesShown)) {
    const auto& [before, after] = change;
    table.add({sizeCell(after->subject),
               {html("{}", titleOf(after->subject.type))},
               {verdictOf(changeText(change.speedup()), change.speedup(), true)},
               timeCell(before->time),
               timeCell(after->time),
               {html("{}", before->recipeHash == after->recipeHash ? "same" : "new")}});
  }
  return html("<h4>What changed in the last run</h4>\n{}", table.finish());
}

}  // namespace

Html trendSection(const RunSeries& series) {
  if (series.runs.size() < 2) return {};
  const std::vector<TrendStep> steps = trendOf(series);
  return html(
      "<h3>Trend <small>{}</small></h3>\n<div class='charts'>{}{}</div>\n{}<p class='note'>Each "
      "run "
      "is set against the last times that its sizes had by the same method, by geometric mean. A "
      "size is faster or "
      "slower if it moved by more than {:.0f}% and by more than twice the two spreads together; on "
      "a CPU, whose load moves every time, only if its kernels changed too. "
      "All else on this page is about the last run.</p>\n",
      countText(steps.size(), "run"), trendChart(steps), runsTable(steps),
      changesTable(steps.back()), 100 * kLeastClearChange);
}

}  // namespace gemmtune
