#pragma once

#include <memory>
#include <string>

namespace gemmtune {

// A library loaded at run time, so that one binary starts on machines that lack it.
class SharedLibrary {
 public:
  // Vendor libraries start threads and register exit handlers, so they cannot be unloaded.
  enum class Lifetime { Process, Object };

  // Throws Error with the loader's reason.
  explicit SharedLibrary(const std::string& path, Lifetime lifetime = Lifetime::Process);

  // Null if there is no such symbol.
  void* find(const char* name) const;

  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(require(name));
  }

 private:
  void* require(const char* name) const;

  std::string path_;
  std::shared_ptr<void> handle_;
};

}  // namespace gemmtune

// The function that a vendor's header declares, under the name that the header's macros give it.
#define GEMMTUNE_QUOTED(name) #name
#define GEMMTUNE_IMPORT(library, name) (library).function<decltype(name)>(GEMMTUNE_QUOTED(name))
