// One exported function of a shim, and the vendor's function behind it.
#pragma once

#include <atomic>
#include <exception>
#include <string>

#include "runtime/gpu_shim/vendor_library.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

// Both vendors' libraries have these statuses. The second means that there is no valid handle.
inline constexpr int kSuccess = 0;
inline constexpr int kNotInitialised = 1;

struct NoOtherFunctions {
  explicit NoOtherFunctions(const VendorLibrary& /*library*/) {}
};

// `Api` holds the library's other functions that this one needs.
template <typename Api = NoOtherFunctions>
class Routine {
 public:
  struct Binding {
    VendorLibrary::Callers callers;
    void* function;
    const Vendor& vendor;
    Api api;
    const Binding* next;

    template <typename... Arguments>
    int passOn(Arguments... arguments) const {
      return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    }
  };

  // Calls are recorded under the title, if there is one.
  constexpr Routine(const char* name, const char* version, const char* title = nullptr)
      : name_(name), version_(version), title_(title != nullptr ? title : name) {}

  // Returns null if no library has the function, which is then said on standard error.
  const Binding* bindingFor(const void* caller) noexcept {
    for (const Binding* known = bindings_; known != nullptr; known = known->next) {
      if (known->callers.hold(caller)) return known;
    }
    return bind(caller);
  }

 private:
  [[gnu::noinline]] const Binding* bind(const void* caller) noexcept {
    try {
      const auto library = VendorLibrary::reachedFrom(caller, name_, version_);
      if (!library) {
        complainOnce(std::string(name_) + " was called, but no loaded library has it");
        return nullptr;
      }
      void* const function = library->find(name_);
      // It is never freed, since calls may come while the process exits.
      auto* const binding = new Binding{library->callers(), function, vendorAt(title_, function),
                                        Api(*library), bindings_};
      while (!bindings_.compare_exchange_weak(binding->next, binding)) {
      }
      return binding;
    } catch (const std::exception& error) {
      complainOnce(error.what());
      return nullptr;
    }
  }

  const char* name_;
  const char* version_;
  const char* title_;
  std::atomic<const Binding*> bindings_ = nullptr;
};

// Whether this thread is in a GEMM of the shim. cuBLAS calls cuBLASLt, and rocBLAS hipBLASLt, and
// what has been passed on is not looked at again.
inline constinit thread_local bool isInsideGemm = false;

// `serve` takes the binding, and says whether it has run the GEMM.
template <typename Api, typename Serve, typename... Arguments>
int serveOrPassOn(Routine<Api>& routine, const void* caller, const Serve& serve,
                  Arguments... arguments) {
  const auto* const binding = routine.bindingFor(caller);
  if (binding == nullptr) return kNotInitialised;
  if (isInsideGemm) return binding->passOn(arguments...);
  isInsideGemm = true;
  const int status = serve(*binding) ? kSuccess : binding->passOn(arguments...);
  isInsideGemm = false;
  return status;
}

// This is for a function that the shim only watches.
template <typename... Arguments>
int passOn(Routine<>& routine, const void* caller, Arguments... arguments) {
  const auto* const binding = routine.bindingFor(caller);
  return binding != nullptr ? binding->passOn(arguments...) : kNotInitialised;
}

}  // namespace gemmtune

// Removes the brackets around a macro's argument.
#define GEMMTUNE_ITEMS(...) __VA_ARGS__
