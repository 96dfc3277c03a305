// results.db: every measurement, stored as it arrives, and the last finished run's winners.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/interrupt.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/measurement.h"
#include "gemm/recipe.h"
#include "gemm/solution.h"
#include "store/database.h"

namespace gemmtune {

// Returns the path of an output folder's results.db.
inline std::filesystem::path storeIn(const std::filesystem::path& out) {
  return out / "results.db";
}

// The three keys are hashes, of what the add functions were given.
struct MeasurementKey {
  std::string setting;
  std::string recipe;
  std::string subject;  // the case
  std::string stage;    // what was done, such as "screen" or "exact check"

  auto operator<=>(const MeasurementKey&) const = default;
};

// A recipe's compiled kernels, by what went into the compiler and by what came out of it.
struct Binaries {
  std::string source;       // of the recipe, and its kernels' whole source, flags and compiler
  std::string fingerprint;  // of the recipe, and its kernels' bytes
};

// The store keeps only the solution's name and recipe.
struct Winner : Solution {
  Case subject;
  double microseconds = 0;
};

// A size that got no winner: it was skipped, or the budget ended first.
struct UntunedSize {
  Case subject;
  std::string reason;
};

// Sizes that the budget did not reach, which may be very many, and so are stored together.
struct UnreachedSizes {
  Case subject;  // but for its shape
  std::vector<Shape> shapes;
};

struct StoredFailure {
  std::string recipe, stage;
  Case subject;
  Measurement outcome;
};

// What a problem type's groups came to, before anything was compiled.
struct SpaceSummary {
  ProblemType type;
  uint64_t candidates = 0;
  std::map<std::string, uint64_t> rejections;  // by reason, in permutations
};

// A winner and the vendor's library, timed in alternation.
struct PeerTimes {
  std::string peer;
  Measurement ours, theirs;
};

// What a device was measured to do at most.
struct MeasuredPeaks {
  double fp32Gflops = 0;
  double gigabytesPerSecond = 0;
};

struct FinishedRun {
  DeviceId device;
  DeviceInfo info;
  TimingDemands timing;
  std::vector<Winner> winners;
  std::vector<UntunedSize> untuned;
  std::vector<SpaceSummary> spaces;
  std::vector<UnreachedSizes> unreached;  // they are read back among the untuned
};

class Results {
 public:
  // For writing, makes the file if there is none. Throws InputError if it is another program's, or
  // newer.
  explicit Results(const std::filesystem::path& file, Access access = Access::Write);
  ~Results();
  Results(Results&&) = default;

  const std::filesystem::path& file() const { return database_.path(); }

  // A setting is the device, with its driver and thread count, and the method of measuring.
  std::string addSetting(const DeviceInfo& device, const std::string& method);
  std::string addCase(const Case& subject);
  // `key` covers the recipe and its compiled kernels.
  void addRecipe(const std::string& key, const Solution& solution);

  // Measurements belong to the binaries that were measured. This returns the key of those binaries'
  // rows.
  std::optional<std::string> keyOfFingerprint(const std::string& fingerprint);
  void bind(const std::string& key, const Binaries& binaries);
  // Returns what the key's kernels were last compiled from.
  std::string sourceOf(const std::string& key);
  // Returns this recipe's keys whose binaries are unknown. For such a key, sourceOf() is the key
  // itself.
  std::vector<std::string> unboundKeysOf(const Recipe& recipe);
  // Drops a key's checks and failures, and keeps its times.
  void forgetVerdicts(const std::string& key);

  std::optional<Measurement> find(const MeasurementKey& key);
  // Returns every measurement of exactly this stage, in the order of their keys.
  std::vector<std::pair<MeasurementKey, Measurement>> all(std::string_view stage);
  // Returns the measurements of one case and stage, by recipe.
  std::map<std::string, Measurement> allAt(const std::string& setting, const std::string& subject,
                                           std::string_view stage);
  std::vector<StoredFailure> failuresIn(const std::string& setting);
  Recipe recipeOf(const std::string& key);
  // Returns the solutions that passed the edge cases, each with the problem type that it was built
  // for.
  std::vector<std::pair<Solution, ProblemType>> checkedSolutions();
  // Copies what another store has screened in this setting, as the stage "earlier".
  void learnFrom(const std::filesystem::path& file, const std::string& setting);
  // Stores all the measurements or none.
  void add(const std::vector<std::pair<MeasurementKey, Measurement>>& measurements);
  // Each commit waits for the disk, which takes longer than a quick measurement. So these are
  // committed with the next other use of the store, or with the first that follows by 0.25 s.
  void addSoon(const std::vector<std::pair<MeasurementKey, Measurement>>& measurements);
  // This leaves the finished run in place until another replaces it, as its logic is.
  void discard(const std::string& setting);

  void setFinishedRun(const FinishedRun& run);
  std::optional<FinishedRun> finishedRun();

  // These two add to the finished run. What they store is kept while its device, and that winner,
  // stay the same.
  void addComparison(const Winner& winner, const PeerTimes& times);
  void setPeaks(const MeasuredPeaks& peaks);

 private:
  using Statement = std::pair<std::string_view, std::vector<std::string>>;

  void forgetFinishedRun();
  // Returns the database, once all that was put off has been committed to it.
  Database& committed();
  void commitIfDue();

  Database database_;
  std::vector<Statement> putOff_;
  std::map<MeasurementKey, Measurement> uncommitted_;
  Moment commitBy_;
  std::optional<std::multimap<std::string, std::string>> unbound_;  // keys, by their recipe's hash
};

}  // namespace gemmtune
