// Small helpers for every kernel. They are compiled without the standard library.
#pragma once

namespace gemmtune {

template <typename A, typename B>
constexpr bool kSame = false;
template <typename T>
constexpr bool kSame<T, T> = true;

template <bool Condition, typename Then, typename Else>
struct ConditionalType {
  using Type = Then;
};
template <typename Then, typename Else>
struct ConditionalType<false, Then, Else> {
  using Type = Else;
};
template <bool Condition, typename Then, typename Else>
using Conditional = typename ConditionalType<Condition, Then, Else>::Type;

template <typename... Types>
struct TypeList {};

template <typename To, typename From>
GEMMTUNE_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  const union {
    From from;
    To to;
  } both{from};
  return both.to;
}

// Adjacent elements that move in one instruction.
template <typename T, int Width>
struct alignas(sizeof(T) * Width) Vector {
  T at[Width];
};

template <int Width, typename T>
GEMMTUNE_INLINE Vector<T, Width> loadVector(const T* from) {
  return *reinterpret_cast<const Vector<T, Width>*>(from);
}

template <int Width, typename T>
GEMMTUNE_INLINE void storeVector(T* to, Vector<T, Width> value) {
  *reinterpret_cast<Vector<T, Width>*>(to) = value;
}

// Returns whether every column of the matrix starts on a whole vector.
template <int Width, typename T>
GEMMTUNE_INLINE bool isVectorAligned(const T* matrix, Index ld) {
  return reinterpret_cast<unsigned long long>(matrix) % (sizeof(T) * Width) == 0 && ld % Width == 0;
}

// Picks one iteration of an unrolled loop. If the compiler saw the equality, it would index by
// `wanted`, and so move an array from registers to local memory.
template <typename T>
GEMMTUNE_INLINE bool isIteration(T iteration, T wanted) {
  return opaque(wanted - iteration) == 0;
}

template <typename T>
GEMMTUNE_INLINE constexpr T minOf(T a, T b) {
  return a < b ? a : b;
}

template <typename T>
GEMMTUNE_INLINE constexpr T maxOf(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
GEMMTUNE_INLINE constexpr T ceilDiv(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

#ifdef __CUDA_ARCH__

template <typename V>
using Packed = V;

#else

// A value that the compiler keeps in whole, adjacent registers.
template <typename T, int Bytes, bool Single = Bytes == sizeof(T)>
struct Registers {
  typedef T Type __attribute__((vector_size(Bytes)));
};
template <typename T, int Bytes>
struct Registers<T, Bytes, true> {
  using Type = T;
};

// Given a vector of narrow elements, AMD's compiler would spend a register on each, and wait for
// the vector's load at once in order to take it apart.
template <typename V>
class PackedWords {
 public:
  PackedWords() = default;
  GEMMTUNE_INLINE PackedWords(V vector) { __builtin_memcpy(&words_, &vector, sizeof(V)); }
  GEMMTUNE_INLINE operator V() const { return bitCast<V>(words_); }

 private:
  typename Registers<unsigned, sizeof(V)>::Type words_;
};

template <typename V>
using Packed = Conditional<(sizeof(V::at[0]) < 4 && sizeof(V) >= 4), PackedWords<V>, V>;

#endif

}  // namespace gemmtune
