#include "base/rocm_library.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/error.h"
#include "base/library_search.h"
#include "base/process.h"

namespace gemmtune {

std::vector<std::string> rocmFolders() {
  std::vector<std::string> roots{"/opt/rocm"};
  if (const auto chosen = environment("ROCM_PATH"); !chosen.empty())
    roots.emplace(roots.begin(), chosen);
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    folders.push_back(root);
    for (const auto& core : versionedFolders(std::filesystem::path(root) / "core-")) {
      folders.push_back(core);
    }
  }
  return folders;
}

SharedLibrary loadRocmLibrary(const std::vector<std::string>& files) {
  const std::string name = files.front().substr(0, files.front().find('.'));
  if (const auto own = loadedLibrary(name)) return SharedLibrary(*own);
  // Another installation's library would bring its runtime along. A wheel's files have no version.
  if (const auto runtime = loadedLibrary("libamdhip64")) {
    std::vector<std::string> siblings = files;
    if (runtime->extension() == ".so") siblings.push_back(name + ".so");
    for (const std::string& file : siblings) {
      const std::filesystem::path sibling = runtime->parent_path() / file;
      if (exists(sibling)) return SharedLibrary(sibling);
    }
  }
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
