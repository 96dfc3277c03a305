// A BLAS's smallest GEMMs take 20 ns, and a program may call little else. So a routine of ours only
// chooses where to jump. Compilers leave its stack arguments in place only if it has no branch and
// no ordered load, and if both targets take the same stack.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/shim/side_filter.h"

namespace gemmtune {

// Calls that are too small to be taken, and the function that they are passed on to.
struct Shortcut {
  uintptr_t function = 0;
  uintptr_t firstCaller = 0, callers = 0;  // a range of addresses
  uint64_t volume = 0;                     // of the least call that is not among them

  // The sides' lower halves serve for integers of either width.
  template <typename Function>
  Function* targetOf(const void* caller, uint32_t m, uint32_t n, uint32_t k,
                     Function* otherwise) const {
    const uintptr_t isFrom = reinterpret_cast<uintptr_t>(caller) - firstCaller < callers ? 1 : 0;
    const uintptr_t isSmall = SideFilter::volumeOf(m, n, k) < volume ? 1 : 0;
    const auto other = std::bit_cast<uintptr_t>(otherwise);
    return std::bit_cast<Function*>(other + (function - other) * (isFrom & isSmall));
  }
};

inline constexpr Shortcut kNoShortcut;

// Exports NAME, which acts as the function gemmtune_entry_NAME does. Its SystemRoutine is
// gemmtune_system_NAME. M, N and K say where x86-64 has the sides' lower halves.
#ifdef __x86_64__
// A compiled targetOf() adds 6% to the smallest call, and this assembly adds 2%.
static_assert(offsetof(Shortcut, firstCaller) == 8 && offsetof(Shortcut, callers) == 16 &&
              offsetof(Shortcut, volume) == 24);
// clang-format off
#define GEMMTUNE_EXPORT_ROUTINE(name, M, N, K)              \
  extern "C" [[gnu::naked, gnu::aligned(64)]] void name() { \
    asm("mov gemmtune_system_" #name "(%rip), %r11\n"       \
        "mov " M ", %eax\n"                                 \
        "mov " N ", %r10d\n"                                \
        "imul %r10, %rax\n"                                 \
        "mov " K ", %r10d\n"                                \
        "imul %r10, %rax\n"                                 \
        "cmp 24(%r11), %rax\n"                              \
        "jae gemmtune_entry_" #name "\n"                    \
        "mov (%rsp), %rax\n"                                \
        "sub 8(%r11), %rax\n"                               \
        "cmp 16(%r11), %rax\n"                              \
        "jae gemmtune_entry_" #name "\n"                    \
        "jmp *(%r11)");                                     \
  }
// clang-format on
#else
#define GEMMTUNE_EXPORT_ROUTINE(name, M, N, K) \
  extern "C" [[gnu::alias("gemmtune_entry_" #name)]] decltype(gemmtune_entry_##name) name;
#endif

// A pointer as a last argument that the BLAS does not notice, since it is in a floating-point
// register.
template <typename T>
class Aside {
 public:
  explicit Aside(T* pointer) : bits_(std::bit_cast<double>(pointer)) {}
  T* get() const { return std::bit_cast<T*>(bits_); }

 private:
  double bits_;
};

}  // namespace gemmtune
