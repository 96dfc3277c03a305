#pragma once

#include "kernels/common/basics.cuh"

namespace gemmtune {

// The elements of D that a thread finishes together. The rows are `RowStep` apart, and the columns
// come in adjacent pairs that are 8 apart, as tensor cores leave them. Element 2 (Rows j + i) + h
// is in row i, and in column h of pair j.
template <int Rows, int Columns = 1, int RowStep = 1>
struct OutputFragment {
  static constexpr int kRows = Rows, kColumns = Columns, kCount = Rows * Columns;
  static constexpr int kAdjacent = Columns == 1 ? 1 : 2;

  static GEMMTUNE_INLINE constexpr int rowOf(int element) { return element / kAdjacent % Rows; }
  static GEMMTUNE_INLINE constexpr int columnOf(int element) {
    return element / (kAdjacent * Rows) * kAdjacent + element % kAdjacent;
  }
  static GEMMTUNE_INLINE constexpr int rowOffset(int i) { return i * RowStep; }
  static GEMMTUNE_INLINE constexpr int columnOffset(int j) { return j / 2 * 8 + j % 2; }

  GEMMTUNE_INLINE bool hasRow(int i) const { return rowOffset(i) < rowsLeft; }
  GEMMTUNE_INLINE bool hasColumn(int j) const { return columnOffset(j) < columnsLeft; }
  GEMMTUNE_INLINE bool has(int element) const {
    return hasRow(rowOf(element)) && hasColumn(columnOf(element));
  }

  // Calls visit(element, its place in `matrix`) for those within D. It steps from column to column,
  // since working out each address would cost more than the access.
  template <typename T, typename Visit>
  GEMMTUNE_INLINE void forEachIn(T* matrix, const KernelStrides& strides,
                                 const Visit& visit) const {
    T* first = matrix + row * strides.element + column * strides.ld;
    GEMMTUNE_UNROLL
    for (int j = 0; j < Columns; ++j) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const int element = (j / kAdjacent * Rows + i) * kAdjacent + j % kAdjacent;
        T* const place = first + rowOffset(i) * strides.element;
        if (hasRow(i) && hasColumn(j)) visit(element, *place);
      }
      first += (columnOffset(j + 1) - columnOffset(j)) * strides.ld;
      if constexpr (Columns > 1) first = const_cast<T*>(opaque(static_cast<const T*>(first)));
    }
  }

  // Where the first element is, and how far D goes on from there.
  Index row, column;
  int rowsLeft, columnsLeft;
};

}  // namespace gemmtune
