#include "report/runs.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Links to folders are not followed, so `latest` is no second night.
std::vector<fs::path> storesBelow(const fs::path& out) {
  std::error_code error;
  const fs::path root = canonical(out, error);
  if (error) throw InputError("cannot read {}: {}", out.string(), error.message());
  if (!is_directory(root)) return {root};
  std::vector<fs::path> stores;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
    if (entry.path().filename() == "results.db") stores.push_back(entry);
  }
  return stores;
}

bool isOneModel(const DeviceInfo& one, const DeviceInfo& other) {
  return one.name == other.name && one.units == other.units;
}

bool isOfNight(const fs::path& folder) {
  return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*",
                 folder.parent_path().filename().c_str(), 0) == 0;
}

// A night merges the shards that ran on another model of device in TARGET/device-2/.
fs::path runFolderOf(const fs::path& store) {
  const fs::path folder = store.parent_path();
  const auto isNamed = [&](const char* pattern) {
    return fnmatch(pattern, folder.filename().c_str(), 0) == 0;
  };
  const bool isPart = isNamed("shard[-_0-9]*[0-9]") ||
                      (isNamed("device-[0-9]*") && isOfNight(folder.parent_path()));
  return isPart ? folder.parent_path() : folder;
}

std::set<std::string> casesOf(const RunRecord& record) {
  std::set<std::string> cases;
  for (const SizeRecord& size : record.sizes) cases.insert(size.caseHash);
  return cases;
}

// Shards divide the sizes. Each has the whole space, and may meet the same failures.
void addShard(RunRecord& whole, RunRecord shard) {
  if (whole.device.name.empty()) whole.device = shard.device;
  whole.finished = std::max(whole.finished, shard.finished);
  if (!whole.peaks) whole.peaks = shard.peaks;
  const std::set<std::string> cases = casesOf(whole);
  for (SizeRecord& size : shard.sizes) {
    if (!cases.contains(size.caseHash)) whole.sizes.push_back(std::move(size));
  }
  std::ranges::move(shard.untuned, std::back_inserter(whole.untuned));
  for (SpaceSummary& space : shard.spaces) {
    if (std::ranges::count(whole.spaces, space.type, &SpaceSummary::type) > 0) continue;
    whole.spaces.push_back(std::move(space));
  }
  std::set<std::string> failed;
  for (const FailureRecord& failure : whole.failures) failed.insert(failure.recipeKey);
  for (FailureRecord& failure : shard.failures) {
    if (!failed.contains(failure.recipeKey)) whole.failures.push_back(std::move(failure));
  }
}

// Keeps the stores that could be read.
void readStores(TuningRun& run, Detail detail, std::vector<std::string>& leftOut) {
  run.record = {};
  for (const fs::path& store : std::exchange(run.stores, {})) {
    try {
      auto record = readRunRecord(store, detail);
      if (!record) throw Error("{}: no timed tuning has finished there", store.string());
      addShard(run.record, std::move(*record));
      run.stores.push_back(store);
    } catch (const Error& error) {
      leftOut.emplace_back(error.what());
    } catch (const std::exception& error) {
      leftOut.push_back(fmt::format("{} is damaged: {}", store.string(), error.what()));
    }
  }
}

// Returns a folder's stores, as one run for each model of device.
std::vector<TuningRun> runsIn(const fs::path& folder, const std::set<fs::path>& stores,
                              std::vector<std::string>& leftOut) {
  std::vector<TuningRun> runs;
  for (const fs::path& store : stores) {
    TuningRun part{folder, {store}};
    readStores(part, Detail::Winners, leftOut);
    if (part.stores.empty()) continue;
    const auto whole = std::ranges::find_if(runs, [&](const TuningRun& run) {
      return isOneModel(run.record.device, part.record.device);
    });
    if (whole == runs.end()) {
      runs.push_back(std::move(part));
    } else {
      whole->stores.push_back(store);
      addShard(whole->record, std::move(part.record));
    }
  }
  return runs;
}

// Nights name their targets. Other runs belong together if they have a size in common.
bool continues(const RunSeries& series, const TuningRun& run) {
  const TuningRun& last = series.runs.back();
  if (!isOneModel(last.record.device, run.record.device)) return false;
  if (isOfNight(last.folder) && isOfNight(run.folder)) {
    return last.folder.filename() == run.folder.filename();
  }
  const std::set<std::string> cases = casesOf(run.record);
  return std::ranges::any_of(last.record.sizes,
                             [&](const SizeRecord& size) { return cases.contains(size.caseHash); });
}

}  // namespace

std::string TuningRun::label() const {
  return (isOfNight(folder) ? folder.parent_path() : folder).filename();
}

FoundRuns findRuns(const std::vector<fs::path>& outs) {
  FoundRuns found;
  std::map<fs::path, std::set<fs::path>> storesByRun;
  for (const fs::path& out : outs) {
    const std::vector<fs::path> stores = storesBelow(out);
    if (stores.empty()) found.leftOut.push_back("there is no results.db in " + out.string());
    for (const fs::path& store : stores) storesByRun[runFolderOf(store)].insert(store);
  }

  std::vector<TuningRun> runs;
  for (const auto& [folder, stores] : storesByRun) {
    std::ranges::move(runsIn(folder, stores, found.leftOut), std::back_inserter(runs));
  }
  if (runs.empty()) throw InputError("nothing to report: {}", fmt::join(found.leftOut, "; "));
  // In a copy that followed links, `latest` duplicates a night.
  std::set<std::pair<fs::path, std::string>> ofNights;
  for (const TuningRun& run : runs) {
    if (isOfNight(run.folder)) ofNights.emplace(run.folder.filename(), run.record.finished);
  }
  std::erase_if(runs, [&](const TuningRun& run) {
    return run.folder.parent_path().filename().string().starts_with("latest") &&
           ofNights.contains({run.folder.filename(), run.record.finished});
  });
  std::ranges::sort(runs, {},
                    [](const TuningRun& run) { return std::tie(run.record.finished, run.folder); });

  for (TuningRun& run : runs) {
    const auto known = std::ranges::find_if(
        found.series, [&](const RunSeries& series) { return continues(series, run); });
    RunSeries& series = known != found.series.end() ? *known : found.series.emplace_back();
    series.runs.push_back(std::move(run));
  }
  for (RunSeries& series : found.series) {
    readStores(series.runs.back(), Detail::Everything, found.leftOut);
  }
  std::ranges::sort(found.series, {}, [](const RunSeries& series) {
    return std::pair(series.title(), series.runs.back().folder);
  });
  return found;
}

}  // namespace gemmtune
