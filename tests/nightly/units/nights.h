// Writing a folder of nights by hand, with logic and times that a test chooses.
#pragma once

#include <fmt/core.h>

#include "base/files.h"
#include "nightly/night.h"
#include "tune/output/merge.h"

namespace gemmtune::test {

class Nights : public Observer {
 public:
  // What one shard's tuner left. Each size is M, with N and K of 8.
  struct Shard {
    std::vector<int64_t> sizes;
    int units = 2;
    std::string name = "Some CPU";
    double us = 100;
    std::string method = "1 first";
    std::vector<std::string> failures;
    int unfinished = 0;
    std::string family = "blocked";
  };

  void working(const std::string& /*what*/, std::optional<double> /*secondsLeft*/) override {}
  void finished(const std::string& /*what*/) override {}
  void notice(const std::string& text) override { notices += text + '\n'; }

  const std::filesystem::path& root() const { return folder_.path(); }
  std::filesystem::path latest() const { return root() / "latest/target"; }

  Night begin(size_t shards = 1, int keep = 0) {
    replaceFile(root() / "target.yaml", "a config");
    return beginNight(root(), {root() / "target.yaml"},
                      {.devices = std::vector<std::string>(shards, "cpu"), .keep = keep}, true,
                      *this);
  }

  // A whole night. Its target's summary is left in `summary`.
  Night pass(const std::vector<Shard>& shards, int keep = 0) {
    Night night = begin(shards.size(), keep);
    int number = 0;
    for (const Shard& shard : shards) tune(night, ++number, shard);
    summary = finishNight(night, *this).targets.at(0);
    pruneNights(night, *this);
    return night;
  }

  // The speed of each M in the one logic file of an output folder.
  static std::map<int64_t, double> speedsIn(const std::filesystem::path& output) {
    const std::vector<Logic> logics = logicIn(output);
    std::map<int64_t, double> speeds;
    if (logics.size() != 1) return speeds;
    for (const LogicRow& row : logics[0].rows) speeds[row.shape.m] = row.gflops;
    return speeds;
  }

  std::string notices;
  TargetSummary summary;

 private:
  static void tune(const Night& night, int number, const Shard& shard) {
    Outcome outcome{.device = modelOf({.name = shard.name, .units = shard.units}),
                    .failures = shard.failures,
                    .unfinished = shard.unfinished,
                    .method = shard.sizes.empty() ? "" : shard.method};
    Logic logic{.scheduleName = "avx2",
                .architecture = "avx2",
                .deviceName = shard.name,
                .problem = {.operation = "Cijk_Ailk_Bljk_SB"},
                .solutions = {{{.family = shard.family, .name = "Cijk_Ailk_Bljk_SB_MT8x8x8"}}},
                .units = shard.units};
    for (const int64_t m : shard.sizes) {
      logic.rows.push_back({denseShape({}, m, 8, 1, 8), 0, 1000 / shard.us});
      outcome.sizes.push_back({.key = std::to_string(m), .size = {m, 8, 1, 8}, .us = shard.us});
    }
    if (!logic.rows.empty()) {
      replaceFile(night.outputOf("target", number) / kLogicFolder / "a.yaml", logicText(logic));
    }
    replaceFile(night.outcomeFile("target", number), recordText(outcome));
  }

  TemporaryFolder folder_;
};

}  // namespace gemmtune::test
