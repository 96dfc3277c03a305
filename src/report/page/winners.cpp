#include "kernels/parameters.h"
#include "report/importance.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

// A long name may break before each of its parts.
Html nameOfWinner(const Solution& winner) {
  std::string parameters = "family: " + winner.family;
  for (const auto& [name, value] : winner.parameters) {
    parameters += fmt::format("\n{}: {}", name, toText(value));
  }
  const std::string_view name = ownPartOf(winner.name);
  Html parts;
  size_t start = 0;
  for (size_t end = 1; end + 1 < name.size(); ++end) {
    if (name[end] != '_' || name[end + 1] < 'A') continue;
    parts += html("{}<wbr>", name.substr(start, end - start));
    start = end;
  }
  parts += html("{}", name.substr(start));
  return html("<code title='{}'>{}</code>", parameters, parts);
}

// Shows how a runner-up differs from the winner. Another family has other parameters, so it goes by
// its name.
Html differenceOf(const Solution& rival, const Solution& winner) {
  Html difference;
  if (rival.family == winner.family) {
    auto winning = traitsOf(winner);
    for (const auto& [name, value] : traitsOf(rival)) {
      if (winning[name] != value) difference += html("<span>{} <b>{}</b></span> ", name, value);
    }
  }
  return difference.markup.empty() ? html("<code>{}</code>", ownPartOf(rival.name)) : difference;
}

double gapOf(const RunnerUp& rival) { return rival.time.median() / rival.winnersTime.median(); }

TableCell runnersUpCell(const SizeRecord& size) {
  if (size.runnersUp.empty()) {
    return {html("<small>{}</small>", size.racedCropped ? "they raced on a cropped size" : "none")};
  }
  Html lines;
  for (const RunnerUp& rival : size.runnersUp) {
    const bool isRough = rival.round == Round::Screen;
    const char* remark = isRough                                  ? "screen"
                         : rival.round == Round::Heat             ? "heat"
                         : areTied(rival.time, rival.winnersTime) ? "tie"
                                                                  : "";
    lines += html("<div class='rival'><span>{}</span><small>{} {}</small><div>{}</div></div>",
                  changeText(gapOf(rival)),
                  isRough ? "" : fmt::format("±{:.1f}%", 100 * rival.time.spread()), remark,
                  differenceOf(*rival.candidate, size.winner));
  }
  return {lines, fmt::format("{:.4f}", gapOf(size.runnersUp.front()))};
}

}  // namespace

Html winnersSection(const ProblemView& problem) {
  HtmlTable table({{"M×N×K", "text"},
                   {"µs"},
                   {"Winner", "text name", false},
                   {"Runners-up: more time, and what differs", "text rivals"}});
  for (const SizeRecord* size : problem.sizes) {
    table.add({sizeCell(size->subject),
               timeCell(size->time),
               {nameOfWinner(size->winner)},
               runnersUpCell(*size)});
  }
  return html(
      "<h4>Winners and runners-up</h4>\n{}<p class='note'>Times are the tuning's medians, ± half "
      "the range of the middle half of the samples. A runner-up is set against the winner in the "
      "last round that both ran: the final, else a <i>heat</i> of a few samples, else the "
      "<i>screen</i> of one rough sample. Only the winner's result is sure to have been checked."
      "</p>\n",
      table.finish());
}

}  // namespace gemmtune
