#include <fmt/format.h>

#include <set>

#include "gemm/speed.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

Html tileOf(std::string_view label, const Html& figure, const Html& remark) {
  return html("<div class='tile'><span>{}</span><b>{}</b><small>{}</small></div>\n", label, figure,
              remark);
}

Html peerTile(const RunRecord& run) {
  const GeometricMean ratio = ratioToPeer(run);
  if (ratio.count() == 0) {
    return tileOf("Against the vendor", html("–"), html("not compared yet"));
  }
  std::set<std::string> peers;
  for (const SizeRecord& size : run.sizes) {
    if (size.comparison) peers.insert(size.comparison->peer);
  }
  return tileOf(
      "Against the vendor", html("{:.2f}×", ratio.value()),
      html("{}; geometric mean of {}",
           fmt::format("{}{}", fmt::join(peers, ", "), ratioLabel(arithmeticDiffers(run))),
           countText(ratio.count(), "size")));
}

Html speedTile(const std::vector<ProblemView>& problems) {
  Html tile;
  double top = -1;
  for (const ProblemView& problem : problems) {
    const SpeedUnit unit = unitOf(problem);
    for (const SizeRecord* size : problem.sizes) {
      const double speed = speedOf(*size, shownTime(*size));
      if (speed <= top) continue;
      top = speed;
      tile = tileOf("Top speed", html("{} <small>{}</small>", unit.text(speed), unit.name),
                    html("{} at {}", titleOf(problem.type), sizeCell(size->subject).content));
    }
  }
  return tile;
}

Html rooflineTile(const std::vector<ProblemView>& problems) {
  GeometricMean share;
  for (const ProblemView& problem : problems) {
    if (!problem.roofline) continue;
    for (const SizeRecord* size : problem.sizes) {
      share.add(problem.roofline->reachedBy(size->subject, shownTime(*size).median()));
    }
  }
  if (share.count() == 0) return tileOf("Of the roofline", html("–"), html("peaks not known"));
  return tileOf("Of the roofline", html("{:.0f}%", 100 * share.value()),
                html("geometric mean of {}", countText(share.count(), "size")));
}

Html sizesTile(const RunRecord& run) {
  std::set<std::string> winners;
  for (const SizeRecord& size : run.sizes) winners.insert(size.recipeHash);
  Html figure = html("{}", run.sizes.size());
  if (!run.untuned.empty()) {
    figure += html(" <small class='bad'>of {}</small>", run.sizes.size() + run.untuned.size());
  }
  Html remark = html("{}", countText(winners.size(), "winning solution"));
  if (!run.failures.empty()) {
    remark +=
        html("<br><span class='bad'>{} failed</span>", countText(run.failures.size(), "candidate"));
  }
  return tileOf("Sizes tuned", figure, remark);
}

}  // namespace

Html summarySection(const RunRecord& run, const std::vector<ProblemView>& problems) {
  return html("<div class='tiles'>{}{}{}{}</div>\n", peerTile(run), speedTile(problems),
              rooflineTile(problems), sizesTile(run));
}

}  // namespace gemmtune
