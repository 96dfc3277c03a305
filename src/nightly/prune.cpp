#include <fmt/format.h>
#include <fnmatch.h>

#include <ranges>
#include <set>
#include <tuple>

#include "base/error.h"
#include "nightly/history.h"
#include "nightly/night.h"
#include "tune/output/merge.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Good results are those of a target that neither failed nor was busy.
enum class Held { Results, GoodResults, Logic };
// What a night has of a target, on a device.
using Holding = std::tuple<std::string, std::string, Held>;

std::set<Holding> holdingsOf(const Night& night) {
  std::set<Holding> holdings;
  const Summary summary = readRecord<Summary>(night.folder / kSummaryFile).value_or(Summary{});
  for (const TargetSummary& target : summary.targets) {
    const bool isGood = target.outcome.failures.empty() && target.outcome.busy.empty();
    for (const fs::path& output : outputsWithHistory(night.folder / target.name)) {
      const std::string device = readRecord<History>(output / kHistoryFile).value().device;
      holdings.emplace(target.name, device, Held::Results);
      if (isGood) holdings.emplace(target.name, device, Held::GoodResults);
      if (hasLogic(output)) holdings.emplace(target.name, device, Held::Logic);
    }
  }
  return holdings;
}

// The pattern is a shell's, with extglob.
bool isNamedLike(const fs::path& path, const char* pattern) {
  return fnmatch(pattern, path.filename().c_str(), FNM_EXTMATCH) == 0;
}

// Logic and benchmark data have any name, so those that changed after `finished` are the user's.
bool isOfNight(const fs::path& file, fs::file_time_type finished) {
  constexpr const char* kOwnNames =
      "@(results.db?(-journal|-wal|-shm)|@(history|outcome).json|tune.log|report.html|"
      "library.gtlib|.*.lock)";
  if (isNamedLike(file, kOwnNames)) return true;
  if (file.stem().native().size() == 32 && isNamedLike(file, "+([0-9a-f]).kernels")) return true;
  const fs::path folder = file.parent_path().filename();
  return (folder == kLogicFolder || folder == kDataFolder) &&
         (file.extension() == ".yaml" || file.extension() == ".csv") &&
         last_write_time(file) <= finished;
}

void removeOutput(const fs::path& folder, fs::file_time_type finished) {
  constexpr const char* kOwnFolders =
      "@(2_BenchmarkData|3_LibraryLogic|4_Kernels|superseded|+([0-9])|shard-+([0-9])-of-+([0-9])|"
      "device-+([0-9])|interrupted?(-+([0-9])))";
  if (!is_directory(symlink_status(folder))) return;
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (isNamedLike(path, kOwnFolders)) {
      removeOutput(path, finished);
    } else if (is_regular_file(symlink_status(path)) && isOfNight(path, finished)) {
      remove(path);
    }
  }
  if (fs::is_empty(folder)) remove(folder);
}

void removeNight(const Night& night, Observer& observer) {
  const fs::path summary = night.folder / kSummaryFile;
  const auto finished = exists(summary) ? last_write_time(summary) : fs::file_time_type::max();
  // The summary goes first and the plan last, so that the next night ends an interrupted removal.
  for (const char* name : {kSummaryFile, kNightReportFile, kSlurmFolder}) {
    remove_all(night.folder / name);
  }
  for (const NightTarget& target : night.plan.targets) {
    removeOutput(night.folder / target.name, finished);
    remove(night.configOf(target.name));
  }
  remove(night.folder / kPlanFile);
  if (std::error_code hasMore; !remove(night.folder, hasMore)) {
    observer.notice(
        fmt::format("{} stays, with only the files that no night wrote", night.folder.string()));
  }
}

}  // namespace

void pruneNights(const Night& night, Observer& observer) {
  if (night.plan.keep == 0) return;
  const std::vector<fs::path> nights = allNights(night.folder.parent_path());
  std::set<Holding> safe;
  int kept = 0;
  for (const fs::path& folder : nights | std::views::reverse) {
    try {
      const Night older = Night::open(folder);
      std::set<std::string> onlyHere;
      for (const Holding& holding : holdingsOf(older)) {
        if (safe.insert(holding).second) onlyHere.insert(std::get<0>(holding));
      }
      if (kept < night.plan.keep) {
        kept += exists(folder / kSummaryFile) ? 1 : 0;
      } else if (!onlyHere.empty()) {
        observer.notice(fmt::format("{} is kept, as it has the last results of {}", folder.string(),
                                    fmt::join(onlyHere, ", ")));
      } else if (!is_symlink(folder)) {
        removeNight(older, observer);
      }
    } catch (const std::runtime_error& error) {
      observer.notice(fmt::format("{} is kept: {}", folder.string(), error.what()));
    }
  }
}

}  // namespace gemmtune
