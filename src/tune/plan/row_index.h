// Finds the rows of logic by size, without scanning them all.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "formats/logic/logic.h"

namespace gemmtune {

// A key has what Tensile's rows hold: the sizes and leading dimensions, but no batch strides.
using RowKey = std::array<int64_t, 8>;
RowKey rowKeyOf(const Shape& shape);

// The index points into its rows, which must outlive it.
class RowIndex {
 public:
  explicit RowIndex(const std::vector<LogicRow>& rows);

  // Prefers a row with these very strides to one that only has the same key. Of several, the last
  // wins.
  const LogicRow* rowOf(const Shape& shape) const;
  // Returns the nearest row that has another key. Distance is summed over the logarithms of M, N, K
  // and batch, and the first row wins a tie.
  const LogicRow* nearestOtherThan(const Shape& shape) const;

 private:
  using Octaves = std::array<double, 4>;
  // The nodes form a k-d tree, in which a range's middle node splits the others along `side`.
  struct Node {
    Octaves octaves;
    const LogicRow* row;
    size_t side = 0;
  };
  using Nearest = std::pair<double, const LogicRow*>;

  static Octaves octavesOf(const Shape& shape);
  static void arrange(std::span<Node> nodes);
  static void search(std::span<const Node> nodes, const Octaves& octaves, const RowKey& own,
                     Nearest& nearest);

  std::multimap<RowKey, const LogicRow*> byKey_;
  std::vector<Node> nodes_;
};

}  // namespace gemmtune
