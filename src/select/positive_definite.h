// The linear algebra of the predictor's two fits.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace gemmtune {

// Replaces `right` with the solution, by elimination without pivoting. The matrix is positive
// definite and row-major. Only its upper triangle is read, and that is overwritten.
template <typename T>
void solvePositiveDefinite(std::span<T> matrix, std::span<T> right) {
  // A program's first call at an untuned size waits for this, and -O2 would not vectorise it.
  using Vector [[gnu::vector_size(16)]] = T;
  constexpr size_t kLanes = sizeof(Vector) / sizeof(T);
  const size_t count = right.size();
  for (size_t row = 0; row < count; ++row) {
    T* const own = &matrix[row * count];
    for (size_t pivot = 0; pivot < row; ++pivot) {
      const T* const above = &matrix[pivot * count];
      const T factor = above[row] / above[pivot];
      size_t i = row;
      for (; i + kLanes <= count; i += kLanes) {
        Vector mine, theirs;
        std::memcpy(&mine, own + i, sizeof mine);
        std::memcpy(&theirs, above + i, sizeof theirs);
        mine -= factor * theirs;
        std::memcpy(own + i, &mine, sizeof mine);
      }
      for (; i < count; ++i) own[i] -= factor * above[i];
      right[row] -= factor * right[pivot];
    }
  }
  for (size_t row = count; row-- > 0;) {
    for (size_t i = row + 1; i < count; ++i) right[row] -= matrix[row * count + i] * right[i];
    right[row] /= matrix[row * count + row];
  }
}

}  // namespace gemmtune
