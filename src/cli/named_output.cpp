#include "cli/named_output.h"

#include <fmt/core.h>
#include <sys/xattr.h>

#include <array>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "cli/console.h"
#include "runtime/library_file.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// This is the hash of what was written. Where a file system has no such attributes, every text is
// kept.
constexpr const char* kWrittenAttribute = "user.gemmtune.written";

// Returns false for a new name, a device, or /dev/stdout even when that leads to a file.
bool holdsSomething(const fs::path& file) {
  std::error_code absent;
  return is_regular_file(fs::symlink_status(targetOfLinks(file), absent)) && file_size(file) > 0;
}

FileKind kindOfFile(const fs::path& file) {
  constexpr size_t kMostTextBytes = 256 << 20;
  if (isLibraryFile(file)) return FileKind::Library;
  if (file_size(file) > kMostTextBytes) return FileKind::Binary;
  const std::string text = readFile(file);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (text.find('\0') != std::string::npos) {
    const bool isDamagedLibrary = targetOfLinks(file).extension() == ".gtlib";
    return isDamagedLibrary ? FileKind::Library : FileKind::Binary;
  }
  if (text.starts_with("<!DOCTYPE html>") && has("<h1>gemmtune report</h1>")) {
    return FileKind::Page;
  }
  if (has("BenchmarkProblems:")) return FileKind::Config;
  return has("SolutionIndex:") ? FileKind::Logic : FileKind::Text;
}

bool isAsWritten(const fs::path& file, std::string_view text) {
  std::string hash = hashOf(text);
  const std::string now = hash;
  return getxattr(file.c_str(), kWrittenAttribute, hash.data(), hash.size()) == std::ssize(now) &&
         hash == now;
}

void keepBackup(const fs::path& file) {
  for (int serial = 1;; ++serial) {
    const fs::path backup = fmt::format("{}.~{}~", file.string(), serial);
    std::error_code error;
    if (exists(fs::symlink_status(backup, error))) continue;
    if (!copy_file(file, backup, error)) {
      throw Error("cannot keep what {} holds as {}: {}", file.string(), backup.string(),
                  error.message());
    }
    Console().notice(fmt::format("what {} held is kept as {}", file.string(), backup.string()));
    return;
  }
}

}  // namespace

void checkNamedOutput(const fs::path& file, FileKind kind, std::span<const fs::path> inputs) {
  constexpr std::array kNames{"a config", "a library", "a report", "logic", "text", "binary data"};
  checkOutput(file, inputs);
  if (!holdsSomething(file)) return;
  const FileKind found = kindOfFile(file);
  if (found == kind || found == FileKind::Text) return;
  throw InputError("{} holds {}, which {} would replace; choose another name, or remove it first",
                   file.string(), kNames.at(static_cast<size_t>(found)),
                   kNames.at(static_cast<size_t>(kind)));
}

void writeNamedOutput(const fs::path& file, std::string_view bytes) {
  if (holdsSomething(file)) {
    const std::string old = readFile(file);
    if (old == bytes) return;
    const FileKind kind = kindOfFile(file);
    if (kind != FileKind::Library && kind != FileKind::Page && !isAsWritten(file, old)) {
      keepBackup(file);
    }
  }
  replaceFile(file, bytes);
  if (!holdsSomething(file)) return;
  const std::string hash = hashOf(bytes);
  setxattr(file.c_str(), kWrittenAttribute, hash.data(), hash.size(), 0);
}

}  // namespace gemmtune
