#include "tune/kept/kept_kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "base/hash.h"
#include "compile/kernel_cache.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

std::string keptHeading() { return fmt::format("gemmtune kernels 1, ABI {}\n", kRecipeAbiVersion); }

// A kept file has a heading, a line with the recipe, and each binary after a line with its length.
// The fingerprint is the hash of these bytes, so a file's name is also its checksum.
std::string keptBytesOf(const Implementation& implementation) {
  std::string bytes = keptHeading() + implementation.recipe + '\n';
  for (const std::string& binary : binariesOf(implementation)) {
    bytes += std::to_string(binary.size()) + '\n' + binary;
  }
  return bytes;
}

fs::path keptFile(const std::string& fingerprint, const fs::path& out) {
  return out / kKeptKernelsFolder / (fingerprint + ".kernels");
}

std::optional<std::string> readKept(const std::string& fingerprint, const fs::path& out) {
  // The fingerprint comes from a logic file, so it must not be able to name another folder.
  if (fingerprint.find_first_not_of("0123456789abcdef") != std::string::npos) return std::nullopt;
  const fs::path file = keptFile(fingerprint, out);
  if (std::error_code absent; !is_regular_file(file, absent)) return std::nullopt;
  std::string bytes = readFile(file);
  if (hashOf(bytes) != fingerprint) return std::nullopt;
  return bytes;
}

// Returns what follows the heading, or nothing if the file is for another ABI.
std::optional<std::istringstream> openKept(const std::string& fingerprint, const fs::path& out) {
  const auto bytes = readKept(fingerprint, out);
  if (!bytes || !bytes->starts_with(keptHeading())) return std::nullopt;
  return std::istringstream(bytes->substr(keptHeading().size()));
}

}  // namespace

std::vector<std::string> binariesOf(const Implementation& implementation) {
  std::vector<std::string> binaries(implementation.binaries.size());
  std::ranges::transform(implementation.binaries, binaries.begin(), readBinary);
  return binaries;
}

std::string fingerprintOf(const Implementation& implementation) {
  return hashOf(keptBytesOf(implementation));
}

std::string keepKernels(const Implementation& implementation, const fs::path& out) {
  const std::string bytes = keptBytesOf(implementation);
  std::string fingerprint = hashOf(bytes);
  if (!readKept(fingerprint, out)) replaceFile(keptFile(fingerprint, out), bytes);
  return fingerprint;
}

std::optional<PackedSolution> findKeptKernels(const std::string& fingerprint, const fs::path& out) {
  auto in = openKept(fingerprint, out);
  std::string line;
  if (!in || !std::getline(*in, line)) return std::nullopt;
  PackedSolution solution{{.recipe = decode<Recipe>(line)}};
  while (std::getline(*in, line)) {
    std::string& binary = solution.binaries.emplace_back(std::stoull(line), '\0');
    in->read(binary.data(), std::ssize(binary));
  }
  return solution;
}

KeptFingerprints keptFingerprints(const fs::path& out) {
  KeptFingerprints fingerprints;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(out / kKeptKernelsFolder, absent)) {
    auto in = openKept(file.stem(), out);
    if (std::string recipe; in && std::getline(*in, recipe))
      fingerprints[recipe].insert(file.stem());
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
  return folder.filename() == kLogicFolder ? folder.parent_path() : folder;
}

}  // namespace gemmtune
