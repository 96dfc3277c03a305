#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "compile/cache_folder.h"
#include "compile/toolchain.h"

namespace gemmtune {

struct CompiledKernel {
  std::string key;               // of the whole source, the flags and the compiler's version
  std::filesystem::path binary;  // its name ends with the hash of its bytes
  std::optional<std::string> failure;
};

// The key is the kernel's generated source.
using CompiledKernels = std::map<std::string, CompiledKernel>;

// A binary went missing or was altered while a run was using it.
class CacheChanged : public Error {
 public:
  using Error::Error;
};

// Returns the bytes of a file whose name ends with their hash. Throws CacheChanged if they are not
// those.
std::string readBinary(const std::filesystem::path& file);

// Returns GEMMTUNE_CACHE, else gemmtune/ in the user's cache folder.
std::filesystem::path defaultCacheFolder();

// Compiled kernels on disk. Several processes may share the folder.
class KernelCache {
 public:
  // It is told how many of the missing kernels are done, and is never called by two threads at
  // once.
  using Progress = std::function<void(size_t done, size_t missing)>;

  KernelCache(Toolchain toolchain, const std::filesystem::path& folder);

  // Compiles what is missing or damaged, on all cores. A kernel's failure is a result, and is not
  // cached. A failure of the machine or the compiler, such as a full disk, throws Error.
  CompiledKernels compile(const std::set<std::string>& sources,
                          const Progress& progress = {}) const;

  std::string keyOf(const std::string& source) const;

  // Compiles a kernel that the run cannot do without. Throws Error if it does not compile.
  CompiledKernel require(const std::string& source) const;

 private:
  std::string wholeSource(const std::string& source) const;
  struct Output {
    std::string binary;
    std::optional<std::string> failure;
    bool ranOutOfMemory = false;
  };

  Output runCompiler(const std::string& source) const;
  // Returns false if the compiler failed, but might succeed with the memory to itself.
  bool build(const std::string& source, CompiledKernel& kernel) const;

  Toolchain toolchain_;
  std::shared_ptr<CacheFolder> folder_;
};

}  // namespace gemmtune
