#include "runtime/blas/integer_width.h"

#include <array>
#include <bit>

#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

// The probe's count is 2 when read as 32 bits, and negative when read as 64. Level-1 routines do
// nothing with a negative count, and report no error.
static_assert(std::endian::native == std::endian::little);
constexpr int64_t kTwoOrNegative = 2 - (int64_t{1} << 32);
constexpr int64_t kUnitStep = 1;

using Integer = const int64_t*;

// Each of these says whether the routine took the count for 2.
template <typename Real>
bool findsLargest(void* routine, Integer count) {
  const std::array<Real, 2> x{1, 2};
  return reinterpret_cast<int (*)(Integer, const Real*, Integer)>(routine)(count, x.data(),
                                                                           &kUnitStep) == 2;
}

template <typename Real>
bool copies(void* routine, Integer count) {
  const std::array<Real, 2> x{1, 2};
  std::array<Real, 2> y{};
  reinterpret_cast<void (*)(Integer, const Real*, Integer, Real*, Integer)>(routine)(
      count, x.data(), &kUnitStep, y.data(), &kUnitStep);
  return x == y;
}

template <typename Real>
bool copiesInCblas(void* routine, Integer count) {
  const std::array<Real, 2> x{1, 2};
  std::array<Real, 2> y{};
  reinterpret_cast<void (*)(int64_t, const Real*, int64_t, Real*, int64_t)>(routine)(
      *count, x.data(), 1, y.data(), 1);
  return x == y;
}

struct WidthProbe {
  const char* routine;
  bool (*countsTwo)(void* routine, Integer count);
};

// A BLAS that is linked into a larger library, as PyTorch's is, has only the routines that it uses.
constexpr std::array kWidthProbes{WidthProbe{"isamax_", findsLargest<float>},
                                  WidthProbe{"idamax_", findsLargest<double>},
                                  WidthProbe{"scopy_", copies<float>},
                                  WidthProbe{"dcopy_", copies<double>},
                                  WidthProbe{"cblas_scopy", copiesInCblas<float>},
                                  WidthProbe{"cblas_dcopy", copiesInCblas<double>}};

}  // namespace

IntegerWidth integerWidthOf(const void* function) {
  for (const auto& [name, countsTwo] : kWidthProbes) {
    constexpr int64_t kTwo = 2;
    void* const routine = functionNear(function, name);
    if (routine != nullptr && objectHolding(routine) == objectHolding(function) &&
        countsTwo(routine, &kTwo)) {
      return countsTwo(routine, &kTwoOrNegative) ? IntegerWidth::Bits32 : IntegerWidth::Bits64;
    }
  }
  return IntegerWidth::Unknown;
}

}  // namespace gemmtune
