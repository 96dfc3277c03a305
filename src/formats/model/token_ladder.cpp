#include "formats/model/token_ladder.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "formats/logs/words.h"

namespace gemmtune::model {
namespace {

// A GPU's tiles are multiples of 8 wide.
constexpr int64_t kLeastTokenStep = 8;

// The elements of D in a wave of large tiles on a large GPU.
constexpr int64_t kWave = 4 << 20;

// Rungs are closest where D is a few waves of tiles, since the best tile then just fits the count.
// With many waves the next tile matters little, and those sizes are the slowest to tune.
uint64_t rungsPerDoubling(int64_t count, int64_t outputs) {
  const int64_t elements = count * outputs;
  if (count >= 256 && elements >= 16 * kWave) return 2;
  if (count >= 256 && elements >= kWave / 2 && elements < 3 * kWave) return 8;
  return count >= 1024 ? 4 : 6;
}

// Steps are powers of two, so that no gap spans a count at which common tiles run out.
int64_t rungAfter(int64_t count, int64_t outputs) {
  const uint64_t steps = rungsPerDoubling(count, outputs);
  const auto step =
      count < kLeastTokenStep
          ? static_cast<int64_t>(std::bit_floor<uint64_t>(count))
          : std::max(kLeastTokenStep, static_cast<int64_t>(std::bit_floor(count / steps)));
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
  for (int64_t count = range.least; count < range.most; count = rungAfter(count, weight.outputs)) {
    rungs.push_back(count);
  }
  // A library takes no fewer than three rungs for a ladder.
  if (rungs.size() == 1 && range.most - range.least > 1) {
    rungs.push_back((range.least + range.most) / 2);
  }
  rungs.push_back(range.most);
  return rungs;
}

std::vector<logs::LoggedGemm> gemmsOf(const Weight& weight, DataType dataType, TokenRange range,
                                      bool biasEpilogue) {
  const DataType compute = dataType == DataType::F64 ? DataType::F64 : DataType::F32;
  const ProblemType plain{
      {dataType, dataType, !weight.conv1d}, {dataType, dataType}, dataType, compute};
  ProblemType biased = plain;
  biased.epilogue = {.bias = VectorSide::M, .biasTypes = {dataType}};
  std::vector<logs::LoggedGemm> gemms;
  for (const int64_t tokens : rungsOf(weight, range)) {
    const Shape shape = denseShape(plain, weight.outputs, tokens, 1, weight.inputs);
    const auto calls = static_cast<double>(weight.calls);
    const bool fused = weight.bias && biasEpilogue;
    if (fused) gemms.push_back({{biased}, shape, false, calls});
    // PyTorch has no use for the epilogue at a single token, though other callers have.
    if (!fused || tokens == 1) gemms.push_back({{plain}, shape, weight.bias, calls});
  }
  return gemms;
}

}  // namespace gemmtune::model
