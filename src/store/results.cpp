#include "store/results.h"

#include <fmt/format.h>

#include <sstream>

#include "base/error.h"
#include "base/hash.h"
#include "gemm/encoding.h"

namespace gemmtune {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kApplicationId = 0x47544e45;  // "GTNE"

constexpr std::string_view kTables[] = {
    "CREATE TABLE settings (key TEXT PRIMARY KEY, device TEXT NOT NULL, method TEXT NOT NULL)",
    "CREATE TABLE cases (key TEXT PRIMARY KEY, description TEXT NOT NULL)",
    ("CREATE TABLE recipes (key TEXT PRIMARY KEY, name TEXT NOT NULL, solution TEXT NOT NULL,"
     " abi INTEGER NOT NULL, recipe TEXT NOT NULL)"),
    ("CREATE TABLE measurements (setting TEXT NOT NULL REFERENCES settings,"
     " recipe TEXT NOT NULL REFERENCES recipes, subject TEXT NOT NULL REFERENCES cases,"
     " stage TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL, microseconds TEXT NOT NULL,"
     " taken TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,"
     " PRIMARY KEY (setting, subject, recipe, stage)) WITHOUT ROWID"),
    "CREATE TABLE finished_run (device TEXT NOT NULL, info TEXT NOT NULL, timing TEXT NOT NULL)",
    ("CREATE TABLE winners (name TEXT NOT NULL, recipe TEXT NOT NULL, description TEXT NOT NULL,"
     " microseconds REAL NOT NULL)"),
};

}  // namespace

Results::Results(const std::filesystem::path& file) : database_(file) {
  const auto number = [&](std::string_view sql) { return std::stoi(database_.run(sql)[0][0]); };
  database_.transaction([&] {
    if (number("SELECT count(*) FROM sqlite_master") > 0) return;
    for (const std::string_view table : kTables) database_.run(table);
    database_.run(fmt::format("PRAGMA application_id = {}", kApplicationId));
    database_.run(fmt::format("PRAGMA user_version = {}", kFormatVersion));
  });
  if (number("PRAGMA application_id") != kApplicationId) {
    throw InputError("{} is not a gemmtune results file", file.string());
  }
  if (const int version = number("PRAGMA user_version"); version > kFormatVersion) {
    throw InputError("{} has format {}, from a newer gemmtune; this one reads format {}",
                     file.string(), version, kFormatVersion);
  }
  // A killed process loses nothing, and no measurement waits for the disk.
  database_.run("PRAGMA journal_mode = WAL");
  database_.run("PRAGMA synchronous = NORMAL");
}

std::string Results::addSetting(const DeviceInfo& device, const std::string& method) {
  // Another card of the same model serves as well, and a host's memory size is not constant.
  std::string key =
      hashOf(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", device.name, device.target.architecture,
                         device.driver, device.units, device.lastLevelCacheBytes, method));
  database_.run("INSERT OR IGNORE INTO settings VALUES (?, ?, ?)", {key, encode(device), method});
  return key;
}

std::string Results::addCase(const Case& subject) {
  const std::string description = encode(subject);
  std::string key = hashOf(description);
  database_.run("INSERT OR IGNORE INTO cases VALUES (?, ?)", {key, description});
  return key;
}

void Results::addRecipe(const std::string& key, const std::string& name, const Solution& solution,
                        const Recipe& recipe) {
  database_.run("INSERT OR IGNORE INTO recipes VALUES (?, ?, ?, ?, ?)",
                {key, name, encode(solution), std::to_string(kRecipeAbiVersion), encode(recipe)});
}

std::optional<Measurement> Results::find(const MeasurementKey& key) {
  const auto rows = database_.run(
      "SELECT status, reason, microseconds FROM measurements"
      " WHERE setting = ? AND recipe = ? AND subject = ? AND stage = ?",
      {key.setting, key.recipe, key.subject, key.stage});
  if (rows.empty()) return std::nullopt;
  Measurement measurement{statusNamed(rows[0][0]), rows[0][1]};
  std::istringstream samples(rows[0][2]);
  for (double sample = 0; samples >> sample;) measurement.samples.push_back(sample);
  return measurement;
}

void Results::add(const std::vector<std::pair<MeasurementKey, Measurement>>& measurements) {
  database_.transaction([&] {
    for (const auto& [key, measurement] : measurements) {
      database_.run(
          "INSERT OR REPLACE INTO measurements"
          " (setting, recipe, subject, stage, status, reason, microseconds)"
          " VALUES (?, ?, ?, ?, ?, ?, ?)",
          {key.setting, key.recipe, key.subject, key.stage, nameOf(measurement.status),
           measurement.reason, fmt::format("{}", fmt::join(measurement.samples, " "))});
    }
  });
}

void Results::discard(const std::string& setting) {
  database_.transaction([&] {
    database_.run("DELETE FROM measurements WHERE setting = ?", {setting});
    forgetFinishedRun();
  });
}

void Results::forgetFinishedRun() {
  database_.run("DELETE FROM finished_run");
  database_.run("DELETE FROM winners");
}

void Results::setFinishedRun(const FinishedRun& run) {
  database_.transaction([&] {
    forgetFinishedRun();
    database_.run("INSERT INTO finished_run VALUES (?, ?, ?)",
                  {run.device.text(), encode(run.info), encode(run.timing)});
    for (const Winner& winner : run.winners) {
      database_.run("INSERT INTO winners VALUES (?, ?, ?, ?)",
                    {winner.name, encode(winner.recipe), encode(winner.subject),
                     fmt::format("{}", winner.microseconds)});
    }
  });
}

std::optional<FinishedRun> Results::finishedRun() {
  const auto runs = database_.run("SELECT device, info, timing FROM finished_run");
  if (runs.empty()) return std::nullopt;
  FinishedRun run{DeviceId::parse(runs[0][0]), decode<DeviceInfo>(runs[0][1]),
                  decode<TimingDemands>(runs[0][2])};
  for (const Database::Row& row : database_.run(
           "SELECT name, recipe, description, microseconds FROM winners ORDER BY rowid")) {
    run.winners.push_back(
        {row[0], decode<Recipe>(row[1]), decode<Case>(row[2]), std::stod(row[3])});
  }
  return run;
}

}  // namespace gemmtune
