#include "base/rocm_library.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace gemmtune {

std::vector<std::string> rocmFolders() {
  const char* chosen = std::getenv("ROCM_PATH");
  if (chosen == nullptr || *chosen == 0) return {"/opt/rocm"};
  return {chosen, "/opt/rocm"};
}

SharedLibrary loadRocmLibrary(const std::vector<std::string>& files) {
  for (const std::filesystem::path root : rocmFolders()) {
    for (const std::string& file : files) {
      for (const char* folder : {"lib", "lib64"}) {
        if (exists(root / folder / file)) return SharedLibrary(root / folder / file);
      }
    }
  }
  for (const std::string& file : files) {
    try {
      return SharedLibrary(file);
    } catch (const Error& error) {
      // The loader names what it misses: this file, or something that this file needs.
      if (!std::string_view(error.what()).starts_with(file + ":")) throw;
    }
  }
  throw Error("none of {} was found. Install ROCm, or set ROCM_PATH to its folder",
              fmt::join(files, ", "));
}

}  // namespace gemmtune
