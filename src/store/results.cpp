#include "store/results.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "gemm/encoding.h"
#include "store/schema.h"

namespace gemmtune {

Results::Results(const std::filesystem::path& file, Access access)
    : database_(openResultsFile(file, access)) {}

Results::~Results() {
  try {
    committed();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A successful run has committed everything, so another error is already being reported.
  }
}

Database& Results::committed() {
  const std::vector<Statement> statements = std::exchange(putOff_, {});
  uncommitted_.clear();
  if (statements.empty()) return database_;
  database_.transaction([&] {
    for (const auto& [sql, values] : statements) {
      database_.runWith(sql, std::vector<std::string_view>(values.begin(), values.end()));
    }
  });
  return database_;
}

void Results::commitIfDue() {
  constexpr double kSecondsBetweenCommits = 0.25;
  if (secondsUntil(commitBy_) > 0) return;
  committed();
  commitBy_ = momentIn(kSecondsBetweenCommits);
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
  putOff_.push_back({"INSERT OR IGNORE INTO cases VALUES (?, ?)", {key, description}});
  commitIfDue();
  return key;
}

void Results::addRecipe(const std::string& key, const Solution& solution) {
  putOff_.push_back({"INSERT OR IGNORE INTO recipes VALUES (?, ?, ?, ?, ?)",
                     {key, solution.name, encode(solution), std::to_string(kRecipeAbiVersion),
                      encode(solution.recipe)}});
}

std::optional<std::string> Results::keyOfFingerprint(const std::string& fingerprint) {
  const auto rows =
      database_.run("SELECT recipe FROM binaries WHERE fingerprint = ?", {fingerprint});
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

void Results::bind(const std::string& key, const Binaries& binaries) {
  // A row that is already right is left alone, so that a finished run resumes without writing.
  putOff_.push_back(
      {"INSERT OR REPLACE INTO binaries SELECT ?1, ?2, ?3 WHERE NOT EXISTS"
       " (SELECT 1 FROM binaries WHERE recipe = ?1 AND source = ?2 AND fingerprint = ?3)",
       {key, binaries.source, binaries.fingerprint}});
  // A key that was unbound must not be handed out again.
  if (key != binaries.fingerprint) committed();
}

std::string Results::sourceOf(const std::string& key) {
  const auto rows = committed().run("SELECT source FROM binaries WHERE recipe = ?", {key});
  return rows.empty() ? key : rows[0][0];
}

std::vector<std::string> Results::unboundKeysOf(const Recipe& recipe) {
  if (!unbound_) {
    unbound_.emplace();
    for (const Database::Row& row : committed().run(
             "SELECT key, recipe FROM recipes WHERE key NOT IN (SELECT recipe FROM binaries)")) {
      unbound_->emplace(hashOf(row[1]), row[0]);
    }
  }
  std::vector<std::string> keys;
  const auto [first, last] = unbound_->equal_range(hashOf(encode(recipe)));
  for (auto entry = first; entry != last; ++entry) {
    if (database_.run("SELECT 1 FROM binaries WHERE recipe = ?", {entry->second}).empty()) {
      keys.push_back(entry->second);
    }
  }
  return keys;
}

void Results::forgetVerdicts(const std::string& key) {
  committed().run(
      "DELETE FROM measurements WHERE recipe = ? AND (status != 'ok' OR microseconds = '')", {key});
}

std::optional<Measurement> Results::find(const MeasurementKey& key) {
  if (const auto recent = uncommitted_.find(key); recent != uncommitted_.end()) {
    return recent->second;
  }
  const auto rows = database_.run(
      "SELECT status, reason, microseconds FROM measurements"
      " WHERE setting = ? AND recipe = ? AND subject = ? AND stage = ?",
      {key.setting, key.recipe, key.subject, key.stage});
  if (rows.empty()) return std::nullopt;
  return Measurement{statusNamed(rows[0][0]), rows[0][1], samplesIn(rows[0][2])};
}

std::vector<std::pair<MeasurementKey, Measurement>> Results::all(std::string_view stage) {
  std::vector<std::pair<MeasurementKey, Measurement>> measurements;
  for (const Database::Row& row :
       committed().run("SELECT setting, recipe, subject, status, reason, microseconds"
                       " FROM measurements WHERE stage = ? ORDER BY setting, subject, recipe",
                       {stage})) {
    measurements.push_back({{row[0], row[1], row[2], std::string(stage)},
                            {statusNamed(row[3]), row[4], samplesIn(row[5])}});
  }
  return measurements;
}

std::map<std::string, Measurement> Results::allAt(const std::string& setting,
                                                  const std::string& subject,
                                                  std::string_view stage) {
  std::map<std::string, Measurement> measurements;
  for (const Database::Row& row :
       committed().run("SELECT recipe, status, reason, microseconds FROM measurements"
                       " WHERE setting = ? AND subject = ? AND stage = ?",
                       {setting, subject, stage})) {
    measurements[row[0]] = {statusNamed(row[1]), row[2], samplesIn(row[3])};
  }
  return measurements;
}

std::vector<StoredFailure> Results::failuresIn(const std::string& setting) {
  std::vector<StoredFailure> failures;
  for (const Database::Row& row : committed().run(
           "SELECT recipe, stage, description, status, reason FROM measurements"
           " CROSS JOIN cases ON key = subject WHERE setting = ? AND status != 'ok' ORDER BY taken",
           {setting})) {
    failures.push_back({row[0], row[1], decode<Case>(row[2]), {statusNamed(row[3]), row[4]}});
  }
  return failures;
}

Recipe Results::recipeOf(const std::string& key) {
  return decode<Recipe>(
      committed().run("SELECT recipe FROM recipes WHERE key = ?", {key}).at(0)[0]);
}

std::vector<std::pair<Solution, ProblemType>> Results::checkedSolutions() {
  std::vector<std::pair<Solution, ProblemType>> checked;
  for (const Database::Row& row :
       committed().run("SELECT solution, recipes.recipe, description FROM measurements"
                       " CROSS JOIN recipes ON recipes.key = measurements.recipe CROSS JOIN cases "
                       "ON cases.key = subject"
                       " WHERE stage = 'edge cases' AND status = 'ok'")) {
    checked.emplace_back(decode<Solution>(row[0]), decode<Case>(row[2]).type).first.recipe =
        decode<Recipe>(row[1]);
  }
  return checked;
}

void Results::learnFrom(const std::filesystem::path& file, const std::string& setting) {
  Results other(file, Access::Read);
  committed().transaction([&] {
    for (const auto& row : other.database_.run("SELECT key, description FROM cases")) {
      database_.run("INSERT OR IGNORE INTO cases VALUES (?, ?)", {row[0], row[1]});
    }
    for (const auto& row :
         other.database_.run("SELECT key, name, solution, abi, recipe FROM recipes")) {
      database_.run("INSERT OR IGNORE INTO recipes VALUES (?, ?, ?, ?, ?)",
                    {row[0], row[1], row[2], row[3], row[4]});
    }
    for (const auto& row :
         other.database_.run("SELECT recipe, source, fingerprint FROM binaries")) {
      database_.run("INSERT OR IGNORE INTO binaries VALUES (?, ?, ?)", {row[0], row[1], row[2]});
    }
    for (const char* stage : {"scaled", "screen", "earlier"}) {
      for (const auto& row :
           other.database_.run("SELECT recipe, subject, microseconds, taken FROM measurements"
                               " WHERE setting = ? AND stage = ? AND status = 'ok'",
                               {setting, stage})) {
        database_.run(
            "INSERT OR IGNORE INTO measurements VALUES (?, ?, ?, 'earlier', 'ok', '', ?, ?)",
            {setting, row[0], row[1], row[2], row[3]});
      }
    }
  });
}

void Results::add(const std::vector<std::pair<MeasurementKey, Measurement>>& measurements) {
  addSoon(measurements);
  committed();
}

void Results::addSoon(const std::vector<std::pair<MeasurementKey, Measurement>>& measurements) {
  for (const auto& [key, measurement] : measurements) {
    putOff_.push_back(
        {"INSERT OR REPLACE INTO measurements"
         " (setting, recipe, subject, stage, status, reason, microseconds)"
         " VALUES (?, ?, ?, ?, ?, ?, ?)",
         {key.setting, key.recipe, key.subject, key.stage, std::string(nameOf(measurement.status)),
          measurement.reason, samplesText(measurement.samples)}});
    uncommitted_[key] = measurement;
  }
  commitIfDue();
}

void Results::discard(const std::string& setting) {
  committed().transaction([&] {
    database_.run("DELETE FROM measurements WHERE setting = ?", {setting});
    database_.run("DELETE FROM comparisons");
    database_.run("DELETE FROM peaks");
  });
}

void Results::forgetFinishedRun() {
  for (const char* table :
       {"finished_run", "winners", "untuned", "unreached", "spaces", "rejections"}) {
    database_.run(fmt::format("DELETE FROM {}", table));
  }
}

void Results::setFinishedRun(const FinishedRun& run) {
  committed().transaction([&] {
    forgetFinishedRun();
    database_.run("INSERT INTO finished_run VALUES (?, ?, ?)",
                  {run.device.text(), encode(run.info), encode(run.timing)});
    for (const Winner& winner : run.winners) {
      database_.run("INSERT INTO winners VALUES (?, ?, ?, ?)",
                    {winner.name, encode(winner.recipe), encode(winner.subject),
                     fmt::format("{}", winner.microseconds)});
    }
    for (const auto& [subject, reason] : run.untuned) {
      database_.run("INSERT INTO untuned VALUES (?, ?)", {encode(subject), reason});
    }
    for (const auto& [subject, shapes] : run.unreached) {
      database_.run("INSERT INTO unreached VALUES (?, ?)", {encode(subject), shapesText(shapes)});
    }
    for (const SpaceSummary& space : run.spaces) {
      const std::string anySize = encode(Case{.type = space.type});
      database_.run("INSERT INTO spaces VALUES (?, ?)",
                    {anySize, std::to_string(space.candidates)});
      for (const auto& [reason, count] : space.rejections) {
        database_.run("INSERT INTO rejections VALUES (?, ?, ?)",
                      {anySize, reason, std::to_string(count)});
      }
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
    run.winners.push_back({{.recipe = decode<Recipe>(row[1]), .name = row[0]},
                           decode<Case>(row[2]),
                           std::stod(row[3])});
  }
  run.untuned = untunedIn(database_);
  run.spaces = spacesIn(database_);
  return run;
}

void Results::addComparison(const Winner& winner, const PeerTimes& times) {
  database_.run("INSERT OR REPLACE INTO comparisons SELECT ?, ?, info, ?, ?, ? FROM finished_run",
                {encode(winner.subject), encode(winner.recipe), times.peer,
                 samplesText(times.ours.samples), samplesText(times.theirs.samples)});
}

void Results::setPeaks(const MeasuredPeaks& peaks) {
  database_.run("INSERT OR REPLACE INTO peaks SELECT info, ?, ? FROM finished_run",
                {fmt::format("{}", peaks.fp32Gflops), fmt::format("{}", peaks.gigabytesPerSecond)});
}

}  // namespace gemmtune
