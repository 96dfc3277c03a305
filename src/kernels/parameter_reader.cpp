#include "kernels/parameter_reader.h"

#include <algorithm>

#include "kernels/parameters.h"

namespace gemmtune {
namespace {

// This is far past any tile that a device can hold, and small enough not to overflow when
// multiplied.
constexpr int64_t kLongestSide = 1 << 20;

}  // namespace

const Value& ParameterReader::valueOf(std::string_view name) const {
  const auto given = given_.find(name);
  return given != given_.end() ? given->second : findParameter(name)->defaultValue;
}

int ParameterReader::integer(std::string_view name) const {
  return static_cast<int>(std::get<int64_t>(valueOf(name)));
}

const IntList& ParameterReader::list(std::string_view name) const {
  return std::get<IntList>(valueOf(name));
}

const std::string& ParameterReader::word(std::string_view name) const {
  return std::get<std::string>(valueOf(name));
}

std::optional<int> ParameterReader::firstSet(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const int value = integer(name); value != -1) return value;
  }
  return std::nullopt;
}

int64_t ParameterReader::waveSize() const { return integer("WavefrontSize") == 32 ? 32 : 64; }

std::array<int64_t, 2> ParameterReader::macroTile() const {
  if (list("MatrixInstruction").empty()) {
    return {list("WorkGroup")[0] * list("ThreadTile")[0],
            list("WorkGroup")[1] * list("ThreadTile")[1]};
  }
  const auto [tile, waves] = waveLayout();
  return {std::min(tile[0] * waves[0], kLongestSide), std::min(tile[1] * waves[1], kLongestSide)};
}

WaveLayout ParameterReader::waveLayout() const {
  const IntList& instruction = list("MatrixInstruction");
  const int64_t m = instruction[0];
  const int64_t n = instruction[1];
  const int64_t blocks = instruction[3];
  const int64_t blocksM = blocksAlongM();
  const auto tileOf = [&](int64_t tilesM, int64_t tilesN) {
    return std::array{std::min(m * blocksM * tilesM, kLongestSide),
                      std::min(n * (blocks / blocksM) * tilesN, kLongestSide)};
  };
  if (instruction.size() == 9) {
    return {tileOf(instruction[5], instruction[6]), {instruction[7], instruction[8]}};
  }
  const IntList& tile = list("ThreadTile");
  const int64_t alongM = std::max(list("WorkGroup")[0], m) / m;
  const int64_t waves = threadsPerSplit() / waveSize();
  const int64_t wavesM = std::min(alongM / blocksM, waves);
  return {tileOf(tile[0], tile[1] / n), {wavesM, waves / wavesM}};
}

int64_t ParameterReader::blocksAlongM() const {
  const IntList& instruction = list("MatrixInstruction");
  if (instruction.size() == 9) return instruction[4];
  return std::clamp<int64_t>(list("WorkGroup")[0] / instruction[0], 1, instruction[3]);
}

int64_t ParameterReader::threadsPerSplit() const {
  const IntList& group = list("WorkGroup");
  const IntList& instruction = list("MatrixInstruction");
  if (instruction.empty()) return group[0] * group[1];
  return waveSize() * (instruction.size() == 9
                           ? instruction[7] * instruction[8]
                           : std::max<int64_t>(group[0] * group[1] / waveSize(), 1));
}

Preconditions ParameterReader::asserted() const {
  return {.multipleOfM = integer("AssertFree0ElementMultiple"),
          .multipleOfN = integer("AssertFree1ElementMultiple"),
          .multipleOfK = integer("AssertSummationElementMultiple")};
}

}  // namespace gemmtune
