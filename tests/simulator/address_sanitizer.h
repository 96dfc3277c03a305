// For a test program that is linked with AddressSanitizer. In any other, these do nothing.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, size_t);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace gemmtune::test {

inline bool hasAddressSanitizer() { return __asan_poison_memory_region != nullptr; }

inline void setAddressable(const void* first, size_t bytes, bool addressable) {
  if (!hasAddressSanitizer()) return;
  (addressable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(first, bytes);
}

}  // namespace gemmtune::test
