// How the page writes numbers, sizes and types.
#pragma once

#include "report/figures.h"
#include "report/page/html.h"

namespace gemmtune {

// Writes three digits or more, and no exponent.
std::string figureText(double number);
// Returns text such as "1 size" and "6,912 sizes".
std::string countText(uint64_t count, std::string_view noun);
// A factor of 1.021 is "+2.1%".
std::string changeText(double factor);

struct SpeedUnit {
  std::string name;
  double gflops = 1;

  std::string text(double speed) const { return figureText(speed / gflops); }
};

// Picks the unit that suits the problem's fastest size.
SpeedUnit unitOf(const ProblemView& problem);

// Returns text such as "fp16 NN", and what else sets a type apart, such as "fp32 output, bias".
std::string titleOf(const ProblemType& type);
std::string featuresText(const ProblemType& type);

// A candidate's name is its operation's, and then its own.
std::string_view operationIn(std::string_view name);
std::string_view ownPartOf(std::string_view name);

TableCell sizeCell(const Case& subject);
// Shows the median in microseconds, and its spread if there is more than one sample.
TableCell timeCell(const Measurement& time);
// Colours the text by which side of 1 the factor is on, if the difference is `clear`.
Html verdictOf(const std::string& text, double factor, bool clear);

// Shows the ratio to the peer over the whole run.
Html ratioCell(const RunRecord& run);

}  // namespace gemmtune
