#include "tune/output/kept_kernels.h"

#include <fmt/core.h>

#include <sstream>

#include "base/files.h"
#include "base/hash.h"
#include "compile/kernel_cache.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

std::string keptHeading() { return fmt::format("gemmtune kernels 1, ABI {}\n", kRecipeAbiVersion); }

// The heading, a line with the recipe, and each binary after a line with its length. The
// fingerprint is the hash of these bytes, so a file's name is also its checksum.
std::string keptBytesOf(const KeptKernels& kernels) {
  std::string bytes = keptHeading() + kernels.recipe + '\n';
  for (const std::string& binary : kernels.binaries) {
    bytes += std::to_string(binary.size()) + '\n' + binary;
  }
  return bytes;
}

fs::path keptFile(const std::string& fingerprint, const fs::path& out) {
  return out / kKeptKernelsFolder / (fingerprint + ".kernels");
}

std::optional<std::string> readKept(const std::string& fingerprint, const fs::path& out) {
  // It comes from a logic file, and must not lead to another folder.
  if (fingerprint.find_first_not_of("0123456789abcdef") != std::string::npos) return std::nullopt;
  const fs::path file = keptFile(fingerprint, out);
  if (std::error_code absent; !is_regular_file(file, absent)) return std::nullopt;
  std::string bytes = readFile(file);
  if (hashOf(bytes) != fingerprint) return std::nullopt;
  return bytes;
}

}  // namespace

KeptKernels kernelsOf(const Implementation& implementation) {
  KeptKernels kernels{implementation.recipe};
  for (const std::string& path : implementation.binaries)
    kernels.binaries.push_back(readBinary(path));
  return kernels;
}

std::string fingerprintOf(const Implementation& implementation) {
  return hashOf(keptBytesOf(kernelsOf(implementation)));
}

std::string keepKernels(const Implementation& implementation, const fs::path& out) {
  const std::string bytes = keptBytesOf(kernelsOf(implementation));
  std::string fingerprint = hashOf(bytes);
  if (!readKept(fingerprint, out)) replaceFile(keptFile(fingerprint, out), bytes);
  return fingerprint;
}

std::optional<KeptKernels> findKeptKernels(const std::string& fingerprint, const fs::path& out) {
  const auto bytes = readKept(fingerprint, out);
  if (!bytes || !bytes->starts_with(keptHeading())) return std::nullopt;
  std::istringstream in(bytes->substr(keptHeading().size()));
  KeptKernels kernels;
  std::getline(in, kernels.recipe);
  for (std::string length; std::getline(in, length);) {
    std::string& binary = kernels.binaries.emplace_back(std::stoull(length), '\0');
    in.read(binary.data(), std::ssize(binary));
  }
  return kernels;
}

KeptFingerprints keptFingerprints(const fs::path& out) {
  KeptFingerprints fingerprints;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(out / kKeptKernelsFolder, absent)) {
    if (const auto kept = findKeptKernels(file.stem(), out)) {
      fingerprints[kept->recipe].insert(file.stem());
    }
  }
  return fingerprints;
}

size_t copyKeptKernels(const Logic& logic, const fs::path& from, const fs::path& to) {
  size_t lacking = 0;
  for (const LogicSolution& solution : logic.solutions) {
    if (solution.fingerprint.empty() || readKept(solution.fingerprint, to)) continue;
    if (const auto bytes = readKept(solution.fingerprint, from)) {
      replaceFile(keptFile(solution.fingerprint, to), *bytes);
    } else {
      ++lacking;
    }
  }
  return lacking;
}

fs::path outFolderOf(const fs::path& logicFile) {
  const fs::path folder = weakly_canonical(absolute(logicFile)).parent_path();
  return folder.filename() == "3_LibraryLogic" ? folder.parent_path() : folder;
}

}  // namespace gemmtune
