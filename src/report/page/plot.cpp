#include "report/page/plot.h"

#include <algorithm>
#include <cmath>

namespace gemmtune {
namespace {

constexpr double kAxisMargin = 0.06;
constexpr size_t kMostTicks = 6;

std::vector<PlotAxis::Tick> evenTicks(double least, double most, std::string_view suffix) {
  const double rough = (most - least) / kMostTicks;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
  std::vector<PlotAxis::Tick> ticks;
  for (int64_t index = std::llround(std::ceil(least / step));; ++index) {
    const double value = static_cast<double>(index) * step;
    if (value > most) return ticks;
    ticks.push_back({value, fmt::format("{:g}{}", value, suffix)});
  }
}

std::vector<PlotAxis::Tick> decadeTicks(double least, double most,
                                        const std::vector<double>& multiples,
                                        std::string_view suffix) {
  std::vector<PlotAxis::Tick> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(least))); power <= std::log10(most);
       ++power) {
    for (const double multiple : multiples) {
      const double value = multiple * std::pow(10, power);
      if (value < least || value > most) continue;
      ticks.push_back({value, fmt::format("{:g}{}", value, suffix)});
    }
  }
  return ticks;
}

}  // namespace

PlotAxis PlotAxis::linearOver(const std::vector<double>& values, std::string_view suffix) {
  const auto [low, high] = std::ranges::minmax(values);
  const double margin = high > low ? kAxisMargin * (high - low) : 1;
  return {low - margin, high + margin, false, evenTicks(low - margin, high + margin, suffix)};
}

PlotAxis PlotAxis::logarithmicOver(const std::vector<double>& values, std::string_view suffix) {
  const auto [low, high] = std::ranges::minmax(values);
  const double margin = std::max(std::pow(high / low, kAxisMargin), 1.01);
  PlotAxis axis{low / margin, high * margin, true};
  if (axis.most < 5 * axis.least) {
    axis.ticks = evenTicks(axis.least, axis.most, suffix);
    return axis;
  }
  for (const std::vector<double>& multiples : {std::vector{1.0, 2.0, 5.0}, {1.0, 3.0}, {1.0}}) {
    axis.ticks = decadeTicks(axis.least, axis.most, multiples, suffix);
    if (axis.ticks.size() <= kMostTicks) break;
  }
  return axis;
}

double PlotAxis::percentAt(double value) const {
  return 100 * (logarithmic ? std::log(value / least) / std::log(most / least)
                            : (value - least) / (most - least));
}

Plot::Plot(PlotAxis x, PlotAxis y) : x_(std::move(x)), y_(std::move(y)) {
  for (const auto& [value, label] : y_.ticks) {
    line({x_.least, value}, {x_.most, value}, "grid");
    marks_ +=
        html("<text class='y' x='-8' y='{:.2f}%'>{}</text>", 100 - y_.percentAt(value), label);
  }
  for (const auto& [value, label] : x_.ticks) {
    line({value, y_.least}, {value, y_.most}, "grid");
    marks_ += html("<text x='{:.2f}%' y='100%' dy='17'>{}</text>", x_.percentAt(value), label);
  }
}

PlotPoint Plot::placeOf(PlotPoint point) const {
  return {x_.percentAt(point.x), 100 - y_.percentAt(point.y)};
}

void Plot::line(PlotPoint from, PlotPoint to, std::string_view kind) {
  const PlotPoint start = placeOf(from);
  const PlotPoint end = placeOf(to);
  marks_ += html("<line class='{}' x1='{:.2f}%' y1='{:.2f}%' x2='{:.2f}%' y2='{:.2f}%'/>\n", kind,
                 start.x, start.y, end.x, end.y);
}

void Plot::dot(PlotPoint at, double radius, std::string_view kind, std::string_view hint) {
  const auto [x, y] = placeOf(at);
  marks_ += html("<circle class='{}' cx='{:.2f}%' cy='{:.2f}%' r='{}'><title>{}</title></circle>\n",
                 kind, x, y, radius, hint);
}

void Plot::box(PlotPoint corner, PlotPoint opposite, std::string_view kind, std::string_view hint) {
  const PlotPoint one = placeOf(corner);
  const PlotPoint other = placeOf(opposite);
  marks_ += html(
      "<rect class='{}' x='{:.3f}%' y='{:.2f}%' width='{:.3f}%' height='{:.2f}%'><title>{}</title>"
      "</rect>\n",
      kind, std::min(one.x, other.x), std::min(one.y, other.y), std::abs(one.x - other.x),
      std::abs(one.y - other.y), hint);
}

Html Plot::figure(std::string_view title, const Html& legend, std::string_view xTitle) const {
  return html(
      "<figure><figcaption><b>{0}</b><span>{1}</span></figcaption><div class='plot'>"
      "<svg role='img' aria-label='{0}'>{2}</svg></div><p class='axis'>{3}</p></figure>\n",
      title, legend, marks_, xTitle);
}

Html legendEntry(std::string_view kind, std::string_view text) {
  return html("<span class='key'><i class='{}'></i>{}</span>", kind, text);
}

}  // namespace gemmtune
