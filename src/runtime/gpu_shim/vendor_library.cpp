#include "runtime/gpu_shim/vendor_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "runtime/gpu_shim/dlsym.h"

namespace gemmtune {
namespace {

void* symbolIn(void* handle, const char* name, const char* version) {
  void* const symbol =
      version != nullptr ? dlvsym(handle, name, version) : nextDlsym()(handle, name);
  // The program must not take our failure for its own.
  if (symbol == nullptr) dlerror();
  return symbol;
}

void* handleOf(const char* file) { return dlopen(file, RTLD_LAZY | RTLD_NOLOAD); }

// Looks in the file, and in what it depends on.
void* symbolIn(const LoadedObject& file, const char* name, const char* version) {
  void* const handle = handleOf(file.name.c_str());
  if (handle == nullptr) return nullptr;
  void* const symbol = symbolIn(handle, name, version);
  dlclose(handle);
  return symbol;
}

const void* addressInShim() { return reinterpret_cast<const void*>(&handleOf); }

}  // namespace

std::optional<VendorLibrary> VendorLibrary::reachedFrom(const void* caller, const char* function,
                                                        const char* version) {
  const std::vector<LoadedObject> files = listLoadedObjects();
  const auto holderOf = [&](const void* address) {
    return std::ranges::find_if(files,
                                [&](const LoadedObject& file) { return file.holds(address); });
  };
  const auto calling = holderOf(caller);
  const auto shim = holderOf(addressInShim());
  const auto isVendors = [&](auto file) { return file != files.end() && file != shim; };

  // The loader bound the caller to what was global by then, and else to one of its dependencies.
  auto found = holderOf(symbolIn(RTLD_NEXT, function, version));
  if (found >= calling) found = files.end();
  if (!isVendors(found) && calling != files.end()) {
    found = holderOf(symbolIn(*calling, function, version));
  }
  // A caller that opens the library by its name gets the first copy.
  for (auto file = files.begin(); !isVendors(found) && file != files.end(); ++file) {
    if (file->holds(symbolIn(*file, function, version))) found = file;
  }
  void* const handle = isVendors(found) ? handleOf(found->name.c_str()) : nullptr;
  if (handle == nullptr) return std::nullopt;
  const auto address = reinterpret_cast<uintptr_t>(caller);
  return VendorLibrary(handle, version,
                       calling != files.end() ? Callers{calling->begin, calling->end}
                                              : Callers{address, address + 1});
}

void* VendorLibrary::find(const char* function) const {
  return symbolIn(handle_, function, version_);
}

void* ownFunction(const char* function, const char* version) {
  Dl_info shim{};
  if (dladdr(addressInShim(), &shim) == 0) return nullptr;
  return symbolIn(LoadedObject{shim.dli_fname}, function, version);
}

}  // namespace gemmtune
