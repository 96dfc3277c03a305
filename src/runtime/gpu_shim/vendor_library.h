// The library that a caller would reach without the shim. A process can hold several, since each
// Python wheel may bring its own, and the handles of one are no good to another.
#pragma once

#include <cstdint>
#include <optional>

namespace gemmtune {

class VendorLibrary {
 public:
  // The addresses of one loaded file.
  struct Callers {
    uintptr_t begin = 0, end = 0;

    bool hold(const void* address) const {
      return reinterpret_cast<uintptr_t>(address) - begin < end - begin;
    }
  };

  // Finds the library whose function the code at `caller` would reach without the shim. It stays
  // loaded. `version` may be null.
  static std::optional<VendorLibrary> reachedFrom(const void* caller, const char* function,
                                                  const char* version);

  // Every caller in this range of addresses reaches the same library.
  Callers callers() const { return callers_; }

  // Returns null if it has no such function.
  void* find(const char* function) const;

  template <typename Function>
  void import(Function*& pointer, const char* function) const {
    pointer = reinterpret_cast<Function*>(find(function));
  }

 private:
  VendorLibrary(void* handle, const char* version, Callers callers)
      : handle_(handle), version_(version), callers_(callers) {}

  void* handle_;
  const char* version_;
  Callers callers_;
};

// Returns the shim's own function of that name and version, or null.
void* ownFunction(const char* function, const char* version);

}  // namespace gemmtune
