// How the page writes numbers, sizes and types.
#pragma once

#include "report/figures.h"
#include "report/page/html.h"

namespace gemmtune {

// With three digits or more, and no exponent.
std::string figureText(double number);
// Such as "1 size" and "6,912 sizes".
std::string countText(uint64_t count, std::string_view noun);
// A factor of 1.021 is "+2.1%".
std::string changeText(double factor);

struct SpeedUnit {
  std::string name;
  double gflops = 1;

  std::string text(double speed) const { return figureText(speed / gflops); }
};

// The one that suits a problem's fastest size.
SpeedUnit unitOf(const ProblemView& problem);

// Such as "fp16 NN", and what else sets a type apart, such as "fp32 output, bias".
std::string titleOf(const ProblemType& type);
std::string featuresText(const ProblemType& type);

// A candidate's name is its operation's, and then its own.
std::string_view operationIn(std::string_view name);
std::string_view ownPartOf(std::string_view name);

TableCell sizeCell(const Case& subject);
// The median in microseconds, and its spread if there is more than one sample.
TableCell timeCell(const Measurement& time);
// Coloured by which side of 1 the factor is on, if that is `clear`.
Html verdictOf(const std::string& text, double factor, bool clear);

// To the peer, over the whole run.
Html ratioCell(const RunRecord& run);

}  // namespace gemmtune
