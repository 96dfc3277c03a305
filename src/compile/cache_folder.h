// The kernel cache's files. KEY holds the hash of a binary's bytes, and KEY.HASH the bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace gemmtune {

// Returns the limit in bytes, from GEMMTUNE_CACHE_MIB. Throws InputError if that is no number.
uint64_t cacheLimit();

// Returns nothing unless the file's name ends with the hash of its bytes.
std::optional<std::string> readIfIntact(const std::filesystem::path& file);

// Several threads and processes may share the folder. The last of them to leave it removes the
// least recently used files past the limit, so no run loses a binary that it is using.
class CacheFolder {
 public:
  CacheFolder(std::filesystem::path path, uint64_t limitBytes);
  ~CacheFolder();
  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // Returns the key's binary, unless it is missing or damaged.
  std::optional<std::filesystem::path> find(const std::string& key) const;
  std::filesystem::path add(const std::string& key, std::string_view binary) const;

 private:
  void prune() const;

  std::filesystem::path path_;
  uint64_t limitBytes_;
  Descriptor inUse_;
};

}  // namespace gemmtune
