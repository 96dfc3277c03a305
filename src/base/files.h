#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gemmtune {

// Throws InputError, with the system's reason, if the file cannot be read.
std::string readFile(const std::filesystem::path& path);

// Writes aside, syncs and renames, so that a reader sees the old file or the new one, whole.
// Makes the folders that lead to it.
void replaceFile(const std::filesystem::path& path, std::string_view bytes);

// A new, private folder that is removed with its content.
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
};

}  // namespace gemmtune
