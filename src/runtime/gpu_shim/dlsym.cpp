#include "runtime/gpu_shim/dlsym.h"

#include <dlfcn.h>

#include <atomic>
#include <new>

#include "runtime/gpu_shim/platform.h"
#include "runtime/gpu_shim/vendor_library.h"

namespace gemmtune {
namespace {

// Returns the shim's function, if that would pass this caller's calls on to the very function that
// dlsym was asked for.
[[gnu::noinline]] void* substituteFor(void* handle, const char* name, const void* caller) noexcept {
  if (handle == RTLD_NEXT || !isVendorsName(name)) return nullptr;
  try {
    for (const char* const version : exportedVersions()) {
      void* const ours = ownFunction(name, version);
      if (ours == nullptr) continue;
      const auto library = VendorLibrary::reachedFrom(caller, name, version);
      if (library && library->find(name) == nextDlsym()(handle, name)) return ours;
    }
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  return nullptr;
}

}  // namespace

// An allocator may call this before any constructor has run, and from within malloc.
[[gnu::noinline]] Dlsym* nextDlsym() noexcept {
  static constinit std::atomic<Dlsym*> next = nullptr;
  if (Dlsym* const known = next.load(std::memory_order_relaxed)) return known;
  // These are the current symbol version, and the first ones of x86-64 and of AArch64.
  for (const char* const version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (auto* const ofGlibc = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", version))) {
      // Another preloaded library may have one as well.
      next = reinterpret_cast<Dlsym*>(ofGlibc(RTLD_NEXT, "dlsym"));
      break;
    }
  }
  return next;
}

}  // namespace gemmtune

// RTLD_NEXT and RTLD_DEFAULT depend on the return address, so the last call must be a jump. The
// build has this file optimised for that.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* dlsym(void* handle, const char* name) noexcept {
  if (void* const ours = gemmtune::substituteFor(handle, name, __builtin_return_address(0))) {
    return ours;
  }
  return gemmtune::nextDlsym()(handle, name);
}
