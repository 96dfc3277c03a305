// What kernels/amd/intrinsics.cuh has for AMD's GPUs.
#pragma once

#include "calls.h"

namespace gemmtune {

inline int uniform(int value) {
  gemmtune_simulate_warp(&value, [](void* const* lanes) {
    for (int lane = 1; lane < GEMMTUNE_SIMULATED_WAVE; ++lane) {
      *static_cast<int*>(lanes[lane]) = *static_cast<int*>(lanes[0]);
    }
  });
  return value;
}

template <typename T>
T* uniform(T* pointer) {
  return pointer;
}

inline int opaqueScalar(int value) { return value; }
inline void schedulingBarrier() {}
inline void syncLds() { gemmtune_simulate_barrier(); }

template <typename T>
void pinInRegister(T& /*value*/) {}

template <typename T>
void pinInAgprs(T& /*value*/) {}

template <int Priority>
void setPriority() {}

template <int Pending>
void waitForLoadsToLds() {
  gemmtune_simulate_await(Pending);
}

template <typename T, int Width>
struct Vector;

// ds_read_b64_tr_b16 and _b8. Among 16 lanes, element j of lane l is element l % n of what lane
// (16 j + l) / n points at, where n elements make 8 bytes.
template <typename T, int Width = 8 / sizeof(T)>
Vector<T, Width> readTransposed(const T* piece) {
  struct Own {
    Vector<T, Width> read, result;
  } own{*reinterpret_cast<const Vector<T, Width>*>(piece), {}};
  gemmtune_simulate_warp(&own, [](void* const* lanes) {
    for (int lane = 0; lane < 64; ++lane) {
      for (int j = 0; j < Width; ++j) {
        const auto* from = static_cast<Own*>(lanes[lane / 16 * 16 + (16 * j + lane % 16) / Width]);
        static_cast<Own*>(lanes[lane])->result.at[j] = from->read.at[lane % Width];
      }
    }
  });
  return own.result;
}

// v_perm_b32, for selectors below 8.
inline unsigned pickBytes(unsigned high, unsigned low, unsigned picks) {
  unsigned picked = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const unsigned pick = picks >> shift & 0xFF;
    picked |= ((pick < 4 ? low : high) >> pick % 4 * 8 & 0xFF) << shift;
  }
  return picked;
}

inline unsigned nibblesOf(unsigned lower, unsigned upper) {
  return (lower & 0x0F0F0F0F) | (upper & 0xF0F0F0F0);
}

// v_cvt_scalef32_pk_f16_fp8, and the others of its kind.
template <int Format, bool ToHalf, int Pair>
unsigned widenedPair(unsigned word, float scale) {
  constexpr int kBits = Format == 4 ? 4 : 8;
  unsigned scaleBits = 0, pair = 0;
  __builtin_memcpy(&scaleBits, &scale, sizeof scale);
  for (int half = 0; half < 2; ++half) {
    const unsigned code = (word >> (2 * Pair + half) * kBits) % (1 << kBits);
    pair |= gemmtune_simulate_widening(Format, code, scaleBits >> 23 & 0xFF, ToHalf) << 16 * half;
  }
  return pair;
}

template <int Policy>
class RawBuffer {
 public:
  RawBuffer() = default;
  RawBuffer(const void* base, bool exists)
      : base_(static_cast<char*>(const_cast<void*>(base))), bytes_(exists ? 1U << 31 : 0) {}

  template <typename V>
  V load(unsigned offset, unsigned waveOffset = 0) const {
    return holds(offset, waveOffset) ? at<V>(offset + waveOffset).value : V{};
  }

  template <typename V>
  void store(unsigned offset, V value) const {
    if (holds(offset, 0)) at<V>(offset).value = value;
  }

  template <int Bytes>
  void loadToLds(int first, unsigned offset, unsigned waveOffset) const {
    alignas(4) static constexpr char kZeros[Bytes] = {};
    const char* const from = holds(offset, waveOffset) ? base_ + offset + waveOffset : kZeros;
    char* const to = gemmtune_simulate_shared() + first + gemmtune_simulate_lane() * Bytes;
    for (int byte = 0; byte < Bytes; byte += 4) gemmtune_simulate_copy(to + byte, from + byte, 4);
    gemmtune_simulate_commit();
  }

 private:
  template <typename V>
  struct __attribute__((packed)) Unaligned {
    V value;
  };

  template <typename V>
  Unaligned<V>& at(unsigned offset) const {
    return *reinterpret_cast<Unaligned<V>*>(base_ + offset);
  }

  // Targets differ in whether they check the wave's offset, so no kernel may depend on that.
  bool holds(unsigned offset, unsigned waveOffset) const {
    if (offset < bytes_ && waveOffset >= bytes_ - offset) {
      gemmtune_simulate_fault("only the wave's offset takes an access outside its buffer");
    }
    return offset < bytes_;
  }

  char* base_ = nullptr;
  unsigned bytes_ = 0;
};

}  // namespace gemmtune
