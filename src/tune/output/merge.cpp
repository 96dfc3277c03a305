#include "tune/output/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "formats/logic/merge.h"
#include "gemm/encoding.h"
#include "kernels/family.h"
#include "store/results.h"
#include "tune/kept/kept_kernels.h"
#include "tune/plan/row_index.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// An item of `later` replaces any item for the same case.
template <typename Item>
void overlay(std::vector<Item>& items, const std::vector<Item>& later) {
  std::set<std::string> cases;
  for (const Item& item : later) cases.insert(encode(item.subject));
  std::erase_if(items, [&](const Item& item) { return cases.contains(encode(item.subject)); });
  items.insert(items.end(), later.begin(), later.end());
}

std::optional<FinishedRun> joinedRun(const std::vector<fs::path>& stores) {
  std::optional<FinishedRun> joined;
  for (const fs::path& store : stores) {
    const auto run = Results(store, Access::Read).finishedRun();
    if (!run) continue;
    if (!joined) joined = run;
    if (modelOf(run->info) != modelOf(joined->info)) {
      throw Error("results from {} and from {} cannot be merged", modelOf(joined->info),
                  modelOf(run->info));
    }
    joined->info = run->info;
    overlay(joined->winners, run->winners);
    overlay(joined->untuned, run->untuned);
    if (!run->spaces.empty()) joined->spaces = run->spaces;
  }
  if (!joined) return std::nullopt;
  std::set<std::string> won;
  for (const Winner& winner : joined->winners) won.insert(encode(winner.subject));
  std::erase_if(joined->untuned,
                [&](const UntunedSize& size) { return won.contains(encode(size.subject)); });
  return joined;
}

// Only tables with a primary key are copied. The others describe the finished run, which the caller
// merges.
void copyMeasurements(const fs::path& from, const fs::path& to, bool replacing) {
  Database database(to);
  database.run("ATTACH ? AS part", {absolute(from).string()});
  database.transaction([&] {
    for (const Database::Row& table :
         database.run("SELECT name FROM main.sqlite_master WHERE sql LIKE '%PRIMARY KEY%'"
                      " AND name IN (SELECT name FROM part.sqlite_master) ORDER BY rowid")) {
      database.run(fmt::format(R"(INSERT OR {1} INTO main."{0}" SELECT * FROM part."{0}")",
                               table[0], replacing ? "REPLACE" : "IGNORE"));
    }
  });
}

// Returns the stores' records of this model of device. There may be several, since cards of one
// model have different ids, and a host's memory size varies.
std::set<std::string> descriptionsOf(const DeviceInfo& device,
                                     const std::vector<fs::path>& stores) {
  std::set<std::string> descriptions;
  for (const fs::path& store : stores) {
    for (const auto& row : Database(store, Access::Read).run("SELECT info FROM finished_run")) {
      const auto own = decode<DeviceInfo>(row[0]);
      if (modelOf(own) == modelOf(device) && own.driver == device.driver)
        descriptions.insert(row[0]);
    }
  }
  return descriptions;
}

// Finished runs can be merged only if they have the same model of device and timing settings.
bool fitsWith(const fs::path& store, const FinishedRun& run) {
  const auto own = Results(store, Access::Read).finishedRun();
  return own && modelOf(own->info) == modelOf(run.info) &&
         encode(own->timing) == encode(run.timing);
}

void mergeStores(const std::optional<fs::path>& earlier, const std::vector<fs::path>& parts,
                 const fs::path& output) {
  std::vector<fs::path> stores;
  for (const fs::path& part : parts) {
    if (exists(storeIn(part))) stores.push_back(storeIn(part));
  }
  auto run = joinedRun(stores);
  if (earlier && exists(storeIn(*earlier))) {
    stores.insert(stores.begin(), storeIn(*earlier));
    if (!run || fitsWith(stores.front(), *run)) run = joinedRun(stores);
  }
  if (stores.empty()) return;
  const auto descriptions = run ? descriptionsOf(run->info, stores) : std::set<std::string>();
  const fs::path merged = storeIn(output);
  create_directories(output);
  Results results(merged);
  for (const fs::path& store : stores) {
    if (store != merged) copyMeasurements(store, merged, stores.back() != merged);
  }
  if (!run) return;
  results.setFinishedRun(*run);
  // A comparison with the vendor is shown only for the finished run's device, so those from an
  // equal device are relabelled.
  for (const std::string& info : descriptions) {
    Database(merged).run(
        "UPDATE comparisons SET info = (SELECT info FROM finished_run) WHERE info = ?", {info});
  }
}

// A run with no candidate for a size gives it the general kernel, which must not replace an earlier
// tuned row.
void restoreTunedRows(const Logic& earlier, const fs::path& from, const fs::path& output) {
  const auto isGeneral = [](const Logic& logic, const LogicRow& row) {
    return logic.solutions[row.solution].family == generalFamily().name;
  };
  for (const fs::path& file : logicFilesIn(output)) {
    Logic logic = readLogic(file);
    if (whyNotMergeable(logic, earlier)) continue;
    std::set<Shape> general;
    for (const LogicRow& row : logic.rows) {
      if (isGeneral(logic, row)) general.insert(row.shape);
    }
    Logic tuned = earlier;
    std::erase_if(tuned.rows, [&](const LogicRow& row) {
      return !general.contains(row.shape) || isGeneral(earlier, row);
    });
    if (tuned.rows.empty()) continue;
    mergeInto(logic, tuned, true);
    pruneSolutions(logic);
    copyKeptKernels(logic, from, output);
    replaceFile(file, logicText(logic));
  }
}

}  // namespace

fs::path shardFolder(const fs::path& output, int shard, int shards) {
  return output / fmt::format("shard-{}-of-{}", shard, shards);
}

bool hasLogic(const fs::path& output) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(output / kLogicFolder, absent),
                             [](const fs::path& file) { return file.extension() == ".yaml"; });
}

std::vector<Logic> logicIn(const fs::path& output) {
  std::vector<Logic> logics;
  if (!hasLogic(output)) return logics;
  for (const fs::path& file : logicFilesIn(output)) logics.push_back(readLogic(file));
  return logics;
}

const LogicSolution* solutionAt(const std::vector<Logic>& logics, const Case& subject) {
  for (const Logic& logic : logics) {
    if (logic.problem.type != subject.type) continue;
    for (const LogicRow& row : logic.rows) {
      if (rowKeyOf(row.shape) == rowKeyOf(subject.shape)) return &logic.solutions[row.solution];
    }
  }
  return nullptr;
}

void mergeLogicAndKernels(const std::vector<fs::path>& parts, const fs::path& output) {
  std::vector<fs::path> tuned;
  std::ranges::copy_if(parts, std::back_inserter(tuned), hasLogic);
  if (tuned.empty()) return;
  const MergeReport report =
      mergeLogic(tuned, output / kLogicFolder, {.force = true, .prune = true});
  for (const MergedFile& file : report.files) {
    const Logic logic = readLogic(file.path);
    for (const fs::path& part : tuned) copyKeptKernels(logic, part, output);
  }
}

void mergeOutputs(const std::optional<fs::path>& earlier, const std::vector<fs::path>& parts,
                  const fs::path& output) {
  mergeStores(earlier, parts, output);
  std::vector<fs::path> all = parts;
  if (earlier) all.insert(all.begin(), *earlier);
  const std::vector<Logic> before = earlier ? logicIn(*earlier) : std::vector<Logic>();
  mergeLogicAndKernels(all, output);
  for (const Logic& logic : before) restoreTunedRows(logic, *earlier, output);
}

void adoptMissingRows(const fs::path& from, const fs::path& output) {
  if (!hasLogic(from) || !hasLogic(output)) return;
  const std::vector<fs::path> files = logicFilesIn(output);
  const std::vector<Logic> own = logicIn(output);
  for (const fs::path& source : logicFilesIn(from)) {
    Logic other = readLogic(source);
    const bool hasOtherUnits = std::exchange(other.units, own.front().units) != own.front().units;
    if (!isSameDevice(own.front(), other)) continue;
    if (hasOtherUnits) {
      for (LogicSolution& named : other.solutions) named.timings.clear();
      for (LogicRow& row : other.rows) row = {row.shape, row.solution, 0, std::nullopt, row.key};
    }
    const auto match =
        std::ranges::find_if(own, [&](const Logic& logic) { return isSameTable(logic, other); });
    fs::path file = output / kLogicFolder / source.filename();
    if (match != own.end()) {
      file = files[match - own.begin()];
      Logic logic = readLogic(file);
      std::set<Shape> known;
      for (const LogicRow& row : logic.rows) known.insert(row.shape);
      std::erase_if(other.rows, [&](const LogicRow& row) { return known.contains(row.shape); });
      if (other.rows.empty() || whyNotMergeable(logic, other)) continue;
      pruneSolutions(other);
      mergeInto(logic, other);
      other = std::move(logic);
    } else if (exists(file)) {
      continue;
    }
    copyKeptKernels(other, from, output);
    replaceFile(file, logicText(other));
  }
}

void withdrawSolutions(const std::vector<std::string>& fingerprints, const fs::path& output) {
  if (fingerprints.empty() || !hasLogic(output)) return;
  for (const fs::path& file : logicFilesIn(output)) {
    Logic logic = readLogic(file);
    std::erase_if(logic.rows, [&](const LogicRow& row) {
      return std::ranges::count(fingerprints, logic.solutions[row.solution].fingerprint) > 0;
    });
    pruneSolutions(logic);
    if (logic.rows.empty()) {
      remove(file);
    } else {
      replaceFile(file, logicText(logic));
    }
  }
}

}  // namespace gemmtune
