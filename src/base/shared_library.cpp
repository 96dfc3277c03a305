#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace gemmtune {

SharedLibrary::SharedLibrary(const std::string& path, Lifetime lifetime) : path_(path) {
  const int keep = lifetime == Lifetime::Process ? RTLD_NODELETE : 0;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | keep);
  if (handle == nullptr) throw Error("{}", dlerror());
  handle_.reset(handle, dlclose);
}

void* SharedLibrary::find(const char* name) const { return dlsym(handle_.get(), name); }

void* SharedLibrary::require(const char* name) const {
  void* symbol = find(name);
  if (symbol == nullptr) throw Error("{} has no function {}", path_, name);
  return symbol;
}

}  // namespace gemmtune
