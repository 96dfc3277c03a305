#include "select/matrix_access.h"

#include <algorithm>

#include "base/rounding.h"

namespace gemmtune {
namespace {

constexpr int64_t kCacheLineBytes = 128;
// A TMA tensor map allows no longer stride.
constexpr int64_t kLongestStrideBytes = (int64_t{1} << 40) - 1;

// Returns the length of a contiguous line, and the number of lines.
std::array<int64_t, 2> extentsOf(const MatrixAccess& access, const PlacedMatrix& matrix) {
  if (access.isKMajor) return {matrix.depth, matrix.rows};
  return {matrix.rows, matrix.depth};
}

}  // namespace

bool isAligned(const MatrixAccess& access, const PlacedMatrix& matrix) {
  const auto fits = [&](int64_t stride) {
    return stride >= 0 && stride <= kLongestStrideBytes / access.elementBytes &&
           stride * access.elementBytes % kAlignedBytes == 0;
  };
  const KernelStrides& strides = matrix.strides;
  return reinterpret_cast<uintptr_t>(matrix.address) % kAlignedBytes == 0 && strides.element == 1 &&
         strides.ld >= extentsOf(access, matrix)[0] && fits(strides.ld) &&
         (matrix.batches == 1 || fits(strides.batch));
}

Repacked repackingOf(const MatrixAccess& access, const PlacedMatrix& matrix) {
  const bool always = access.repacking == Repacking::Always;
  if (access.repacking == Repacking::Never || (!always && isAligned(access, matrix))) return {};
  const auto [length, lines] = extentsOf(access, matrix);
  const int64_t ld = roundUp(length, kCacheLineBytes / access.elementBytes);
  const bool shared = !matrix.byPointers && matrix.strides.batch == 0;
  return {{1, ld, shared ? 0 : ld * lines},
          ld * lines * (shared ? 1 : matrix.batches) * access.elementBytes};
}

std::array<Repacked, 2> repackingOf(const GpuSchedule& schedule, PlacedMatrix a, PlacedMatrix b) {
  // Only Hopper's kernels repack batches that are given as pointers.
  if (const HopperSchedule* const hopper = schedule.hopper()) {
    a.byPointers = hopper->a.byPointers;
    b.byPointers = hopper->b.byPointers;
  }
  return {repackingOf(schedule.a, a), repackingOf(schedule.b, b)};
}

TensorMap mapOf(const MatrixAccess& access, const PlacedMatrix& matrix, int tileK) {
  const auto [length, lines] = extentsOf(access, matrix);
  if (access.box[0] == 0 || length == 0 || lines == 0) return {.box = access.box};
  const bool single = matrix.batches == 1 || matrix.strides.batch == 0;
  const int64_t lineBytes = matrix.strides.ld * access.elementBytes;
  // L2 promotion to 256 bytes helps where the extra 128 bytes are the same block's next K tile.
  // Elsewhere it costs up to 10%.
  const bool promotesTo256Bytes = access.isKMajor && tileK * access.elementBytes <= kCacheLineBytes;
  return {matrix.address,
          access.elementBytes,
          {length, lines, single ? 1 : matrix.batches},
          {lineBytes, single ? lineBytes : matrix.strides.batch * access.elementBytes},
          access.box,
          access.swizzled,
          promotesTo256Bytes};
}

}  // namespace gemmtune
