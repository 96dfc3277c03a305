#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gemm/recipe.h"
#include "gemm/solution.h"

namespace gemmtune {

// The waves along M and N, and the tile of each.
struct WaveLayout {
  std::array<int64_t, 2> tile, waves;
};

// A candidate's parameters, with the table's defaults behind them.
class ParameterReader {
 public:
  explicit ParameterReader(const Parameters& given) : given_(given) {}

  bool has(std::string_view name) const { return given_.contains(name); }
  const Value& valueOf(std::string_view name) const;
  int integer(std::string_view name) const;
  const IntList& list(std::string_view name) const;
  const std::string& word(std::string_view name) const;
  // Returns the value of the first of these that is not -1, if any.
  std::optional<int> firstSet(std::initializer_list<std::string_view> names) const;

  // Returns M and N of the tile that WorkGroup, ThreadTile and MatrixInstruction describe, by
  // Tensile's rules. A side can be 0.
  std::array<int64_t, 2> macroTile() const;
  // MatrixInstruction must not be empty.
  WaveLayout waveLayout() const;
  // Returns how many of the instruction's blocks lie along M. MatrixInstruction must not be empty.
  int64_t blocksAlongM() const;
  int64_t waveSize() const;
  // Returns the threads that Tensile would give one local split of that tile.
  int64_t threadsPerSplit() const;
  // Returns the preconditions that the Assert parameters set.
  Preconditions asserted() const;

 private:
  const Parameters& given_;
};

}  // namespace gemmtune
