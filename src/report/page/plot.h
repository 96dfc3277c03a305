// Charts as inline SVG. Positions are percentages, so a chart fits any width and its text keeps its
// size.
#pragma once

#include "report/page/html.h"

namespace gemmtune {

struct PlotAxis {
  struct Tick {
    double value;
    std::string label;
  };

  double least = 0;
  double most = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;

  // Each reaches a little beyond the values, and has ticks at round numbers.
  static PlotAxis linearOver(const std::vector<double>& values, std::string_view suffix = "");
  static PlotAxis logarithmicOver(const std::vector<double>& values, std::string_view suffix = "");

  double percentAt(double value) const;
};

struct PlotPoint {
  double x = 0;
  double y = 0;
};

// A `kind` is a class of the style sheet, and a `hint` shows under the pointer.
class Plot {
 public:
  Plot(PlotAxis x, PlotAxis y);

  void line(PlotPoint from, PlotPoint to, std::string_view kind);
  void dot(PlotPoint at, double radius, std::string_view kind, std::string_view hint);
  void box(PlotPoint corner, PlotPoint opposite, std::string_view kind, std::string_view hint);

  Html figure(std::string_view title, const Html& legend, std::string_view xTitle) const;

 private:
  PlotPoint placeOf(PlotPoint point) const;

  PlotAxis x_, y_;
  Html marks_;
};

Html legendEntry(std::string_view kind, std::string_view text);

}  // namespace gemmtune
