#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/kept/kept_kernels.h"
#include "tune/plan/incumbents.h"
#include "tune/plan/plan.h"

namespace gemmtune {

inline constexpr const char* kDataFolder = "2_BenchmarkData";
inline constexpr const char* kLibraryFile = "library.gtlib";

// Throws InputError if the folder is not there and cannot be made.
void makeOutputFolder(const std::filesystem::path& folder);

// The files of a tune's OUT. Whatever a run replaces or leaves out there goes into a new folder of
// OUT/superseded/, which has the same layout.
class OutputFiles {
 public:
  explicit OutputFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path logicFile(const Logic& logic, const ProblemPlan& problem) const;
  // Returns the path of a group's CSV and YAML files, without the extension.
  std::string dataStem(const Config& config, const ProblemPlan& problem, size_t group) const;

  // Throws InputError if the run would write over a file that is not gemmtune's.
  void requireRoomFor(const Plan& plan, const Config& config, const DeviceInfo& device) const;

  // Reads the logic files that `tune` wrote here, the newest last.
  std::vector<LogicFile> tunedLogic() const;

  static bool holds(const std::filesystem::path& file, std::string_view bytes);
  void replace(const std::filesystem::path& file, std::string_view bytes);
  void setAside(const std::filesystem::path& file);
  // Saves `bytes`, the file's earlier content, under superseded/.
  void supersede(const std::filesystem::path& file, std::string_view bytes);
  // Copies a superseded logic file's kernels beside it, so that it can still be packed.
  void addKernelsToSuperseded(const LogicFile& earlier);

  std::optional<std::string> noticeOfSuperseded() const;
  // Returns a notice of the CSV and YAML files in OUT that this run did not write.
  std::optional<std::string> noticeOfOthers() const;

 private:
  std::filesystem::path folder_;
  std::optional<std::filesystem::path> superseded_;
  std::set<std::filesystem::path> written_, copied_;
  std::vector<std::string> setAside_;
};

}  // namespace gemmtune
