#include "formats/model/token_ladder.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "formats/logs/words.h"

namespace gemmtune::model {
namespace {

// A GPU's tiles are multiples of 8 wide.
constexpr int64_t kLeastColumnStep = 8;

// This is the elements of D in a wave of large tiles on a large GPU.
constexpr int64_t kWave = 4 << 20;

// Rungs are closest where D is a few waves of tiles, since the best tile then just fits the count.
// With many waves the next tile matters little, and those sizes are the slowest to tune. Two are
// the fewest that form a ladder.
uint64_t rungsPerDoubling(int64_t count, const Weight& weight) {
  const int64_t elements = count * weight.outputs;
  if (weight.sparseLadder || (count >= 256 && elements >= 16 * kWave)) return 2;
  if (count >= 256 && elements >= kWave / 2 && elements < 3 * kWave) return 8;
  return count >= 1024 ? 4 : 6;
}

// Steps are powers of two, so that no gap spans a count at which common tiles run out.
int64_t rungAfter(int64_t count, const Weight& weight) {
  const auto powerWithin = [](uint64_t most) {
    return static_cast<int64_t>(std::bit_floor(std::max<uint64_t>(most, 1)));
  };
  const int64_t least = powerWithin(kLeastColumnStep / weight.columnsPerToken());
  const int64_t step = count < least
                           ? powerWithin(count)
                           : std::max(least, powerWithin(count / rungsPerDoubling(count, weight)));
  return (count / step + 1) * step;
}

}  // namespace

TokenRange tokenRangeIn(std::string_view text) {
  const auto [first, second] = logs::cut(text, ":");
  const auto least = logs::integerIn(logs::trimmed(first));
  const auto most = logs::holds(text, ":") ? logs::integerIn(logs::trimmed(second)) : least;
  if (!least || !most || *least < 1 || *least > *most || *most > kMaxTokens) {
    throw InputError("--tokens takes LEAST:MOST, such as 1:8192, from 1 to {}; not '{}'",
                     kMaxTokens, logs::printable(text));
  }
  return {*least, *most};
}

std::vector<int64_t> rungsOf(const Weight& weight, TokenRange range) {
  std::vector<int64_t> rungs;
  for (int64_t count = range.least; count < range.most; count = rungAfter(count, weight)) {
    rungs.push_back(count);
  }
  // A library needs at least three rungs to treat them as a ladder.
  if (rungs.size() == 1 && range.most - range.least > 1) {
    rungs.push_back((range.least + range.most) / 2);
  }
  rungs.push_back(range.most);
  return rungs;
}

std::vector<logs::LoggedGemm> gemmsOf(const Weight& weight, TokenRange range, bool biasEpilogue) {
  const ProblemType& plain = weight.type;
  ProblemType biased = plain;
  biased.epilogue.bias = VectorSide::M;
  biased.epilogue.biasTypes = {plain.output};
  const bool fused = weight.bias && biasEpilogue;
  // PyTorch's addmm has no use for the epilogue at a single token, though other callers have.
  const bool byAddmm = plain.a.stored == plain.output && weight.experts == 0 && !plain.isGated();
  std::vector<logs::LoggedGemm> gemms;
  for (const int64_t tokens : rungsOf(weight, range)) {
    const Shape shape = denseShape(plain, weight.outputs, tokens * weight.columnsPerToken(),
                                   std::max<int64_t>(weight.experts, 1), weight.inputs);
    const auto calls = static_cast<double>(weight.calls);
    if (fused) gemms.push_back({{biased}, shape, false, calls});
    if (!fused || (tokens == 1 && byAddmm)) gemms.push_back({{plain}, shape, weight.bias, calls});
  }
  return gemms;
}

}  // namespace gemmtune::model
