#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "tune/sweep.h"

namespace gemmtune {

// Throws InputError if the folder is not there and cannot be made.
void makeOutputFolder(const std::filesystem::path& folder);

// One run's files in 2_BenchmarkData/ and 3_LibraryLogic/.
class OutputFiles {
 public:
  explicit OutputFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Writes a problem's CSV and, if the config asks for it, its logic. Gives the logic file.
  std::optional<std::filesystem::path> write(const Config& config, const DeviceInfo& device,
                                             const ProblemResult& result);

  // Names the CSV and YAML files there that this run did not write. They are never removed: one
  // may be the user's, or the only logic of another config or device.
  std::optional<std::string> noticeOfOthers() const;

 private:
  void replace(const std::filesystem::path& file, std::string_view text);

  std::filesystem::path folder_;
  std::set<std::filesystem::path> written_;
};

}  // namespace gemmtune
