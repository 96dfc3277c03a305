// What a shim knows of a vendor's objects, by their addresses. Frameworks make and destroy several
// for each call, so it takes no lock and allocates nothing.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gemmtune {

// Threads may work on different objects at once. A value outlives its object, and is the next
// one's to set.
template <typename Value, size_t kBuckets>
class AddressTable {
 public:
  // Returns null if the object is not in the table.
  Value* find(const void* object) {
    if (object == nullptr) return nullptr;
    for (size_t slot = firstSlotOf(object), end = slot + kWays; slot < end; ++slot) {
      if (objects_[slot] == object) return &values_[slot];
    }
    return nullptr;
  }

  // Returns null if there is no room, and then the object stays unknown.
  Value* add(const void* object) {
    if (Value* const known = find(object); known != nullptr || object == nullptr) return known;
    for (size_t slot = firstSlotOf(object), end = slot + kWays; slot < end; ++slot) {
      const void* none = nullptr;
      if (objects_[slot].compare_exchange_strong(none, object)) return &values_[slot];
    }
    return nullptr;
  }

  void remove(const void* object) {
    if (const Value* const value = find(object)) {
      objects_[value - values_.data()].store(nullptr, std::memory_order_release);
    }
  }

 private:
  static constexpr size_t kWays = 8;

  static size_t firstSlotOf(const void* object) {
    return (reinterpret_cast<uintptr_t>(object) * 0x9E3779B97F4A7C15 >> 32) % kBuckets * kWays;
  }

  std::array<std::atomic<const void*>, kBuckets * kWays> objects_{};
  std::array<Value, kBuckets * kWays> values_{};
};

}  // namespace gemmtune
