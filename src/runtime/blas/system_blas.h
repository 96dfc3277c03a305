// The BLAS that the program would call if it were not for ours.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/blas/integer_width.h"
#include "runtime/blas/shortcut.h"
#include "runtime/shim/shim.h"
#include "runtime/threads/blas_threads.h"

namespace gemmtune {

// One routine of the system's BLAS. Plug-ins may each have a BLAS of their own, so it depends on
// who calls.
class SystemRoutine {
 public:
  struct Facts {
    const Vendor& vendor;
    BlasThreads threads;
  };

  struct Binding {
    void* function = nullptr;  // null if the program has loaded no BLAS that has it
    IntegerWidth width = IntegerWidth::Unknown;
    uintptr_t begin = 0, end = UINTPTR_MAX;  // the callers' addresses
    mutable const Shortcut* shortcut = nullptr;
    mutable const Facts* facts = nullptr;
    mutable const SideFilter* filter = nullptr;
    const Binding* next = nullptr;
  };

  // `width` is Unknown unless the name tells it.
  constexpr SystemRoutine(const char* name, IntegerWidth width) : name_(name), width_(width) {}

  const char* name() const { return name_; }

  // A shortcut never changes, and reads through the pointer cannot come before this one.
  const Shortcut& shortcut() const { return *shortcut_.load(std::memory_order_relaxed); }
  // Opens a shortcut for that binding's callers, which replaces any other binding's.
  void openShortcut(const Binding& binding, uint64_t volume);

  const Binding& bindingFor(const void* caller);
  // Returns the binding's function, else that of the system's libblas.so.3, else null.
  void* functionOf(const Binding& binding);
  // The facts are those of the function that functionOf() returns.
  const Facts& factsOf(const Binding& binding, const void* caller);

 private:
  Binding bind(const void* caller) const;

  std::atomic<const Shortcut*> shortcut_ = &kNoShortcut;  // first, for GEMMTUNE_EXPORT_ROUTINE
  const char* name_;
  IntegerWidth width_;
  std::atomic<const Binding*> bindings_ = nullptr;
  std::atomic<void*> fallback_ = nullptr;
  std::atomic<bool> triedFallback_ = false;
};

// Looks in the program, in the libraries that it has loaded, and in libblas.so.3. Returns null if
// none has the function.
void* systemFunction(const char* name);

}  // namespace gemmtune
