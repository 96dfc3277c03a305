#include "compile/cuda_sdk.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/error.h"
#include "base/process.h"
#include "base/shared_library.h"
#include "compile/rtc.h"
#include "gemm/recipe.h"

#ifdef GEMMTUNE_WITH_CUDA
#include <cuda.h>
#include <nvrtc.h>
#endif

namespace gemmtune {

int cudaDriverRelease() {
  try {
    int release = 0;
    const SharedLibrary driver("libcuda.so.1");
    return driver.function<int(int*)>("cuDriverGetVersion")(&release) == 0 ? release : 0;
  } catch (const Error&) {
    return 0;
  }
}

std::vector<std::string> cudaLibraryFiles(std::string_view name, int newestMajor) {
  if (const auto own = loadedLibrary(fmt::format("lib{}", name))) return {*own};
  // The functions that gemmtune calls are the same in both major releases.
  std::vector<int> majors =
      cudaHeadersRelease() < 13000 ? std::vector{12, 13} : std::vector{13, 12};
  std::erase_if(majors, [&](int major) { return major > newestMajor; });

  std::vector<std::string> files;
  const auto add = [&](const std::filesystem::path& root, int major) {
    const std::string file = fmt::format("lib{}.so.{}", name, major);
    if (root.empty()) return files.push_back(file);
    for (const char* folder : {"lib64", "lib"}) {
      if (exists(root / folder / file)) return files.push_back(root / folder / file);
    }
  };
  if (const auto home = environment("CUDA_HOME"); !home.empty()) {
    for (const int major : majors) add(home, major);
    if (!files.empty()) return files;
  }
  std::vector<std::filesystem::path> roots = versionedFolders("/usr/local/cuda-");
  roots.insert(roots.begin(), {"/usr/local/cuda", ""});
  for (const int major : majors) {
    for (const std::filesystem::path& root : roots) add(root, major);
  }
  return files;
}

SharedLibrary loadCudaLibrary(std::string_view name) {
  const int driver = cudaDriverRelease();
  const int newest = std::max((driver > 0 ? driver : cudaHeadersRelease()) / 1000, 12);
  std::string reason;
  for (const std::string& file : cudaLibraryFiles(name, newest)) {
    try {
      return SharedLibrary(file);
    } catch (const Error& error) {
      if (reason.empty()) reason = error.what();
    }
  }
  throw Error(
      "lib{} does not load ({}). Install the CUDA {} toolkit, or set CUDA_HOME to its folder", name,
      reason, newest);
}

std::string Nvrtc::text() const {
  return fmt::format("NVRTC {}.{}\n{}\n{}", release / 1000, release % 1000 / 10, file.string(),
                     fmt::join(capabilities, " "));
}

Nvrtc Nvrtc::parse(const std::string& text) {
  // The loader may have printed warnings first.
  std::istringstream in(text.substr(std::min(text.find("NVRTC "), text.size())));
  std::string word;
  int major = 0;
  char dot = 0;
  int minor = 0;
  std::string file;
  std::getline(in >> word >> major >> dot >> minor >> std::ws, file);
  Nvrtc nvrtc{major * 1000 + minor * 10, file};
  for (int capability = 0; in >> capability;) nvrtc.capabilities.push_back(capability);
  return nvrtc;
}

#ifdef GEMMTUNE_WITH_CUDA

namespace {

SharedLibrary loadNvrtc(const std::string& file) {
  return file.empty() ? loadCudaLibrary("nvrtc") : SharedLibrary(file);
}

// NVRTC opens this by its name alone, which fails where the loader does not search its folder.
void loadBuiltinsOf(const Nvrtc& nvrtc) {
  const std::filesystem::path file =
      nvrtc.file.parent_path() /
      fmt::format("libnvrtc-builtins.so.{}.{}", nvrtc.release / 1000, nvrtc.release % 1000 / 10);
  if (exists(file)) const SharedLibrary builtins(file);
}

}  // namespace

int cudaHeadersRelease() { return CUDA_VERSION; }

Nvrtc describeNvrtc(const std::string& file) {
  const SharedLibrary library = loadNvrtc(file);
  auto* const getVersion = GEMMTUNE_IMPORT(library, nvrtcVersion);
  int major = 0;
  int minor = 0;
  getVersion(&major, &minor);
  Dl_info loaded{};
  dladdr(reinterpret_cast<void*>(getVersion), &loaded);
  int count = 0;
  GEMMTUNE_IMPORT(library, nvrtcGetNumSupportedArchs)(&count);
  Nvrtc nvrtc{major * 1000 + minor * 10, std::filesystem::absolute(loaded.dli_fname),
              std::vector<int>(count)};
  GEMMTUNE_IMPORT(library, nvrtcGetSupportedArchs)(nvrtc.capabilities.data());
  return nvrtc;
}

std::string compileWithNvrtc(const std::string& file, const std::string& source,
                             const std::string& architecture) {
  const SharedLibrary library = loadNvrtc(file);
  loadBuiltinsOf(describeNvrtc(file));
  std::vector<std::string> flags{"--gpu-architecture=" + architecture, "--std=c++17",
                                 "--device-as-default-execution-space"};
  if (source.find(kNoContraction) != std::string::npos) flags.emplace_back("--fmad=false");
  return compileWithRtc(library, {"nvrtc", "CUBIN", "kernel.cu"}, source, flags);
}

#else

int cudaHeadersRelease() {
  throw Error(
      "this build has no CUDA back end, because no headers of CUDA 12 or later were found for it");
}

Nvrtc describeNvrtc(const std::string& /*file*/) { return {cudaHeadersRelease()}; }

std::string compileWithNvrtc(const std::string& file, const std::string& /*source*/,
                             const std::string& /*architecture*/) {
  return describeNvrtc(file).text();
}

#endif

}  // namespace gemmtune
