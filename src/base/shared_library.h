// Finding and loading libraries at run time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmtune {

// A library loaded at run time, so that one binary starts on machines that lack it.
class SharedLibrary {
 public:
  // Vendor libraries start threads and register exit handlers, so they cannot be unloaded.
  enum class Lifetime { Process, Object };

  // Throws Error with the loader's reason.
  explicit SharedLibrary(const std::string& path, Lifetime lifetime = Lifetime::Process);

  // Returns null if there is no such symbol.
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

// The executable or a library, with the addresses that it is loaded at.
struct LoadedObject {
  std::string name;  // empty for the executable
  uintptr_t begin = UINTPTR_MAX, end = 0;

  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - begin < end - begin;
  }
};

// Lists the objects in the order in which they were loaded.
std::vector<LoadedObject> listLoadedObjects();

// Returns the first library of this name, such as "libamdhip64", that the process has loaded,
// whatever its folder and its version. The loader would take any other copy for another library.
std::optional<std::filesystem::path> loadedLibrary(std::string_view name);

// Returns the folders that are named as `stem` with a version after it, the newest first.
std::vector<std::filesystem::path> versionedFolders(const std::filesystem::path& stem);

// Returns the folders where a user's own ROCm may be: ROCM_PATH, then /opt/rocm, each followed by
// its core-X.Y folders.
std::vector<std::string> rocmFolders();

// `files` are the names of one library in several releases. Gives the process's own copy of it,
// else the first of them beside the process's HIP runtime, in one of those folders, or among the
// system's libraries. Throws Error if there is none, or if the one that is there does not load.
SharedLibrary loadRocmLibrary(const std::vector<std::string>& files);

}  // namespace gemmtune

// GEMMTUNE_IMPORT finds a function that a vendor's header declares, under the name that the
// header's macros give it.
#define GEMMTUNE_QUOTED(name) #name
#define GEMMTUNE_IMPORT(library, name) (library).function<decltype(name)>(GEMMTUNE_QUOTED(name))
