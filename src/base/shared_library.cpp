#include "base/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>

#include "base/error.h"
#include "base/process.h"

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

std::vector<LoadedObject> listLoadedObjects() {
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* list) {
    LoadedObject object{info->dlpi_name};
    for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      const uintptr_t start = info->dlpi_addr + segment.p_vaddr;
      object.begin = std::min(object.begin, start);
      object.end = std::max<uintptr_t>(object.end, start + segment.p_memsz);
    }
    static_cast<std::vector<LoadedObject>*>(list)->push_back(std::move(object));
    return 0;
  };
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(add, &objects);
  return objects;
}

std::optional<std::filesystem::path> loadedLibrary(std::string_view name) {
  for (const LoadedObject& object : listLoadedObjects()) {
    std::filesystem::path file = object.name;
    const std::string base = file.filename();
    // A wheel's copy may have a hash in its name, as libamdhip64-1a2b3c4d.so.6 has.
    if (base.substr(0, base.find_first_of(".-")) == name) return file;
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> versionedFolders(const std::filesystem::path& stem) {
  std::vector<std::filesystem::path> folders;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(stem.parent_path(), absent)) {
    if (entry.path().native().starts_with(stem.native())) folders.push_back(entry.path());
  }
  std::ranges::sort(folders, [](const auto& left, const auto& right) {
    return strverscmp(left.c_str(), right.c_str()) > 0;
  });
  return folders;
}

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
