// The twins of what kernels/sm80/float_pairs.cuh keeps from the simulator.
#pragma once

namespace gemmtune {

// Rounding to odd keeps the sum from being rounded twice on its way to 16 bits.
template <typename T>
unsigned short fusedMultiplyAdd(T a, T b, T c) {
  const long double sum = static_cast<long double>(a.value()) * b.value() + c.value();
  auto rounded = static_cast<float>(sum);
  unsigned bits = 0;
  __builtin_memcpy(&bits, &rounded, sizeof bits);
  if ((rounded < sum || rounded > sum) && bits % 2 == 0) {
    bits += __builtin_fabsl(sum) > __builtin_fabsf(rounded) ? 1 : -1;
  }
  __builtin_memcpy(&rounded, &bits, sizeof bits);
  return T::of(rounded).bits;
}

template <typename T>
unsigned fmaPair(unsigned a, unsigned b, unsigned c) {
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += 16) {
    const auto half = [&](unsigned pair) { return T{static_cast<unsigned short>(pair >> shift)}; };
    result |= static_cast<unsigned>(fusedMultiplyAdd(half(a), half(b), half(c))) << shift;
  }
  return result;
}

inline unsigned maskAndSet(unsigned value, unsigned mask, unsigned set) {
  return (value & mask) | set;
}

}  // namespace gemmtune
