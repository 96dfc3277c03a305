#include "gemm/speed.h"
#include "report/page/plot.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

// Speeds are in GFLOP/s, and are 0 where they are unknown.
struct SizeSpeeds {
  const SizeRecord* size;
  double intensity, ours, peer, roof;
};

class SpeedSection {
 public:
  SpeedSection(const ProblemView& problem, const DeviceInfo& device)
      : roofline_(problem.roofline), unit_(unitOf(problem)), device_(device) {
    for (const SizeRecord* size : problem.sizes) {
      const double intensity = intensityOf(size->subject);
      const auto& comparison = size->comparison;
      speeds_.push_back({size, intensity, speedOf(*size, shownTime(*size)),
                         comparison ? speedOf(*size, comparison->theirs) : 0,
                         roofline_ ? roofline_->gflopsAt(intensity) : 0});
      if (comparison && ratioOf(*comparison) > 0) compared_.push_back(size);
    }
    std::ranges::sort(compared_, {},
                      [](const SizeRecord* size) { return ratioOf(*size->comparison); });
  }

  Html finish() const {
    return html(
        "<div class='charts'>{}{}</div>\n<div class='heading'><h4>Speed per "
        "size</h4><span>{}</span></div>\n{}"
        "<p class='note'>{}</p>\n",
        rooflineChart(), compared_.empty() ? invitation() : ratioChart(), legend(), table(),
        rooflineNote());
  }

 private:
  Html legend() const {
    Html keys = legendEntry("ours", "gemmtune");
    if (!compared_.empty()) keys += legendEntry("peer", "vendor");
    if (roofline_) keys += legendEntry("roof", "roofline");
    return keys;
  }

  Html rooflineChart() const {
    std::vector<double> intensities;
    std::vector<double> heights;
    for (const SizeSpeeds& one : speeds_) {
      if (one.ours <= 0) continue;
      intensities.push_back(one.intensity);
      for (const double speed : {one.ours, one.peer, one.roof}) {
        if (speed > 0) heights.push_back(speed / unit_.gflops);
      }
    }
    if (intensities.empty()) return {};
    const PlotAxis x = PlotAxis::logarithmicOver(intensities);
    const auto roofAt = [&](double intensity) {
      return PlotPoint{intensity, roofline_->gflopsAt(intensity) / unit_.gflops};
    };
    if (roofline_) heights.insert(heights.end(), {roofAt(x.least).y, roofAt(x.most).y});
    Plot plot(x, PlotAxis::logarithmicOver(heights));
    if (roofline_) {
      const double ridge =
          std::clamp(roofline_->gflops / roofline_->gigabytesPerSecond, x.least, x.most);
      plot.line(roofAt(x.least), roofAt(ridge), "roof");
      plot.line(roofAt(ridge), roofAt(x.most), "roof");
    }
    const double radius = speeds_.size() > 200 ? 2 : 3.5;
    for (const auto& [speed, kind] :
         {std::pair{&SizeSpeeds::peer, "peer"}, {&SizeSpeeds::ours, "ours"}}) {
      for (const SizeSpeeds& one : speeds_) {
        if (one.*speed <= 0) continue;
        plot.dot({one.intensity, one.*speed / unit_.gflops}, radius, kind,
                 fmt::format("{}: {} {}", describe(one.size->subject.shape), unit_.text(one.*speed),
                             unit_.name));
      }
    }
    return plot.figure(unit_.name, legend(), "operations per byte");
  }

  Html ratioChart() const {
    constexpr double kFewestSlots = 10;
    const auto count = static_cast<double>(compared_.size());
    const double spare = std::max(kFewestSlots - count, 0.0) / 2;
    const PlotAxis x{-spare, count + spare};
    Plot plot(x, PlotAxis::logarithmicOver({0.95, 1.05, ratioOf(*compared_.front()->comparison),
                                            ratioOf(*compared_.back()->comparison)},
                                           "×"));
    const double gap = count > 150 ? 0 : 0.12;
    std::map<std::string_view, size_t> tally;
    double place = 0;
    for (const SizeRecord* size : compared_) {
      const PeerTimes& times = *size->comparison;
      const double ratio = ratioOf(times);
      const auto* kind = areTied(times.ours, times.theirs) ? "tie" : ratio > 1 ? "ours" : "peer";
      ++tally[kind];
      plot.box({place + gap, 1}, {place + 1 - gap, ratio}, kind,
               fmt::format("{}: {:.3f}× {}", describe(size->subject.shape), ratio, times.peer));
      ++place;
    }
    plot.line({x.least, 1}, {x.most, 1}, "level");
    return plot.figure(fmt::format("Ratio to the vendor{}",
                                   ratioLabel(differsFromPeers(compared_.front()->subject.type))),
                       html("{}{}{}", legendEntry("peer", fmt::format("{} behind", tally["peer"])),
                            legendEntry("tie", fmt::format("{} tied", tally["tie"])),
                            legendEntry("ours", fmt::format("{} ahead", tally["ours"]))),
                       "sizes, from the worst to the best");
  }

  static Html invitation() {
    return html(
        "<figure class='absent'><b>No vendor's times yet</b><p>Run <code>gemmtune compare "
        "OUT</code> "
        "on this run's folder. It times the winners beside the vendor's library, and adds that "
        "column to this page.</p></figure>\n");
  }

  Html table() const {
    std::vector<Column> columns{{"M×N×K", "text"}, {"", "fill", false}, {unit_.name}};
    if (!compared_.empty()) columns.insert(columns.end(), {{"Vendor", "extra"}, {"Ratio"}});
    if (roofline_) columns.insert(columns.end(), {{"Roofline", "extra"}, {"Reached", "extra"}});
    double widest = 1e-9;
    for (const SizeSpeeds& one : speeds_) widest = std::max({widest, one.ours, one.peer, one.roof});

    HtmlTable rows(columns);
    for (const SizeSpeeds& one : speeds_) {
      Html bars;
      for (const auto& [speed, kind] :
           {std::pair{one.roof, "roof"}, {one.ours, "ours"}, {one.peer, "peer"}}) {
        if (speed > 0)
          bars += html("<i class='{}' style='width:{:.1f}%'></i>", kind, 100 * speed / widest);
      }
      std::vector<TableCell> row{sizeCell(one.size->subject),
                                 {html("<div class='bars'>{}</div>", bars)},
                                 {html("<b>{}</b>", unit_.text(one.ours))}};
      if (const auto& times = one.size->comparison; times && !compared_.empty()) {
        const double ratio = ratioOf(*times);
        row.push_back({html("{}", unit_.text(one.peer))});
        row.push_back(
            {verdictOf(fmt::format("{:.3f}", ratio), ratio, !areTied(times->ours, times->theirs))});
      } else if (!compared_.empty()) {
        row.insert(row.end(), 2, {html("–")});
      }
      if (roofline_) {
        row.push_back({html("{}", unit_.text(one.roof))});
        row.push_back({one.roof > 0 ? html("{:.0f}%", 100 * one.ours / one.roof) : html("–")});
      }
      rows.add(row);
    }
    return rows.finish();
  }

  Html rooflineNote() const {
    Html note;
    if (!compared_.empty()) {
      note = html(
          "A ratio is the vendor's time over ours, both taken in alternation; within "
          "the two spreads it is a tie. ");
    }
    if (roofline_) {
      return note += html(
                 "The roofline is {} {} and {} GB/s ({}), with each matrix moved once. It has no "
                 "launch time, which small sizes pay, and no cache.",
                 unit_.text(roofline_->gflops), unit_.name,
                 figureText(roofline_->gigabytesPerSecond), roofline_->source);
    }
    note += html("There is no roofline: the peak of this device in this type is not known.");
    if (device_.target.backend == Backend::Cpu) {
      note += html(" For fp32 and fp64 on x86-64, <code>gemmtune compare</code> measures it.");
    }
    return note;
  }

  std::optional<Roofline> roofline_;
  SpeedUnit unit_;
  const DeviceInfo& device_;
  std::vector<SizeSpeeds> speeds_;
  std::vector<const SizeRecord*> compared_;  // the worst ratio first
};

}  // namespace

Html speedSection(const ProblemView& problem, const DeviceInfo& device) {
  return SpeedSection(problem, device).finish();
}

}  // namespace gemmtune
