#include "compile/kernel_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <vector>

#include "base/cores.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "compile/headers.h"
#include "gemm/recipe.h"

namespace gemmtune {
namespace {

constexpr Seconds kCompileLimit(300);

// Returns the compiler's first error, or else its first line.
std::string gistOf(const std::string& output) {
  const size_t error = output.find("error");
  const size_t start =
      error != std::string::npos ? error : std::min(output.find_first_not_of('\n'), output.size());
  return output.substr(start, output.find('\n', start) - start);
}

// Returns the first of these system errors that a compiler's output quotes.
std::optional<int> errorQuotedIn(const std::string& output, std::initializer_list<int> errors) {
  for (const int error : errors) {
    if (output.find(std::strerror(error)) != std::string::npos) return error;
  }
  return std::nullopt;
}

bool tellsOfNoMemory(const std::string& output) {
  return errorQuotedIn(output, {ENOMEM}) ||
         std::ranges::any_of(std::array{"Killed", "out of memory", "OUT_OF_MEMORY", "bad_alloc"},
                             [&](const char* words) { return output.find(words) != output.npos; });
}

// The build is no part of the key, which results.db holds, and which must outlive a reinstallation.
std::string entryOf(const CompiledKernel& kernel, const Toolchain& toolchain) {
  return toolchain.build.empty() ? kernel.key : hashOf(kernel.key + toolchain.build);
}

}  // namespace

std::string readBinary(const std::filesystem::path& file) {
  if (auto bytes = readIfIntact(file)) return std::move(*bytes);
  throw CacheChanged(
      "{} was changed or removed during the run. The same command compiles it again, and goes on",
      file.string());
}

std::filesystem::path defaultCacheFolder() {
  for (const auto& [variable, below] : {std::pair{"GEMMTUNE_CACHE", ""},
                                        {"XDG_CACHE_HOME", "gemmtune"},
                                        {"HOME", ".cache/gemmtune"}}) {
    const std::string_view value = environment(variable);
    if (!value.empty()) return std::filesystem::absolute(value) / below;
  }
  throw Error("there is no folder for the kernel cache: set HOME or GEMMTUNE_CACHE");
}

KernelCache::KernelCache(Toolchain toolchain, const std::filesystem::path& folder)
    : toolchain_(std::move(toolchain)),
      folder_(std::make_shared<CacheFolder>(folder / "kernels-v2", cacheLimit())) {}

std::string KernelCache::wholeSource(const std::string& source) const {
  return withHeaders(toolchain_.prelude + source);
}

std::string KernelCache::keyOf(const std::string& source) const {
  return hashOf(fmt::format("{}\n{}\n{}", toolchain_.version, fmt::join(toolchain_.flags, " "),
                            wholeSource(source)));
}

CompiledKernels KernelCache::compile(const std::set<std::string>& sources,
                                     const Progress& progress) const {
  CompiledKernels kernels;
  std::vector<CompiledKernels::iterator> missing;
  for (const std::string& source : sources) {
    const auto kernel = kernels.emplace(source, CompiledKernel{keyOf(source)}).first;
    kernel->second.binary = folder_->find(entryOf(kernel->second, toolchain_)).value_or("");
    if (kernel->second.binary.empty()) missing.push_back(kernel);
  }
  if (missing.empty()) return kernels;

  create_directories(folder_->path());
  if (progress) progress(0, missing.size());
  std::atomic<size_t> next = 0;
  std::mutex reporting;
  size_t done = 0;
  std::vector<CompiledKernels::iterator> starved;
  const auto work = [&] {
    for (size_t index = next++; index < missing.size(); index = next++) {
      bool settled = false;
      try {
        settled = build(missing[index]->first, missing[index]->second);
      } catch (...) {
        next = missing.size();
        throw;
      }
      const std::scoped_lock lock(reporting);
      if (!settled) starved.push_back(missing[index]);
      if (progress) progress(++done, missing.size());
    }
  };
  std::vector<std::future<void>> pool(std::min<size_t>(usableThreads(), missing.size()));
  for (auto& thread : pool) thread = std::async(std::launch::async, work);
  for (auto& thread : pool) thread.get();
  for (const auto kernel : starved) {
    if (build(kernel->first, kernel->second)) continue;
    throw Error("{} was killed or ran out of memory, even on its own: {}", toolchain_.version,
                kernel->second.failure.value());
  }

  // A failure is a kernel's own only if the compiler still works on the prelude alone.
  if (std::ranges::any_of(missing, [](auto kernel) { return bool(kernel->second.failure); })) {
    if (const auto failure = runCompiler("").failure) {
      throw Error("{} cannot compile even an empty kernel: {}", toolchain_.version, *failure);
    }
  }
  return kernels;
}

CompiledKernel KernelCache::require(const std::string& source) const {
  CompiledKernel kernel = compile({source}).at(source);
  if (kernel.failure) {
    throw Error("{} cannot compile gemmtune's own kernels: {}", toolchain_.version,
                *kernel.failure);
  }
  return kernel;
}

KernelCache::Output KernelCache::runCompiler(const std::string& source) const {
  const TemporaryFolder scratch(folder_->path());
  const auto input = scratch.path() / "kernel.cpp";
  const auto output = scratch.path() / "kernel.bin";
  replaceFile(input, wholeSource(source));

  // The compiler's own files go with the folder, and its messages are in the words looked for.
  Command command{"sh", "-c", R"(TMPDIR=$0 LC_ALL=C exec "$@")", scratch.path()};
  command.insert(command.end(), toolchain_.program.begin(), toolchain_.program.end());
  command.insert(command.end(), toolchain_.flags.begin(), toolchain_.flags.end());
  if (!toolchain_.noContraction.empty() && source.find(kNoContraction) != std::string::npos) {
    command.push_back(toolchain_.noContraction);
  }
  command.insert(command.end(), {input, "-o", output});
  const CommandResult result = runCommand(command, kCompileLimit);
  if (!result.failure) {
    if (!exists(output)) throw Error("{} wrote no binary", toolchain_.version);
    return {readFile(output)};
  }
  if (const auto error =
          errorQuotedIn(result.output, {ENOSPC, EDQUOT, EROFS, EIO, EMFILE, EFBIG, EAGAIN})) {
    throw Error("{} cannot compile in {}: {}", toolchain_.version, folder_->path().string(),
                std::strerror(*error));
  }
  return {.failure = result.output.empty() ? *result.failure : gistOf(result.output),
          .ranOutOfMemory = tellsOfNoMemory(result.output + *result.failure)};
}

bool KernelCache::build(const std::string& source, CompiledKernel& kernel) const {
  const Output output = runCompiler(source);
  kernel.failure = output.failure;
  if (!output.failure) kernel.binary = folder_->add(entryOf(kernel, toolchain_), output.binary);
  return !output.ranOutOfMemory;
}

}  // namespace gemmtune
