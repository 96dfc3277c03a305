#include "report/page/words.h"

#include <fmt/format.h>

#include "gemm/features.h"
#include "gemm/speed.h"

namespace gemmtune {
namespace {

size_t endOfOperation(std::string_view name) {
  return std::min(name.find("_MT"), name.find("_General"));
}

std::string pairText(DataType a, DataType b) {
  return a == b ? std::string(nameOf(a)) : fmt::format("{} × {}", nameOf(a), nameOf(b));
}

}  // namespace

std::string figureText(double number) {
  if (!(number > 0) || !std::isfinite(number)) return "0";
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(number)));
  return fmt::format("{:.{}f}", number, std::clamp(decimals, 0, 6));
}

std::string countText(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string changeText(double factor) {
  const double percent = 100 * (factor - 1);
  return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

SpeedUnit unitOf(const ProblemView& problem) {
  const bool isTera = std::ranges::any_of(problem.sizes, [](const SizeRecord* size) {
    return speedOf(*size, shownTime(*size)) >= 1000;
  });
  return {
      fmt::format("{}{}OP/s", isTera ? "T" : "G", isInteger(problem.type.a.multiplied) ? "" : "FL"),
      isTera ? 1000.0 : 1.0};
}

Html ratioCell(const RunRecord& run) {
  const GeometricMean ratio = ratioToPeer(run);
  if (ratio.count() == 0) return html("–");
  return html("{:.3f}{}", ratio.value(), ratioLabel(arithmeticDiffers(run)));
}

std::string titleOf(const ProblemType& type) {
  const auto letter = [&](bool transposed, bool conjugated) {
    return !transposed ? 'N' : conjugated && isComplex(type.compute) ? 'C' : 'T';
  };
  return fmt::format("{} {}{}", pairText(type.a.multiplied, type.b.multiplied),
                     letter(type.a.transposed, type.a.conjugated),
                     letter(type.b.transposed, type.b.conjugated));
}

std::string featuresText(const ProblemType& type) {
  std::vector<std::string> features;
  const auto note = [&](bool present, std::string_view words) {
    if (present) features.emplace_back(words);
  };
  note(type.a.stored != type.a.multiplied || type.b.stored != type.b.multiplied,
       "stored as " + pairText(type.a.stored, type.b.stored));
  note(type.output != type.a.stored, fmt::format("{} output", nameOf(type.output)));
  note(type.compute != sumTypeOf(type), fmt::format("{} scalars", nameOf(type.compute)));
  note(type.grouping == Grouping::PointerBatch, "batch of pointers");
  for (const std::string& phrase : featurePhrases(type)) note(true, phrase);
  for (const std::string& phrase : epiloguePhrases(type)) features.push_back(phrase);
  return fmt::format("{}", fmt::join(features, ", "));
}

std::string_view operationIn(std::string_view name) { return name.substr(0, endOfOperation(name)); }

std::string_view ownPartOf(std::string_view name) {
  const size_t end = endOfOperation(name);
  return end == name.npos ? name : name.substr(end + 1);
}

TableCell sizeCell(const Case& subject) {
  const Shape& shape = subject.shape;
  Html content = html("{}×{}×{}", shape.m, shape.n, shape.k);
  if (shape.batch != 1) content += html(" <small>batch {}</small>", shape.batch);
  const std::vector leading{shape.a.ld, shape.b.ld, shape.c.ld, shape.d.ld};
  const Shape dense = denseShape(subject.type, shape.m, shape.n, shape.batch, shape.k);
  if (flopsOf(shape) > 0 &&
      leading != std::vector{dense.a.ld, dense.b.ld, dense.c.ld, dense.d.ld}) {
    content += html(" <small title='Leading dimensions of A, B, C and D: {}'>padded</small>",
                    fmt::format("{}", fmt::join(leading, ", ")));
  }
  return {content, fmt::format("{:g}", flopsOf(subject))};
}

TableCell timeCell(const Measurement& time) {
  Html content = html("{}", figureText(time.median()));
  if (time.samples.size() > 1) content += html(" <small>±{:.1f}%</small>", 100 * time.spread());
  return {content};
}

Html verdictOf(const std::string& text, double factor, bool clear) {
  if (!clear) return html("{}", text);
  return html("<span class='{}'>{}</span>", factor > 1 ? "good" : "bad", text);
}

}  // namespace gemmtune
