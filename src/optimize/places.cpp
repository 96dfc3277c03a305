#include "optimize/places.h"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "compile/kernel_cache.h"
#include "runtime/api/options.h"

namespace gemmtune {

Shims findShims() {
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path installed =
      (beside / GEMMTUNE_INSTALLED_LIBRARIES).lexically_normal();
  for (const std::filesystem::path& folder : {beside, installed}) {
    Shims shims;
    for (const auto& [backend, name] :
         {std::pair{Backend::Cpu, "blas"}, {Backend::Cuda, "cublas"}, {Backend::Hip, "rocblas"}}) {
      const std::filesystem::path file = folder / fmt::format("libgemmtune_{}.so", name);
      if (exists(file)) shims[backend] = file;
    }
    if (!shims.empty()) return shims;
  }
  throw Error("libgemmtune_blas.so is in neither {} nor {}", beside.string(), installed.string());
}

LibraryPlace libraryPlaceOf(const std::optional<std::filesystem::path>& named) {
  if (named && named->empty()) throw InputError("the library's name is empty");
  if (const auto path = named.value_or(environment("GEMMTUNE_LIBRARY")); !path.empty()) {
    std::error_code absent;
    return {absolute(path), is_directory(path, absent) || !path.has_filename()};
  }
  for (const auto& [variable, below] : {std::pair{"XDG_DATA_HOME", ""}, {"HOME", ".local/share"}}) {
    const std::filesystem::path folder = environment(variable);
    if (!folder.empty()) return {absolute(folder) / below / "gemmtune/libraries", true, true};
  }
  throw InputError("there is no folder for libraries: set HOME, or name a library");
}

std::string identityOf(const Command& program) {
  const std::set<std::string_view> scripts{".py", ".sh", ".jl", ".R"};
  std::string executables;
  bool isInterpreted = false;
  for (const std::filesystem::path word : program) {
    const std::string name = word.filename();
    isInterpreted |= name.starts_with("python") || name == "sh" || name == "bash";
    if (std::error_code absent; !is_regular_file(word, absent)) continue;
    if (scripts.contains(word.extension().native())) return canonical(word);
    if (word.has_parent_path() && access(word.c_str(), X_OK) == 0) {
      executables += canonical(word).string() + '\n';
    }
  }
  if (!executables.empty() && !isInterpreted) return executables;
  return fmt::format("{}\n{}", std::filesystem::current_path().string(), fmt::join(program, "\n"));
}

LibraryPlace tf32x3PlaceOf(const LibraryPlace& shared, const std::string& identity) {
  return {shared.path.parent_path() / "tf32x3" / hashOf(identity), true};
}

std::filesystem::path optimizeStoreFile() { return defaultCacheFolder() / "optimize/results.db"; }

std::filesystem::path lastRecordingFile() {
  return defaultCacheFolder() / "optimize" /
         (hashOf(std::filesystem::current_path().string()) + ".calls");
}

}  // namespace gemmtune
