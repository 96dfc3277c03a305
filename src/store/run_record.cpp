#include "store/run_record.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/hash.h"
#include "gemm/encoding.h"
#include "store/schema.h"

namespace gemmtune {
namespace {

constexpr size_t kRunnersUp = 2;

// Times by recipe key. They compare with each other, and with no others.
using RoundTimes = std::map<std::string, Measurement>;

// The race in which a winner got its time.
struct WinningRound {
  std::string setting, stage, recipeKey;
};

class RunReader {
 public:
  explicit RunReader(const std::filesystem::path& file)
      : database_(openResultsFile(file, Access::Read)) {}

  std::optional<RunRecord> read(Detail detail) {
    // One transaction gives a consistent view of the file, whatever a writer does meanwhile.
    database_.run("BEGIN");
    const auto runs = database_.run(
        "SELECT info, (SELECT max(taken) FROM measurements), fp32_gflops, gigabytes_per_second"
        " FROM finished_run LEFT JOIN peaks USING (info)");
    if (runs.empty()) return std::nullopt;
    const Database::Row& facts = runs.front();
    run_ = {.device = decode<DeviceInfo>(facts[0]),
            .finished = facts[1],
            .untuned = untunedIn(database_),
            .spaces = spacesIn(database_)};
    if (!facts[2].empty()) run_.peaks = {std::stod(facts[2]), std::stod(facts[3])};
    readWinners(facts[0]);
    if (detail == Detail::Everything) {
      readFailures();
      for (size_t index = 0; index < run_.sizes.size(); ++index) {
        if (winningRounds_[index]) readOtherCandidates(run_.sizes[index], *winningRounds_[index]);
      }
    }
    return std::move(run_);
  }

 private:
  void readWinners(const std::string& device) {
    for (const Database::Row& row : database_.run(
             "SELECT name, w.recipe, w.description, w.microseconds, c.peer, c.microseconds,"
             " c.peer_microseconds FROM winners w LEFT JOIN comparisons c"
             " ON c.description = w.description AND c.recipe = w.recipe AND c.info = ?"
             " ORDER BY w.rowid",
             {device})) {
      SizeRecord& size =
          run_.sizes.emplace_back(SizeRecord{.caseHash = hashOf(row[2]),
                                             .recipeHash = hashOf(row[1]),
                                             .subject = decode<Case>(row[2]),
                                             .winner = {.name = row[0]},
                                             .time = {.samples = samplesIn(row[3])}});
      if (!row[5].empty()) {
        size.comparison = {row[4], {.samples = samplesIn(row[5])}, {.samples = samplesIn(row[6])}};
      }
      winningRounds_.push_back(findWinningRound(size, row[1]));
    }
  }

  // A recipe may have run in several finals, and under several settings. Its time tells which.
  std::optional<WinningRound> findWinningRound(SizeRecord& size, const std::string& recipe) {
    const double recorded = size.time.median();
    double leastError = INFINITY;
    std::optional<WinningRound> winning;
    for (const Database::Row& row : database_.run(
             "SELECT setting, stage, key, microseconds,"
             " (SELECT method FROM settings s WHERE s.key = setting) FROM measurements m"
             " CROSS JOIN recipes r ON key = m.recipe"
             " WHERE setting IN (SELECT key FROM settings) AND subject = ? AND status = 'ok'"
             " AND (stage GLOB 'final *' OR stage GLOB 'confirm *') AND r.recipe = ?",
             {size.caseHash, recipe})) {
      const Measurement time{.samples = samplesIn(row[3])};
      if (const double error = std::abs(time.median() - recorded); error < leastError) {
        leastError = error;
        winning = {row[0], row[1], row[2]};
        size.time = time;
        size.method = row[4];
        size.kernelsKey = row[2];
        size.racedCropped = row[1].starts_with("confirm");
      }
    }
    return winning;
  }

  bool concernsRun(const std::string& setting, const ProblemType& type) const {
    const auto hasType = [&](const auto& size) { return size.subject.type == type; };
    if (run_.sizes.empty()) return std::ranges::any_of(run_.untuned, hasType);
    return std::ranges::any_of(winningRounds_,
                               [&](const auto& won) { return won && won->setting == setting; }) &&
           (std::ranges::any_of(run_.sizes, hasType) || std::ranges::any_of(run_.untuned, hasType));
  }

  void readFailures() {
    // A time-out no longer counts once the same stage has passed with more patience.
    for (const Database::Row& row : database_.run(
             "SELECT setting, m.recipe, name, description, status, reason FROM measurements m"
             " CROSS JOIN recipes r ON r.key = m.recipe CROSS JOIN cases c ON c.key = subject"
             " WHERE status != 'ok' AND stage NOT GLOB 'probe*' AND stage NOT GLOB 'earlier*'"
             " AND NOT EXISTS (SELECT 1 FROM measurements again WHERE again.setting = m.setting"
             "  AND again.subject = m.subject AND again.recipe = m.recipe AND again.status = 'ok'"
             "  AND m.status = 'timed out'"
             "  AND m.stage GLOB substr(again.stage, 1, 4) || '* within *')"
             " ORDER BY taken, name")) {
      const Case subject = decode<Case>(row[3]);
      if (concernsRun(row[0], subject.type) && failed_.insert(row[1]).second) {
        run_.failures.push_back({row[1], row[2], subject, {statusNamed(row[4]), row[5]}});
      }
    }
  }

  void readOtherCandidates(SizeRecord& size, const WinningRound& winning) {
    const Solution& stored = *candidateOf(winning.recipeKey);
    size.winner.family = stored.family;
    size.winner.parameters = stored.parameters;
    if (size.racedCropped) return;
    std::map<std::string, RoundTimes> stages;
    for (const Database::Row& row : database_.run(
             "SELECT stage, recipe, microseconds FROM measurements"
             " WHERE setting = ? AND subject = ? AND status = 'ok' AND microseconds != ''",
             {winning.setting, size.caseHash})) {
      if (row[1] != winning.recipeKey && failed_.contains(row[1])) continue;
      stages[row[0]][row[1]].samples = samplesIn(row[2]);
    }
    for (const auto& [key, time] : stages["screen"]) {
      size.screened.push_back({candidateOf(key), time.median()});
    }

    RoundTimes heat;
    for (const auto& [stage, times] : stages) {
      const bool ranInIt = stage.starts_with("heat ") && times.contains(winning.recipeKey);
      if (ranInIt && times.size() > heat.size()) heat = times;
    }
    RoundTimes known = stages["screen"];
    const auto screen = known.find(winning.recipeKey);
    const double winnersTime = (screen != known.end() ? screen->second : size.time).median();
    for (const RoundTimes* times : {&stages[winning.stage], &heat}) {
      if (times->size() < 2 || !times->contains(winning.recipeKey)) continue;
      const double scale = winnersTime / times->at(winning.recipeKey).median();
      for (const auto& [key, time] : *times) {
        if (!known.emplace(key, time).second) continue;
        size.screened.push_back({candidateOf(key), scale * time.median()});
      }
    }
    addRunnersUp(size, winning, stages[winning.stage], Round::Final);
    addRunnersUp(size, winning, heat, Round::Heat);
    addRunnersUp(size, winning, stages["screen"], Round::Screen);
  }

  void addRunnersUp(SizeRecord& size, const WinningRound& winning, const RoundTimes& times,
                    Round round) {
    if (size.runnersUp.size() == kRunnersUp || !times.contains(winning.recipeKey)) return;
    std::set<std::pair<double, std::string>> ranking;
    for (const auto& [key, time] : times) {
      if (key != winning.recipeKey) ranking.emplace(time.median(), key);
    }
    for (const auto& [median, key] : ranking) {
      const auto candidate = candidateOf(key);
      if (std::ranges::count(size.runnersUp, candidate, &RunnerUp::candidate) > 0) continue;
      size.runnersUp.push_back({candidate, round, times.at(key), times.at(winning.recipeKey)});
      if (size.runnersUp.size() == kRunnersUp) return;
    }
  }

  std::shared_ptr<const Solution> candidateOf(const std::string& key) {
    auto& candidate = candidates_[key];
    if (!candidate) {
      const auto row =
          database_.run("SELECT name, solution FROM recipes WHERE key = ?", {key}).at(0);
      auto solution = decode<Solution>(row[1]);
      solution.name = row[0];
      candidate = std::make_shared<Solution>(std::move(solution));
    }
    return candidate;
  }

  Database database_;
  RunRecord run_;
  std::vector<std::optional<WinningRound>> winningRounds_;  // one per size of the run
  std::set<std::string> failed_;
  std::map<std::string, std::shared_ptr<const Solution>> candidates_;
};

}  // namespace

std::optional<RunRecord> readRunRecord(const std::filesystem::path& file, Detail detail) {
  return RunReader(file).read(detail);
}

}  // namespace gemmtune
