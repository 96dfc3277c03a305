#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace gemmtune {

// Throws InputError, with the system's reason, if the file cannot be read, and as soon as it
// proves longer than `maxBytes`.
std::string readFile(const std::filesystem::path& path, size_t maxBytes = SIZE_MAX);

// Writes aside, syncs and renames, so that a reader sees the old file or the new one, whole.
// Makes the folders that lead to it. Only the content changes: symbolic links are followed, and
// the mode, the owner and the access list stay. What a rename would destroy is written in place:
// a device, a FIFO, /dev/stdout, a file with several hard links, or one that another user owns.
// Throws Error for a read-only file.
void replaceFile(const std::filesystem::path& path, std::string_view bytes);

// Returns what a path names once its symbolic links are followed. It need not exist.
std::filesystem::path targetOfLinks(const std::filesystem::path& path);

// Call this before the work starts. Throws InputError if `output` is one of the inputs under any
// name, a folder, or read-only.
void checkOutput(const std::filesystem::path& output,
                 std::span<const std::filesystem::path> inputs);

// Keeps out others that lock the same file or folder, also from other hosts on NFS. A folder must
// exist, and a file need not. The lock is a hidden file, which is removed afterwards.
class FileLock {
 public:
  // Waits for its turn. `waiting` is called once if it must, and may throw to give up.
  explicit FileLock(const std::filesystem::path& path, const std::function<void()>& waiting = {});
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

// A new, private folder that is removed with its content. A process's first one in `parent` also
// clears those that killed processes of this user and host left there.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor inUse_;
};

}  // namespace gemmtune
