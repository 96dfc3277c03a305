#include "runtime/shim/surroundings.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/shared_library.h"

namespace gemmtune {
namespace {

constexpr std::array<std::string_view, 18> kSteeringPrefixes{"LD_LIBRARY_PATH=",
                                                             "GEMMTUNE_THREADS=",
                                                             "OMP_",
                                                             "GOMP_",
                                                             "KMP_",
                                                             "MKL_",
                                                             "OPENBLAS_",
                                                             "BLIS_",
                                                             "FLEXIBLAS",
                                                             "CUBLAS",
                                                             "ROCBLAS_",
                                                             "HIPBLASLT_",
                                                             "GOTO_",
                                                             "ATEN_CPU_CAPABILITY=",
                                                             "TORCH_MKLDNN_",
                                                             "ONEDNN_MAX_CPU_ISA=",
                                                             "DNNL_MAX_CPU_ISA=",
                                                             "NVIDIA_TF32_OVERRIDE="};

// Unless a program links libmkl_rt, it links these layers itself.
constexpr std::array kLayersOfMkl{"libmkl_intel_thread",
                                  "libmkl_gnu_thread",
                                  "libmkl_tbb_thread",
                                  "libmkl_sequential",
                                  "libmkl_core",
                                  "libiomp5",
                                  "libomp",
                                  "libgomp",
                                  "libtbb"};

std::vector<std::string> unnamedLibrariesOf(const Vendor& vendor) {
  std::vector<std::string> files;
  const std::string name = std::filesystem::path(vendor.object).filename();
  if (name.starts_with("libmkl_") && !name.starts_with("libmkl_rt")) {
    files.push_back(vendor.object);
    for (const char* layer : kLayersOfMkl) {
      if (const auto file = loadedLibrary(layer)) files.push_back(*file);
    }
    return files;
  }
  // We may run on the program's own OpenMP threads.
  const void* const function = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  if (Dl_info info{}; function != nullptr && dladdr(function, &info) != 0 &&
                      std::string_view(info.dli_fname).find(".so") != std::string_view::npos) {
    files.emplace_back(info.dli_fname);
  }
  return files;
}

}  // namespace

std::vector<std::string> surroundingsOf(const Vendor& vendor) {
  std::vector<std::string> words;
  if (const auto files = unnamedLibrariesOf(vendor); !files.empty()) {
    words.push_back(fmt::format("LD_PRELOAD={}", fmt::join(files, ":")));
  }
  if (const auto file = loadedLibrary("libstdc++")) {
    words.push_back(fmt::format("{}{}", kCxxRuntimeWord, file->string()));
  }
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view word = *entry;
    const auto leads = [&](std::string_view prefix) { return word.starts_with(prefix); };
    if (word.find('=') != word.npos && std::ranges::any_of(kSteeringPrefixes, leads)) {
      words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace gemmtune
