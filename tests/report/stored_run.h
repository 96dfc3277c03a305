// Writing a results.db by hand, with times that a test chooses.
#pragma once

#include <fmt/core.h>

#include "store/results.h"

namespace gemmtune::test {

class StoredRun {
 public:
  // Each candidate's samples.
  using Times = std::map<size_t, std::vector<double>>;

  static DeviceInfo h100() {
    return {Target::named("sm_90"), "NVIDIA H100 80GB HBM3", "CUDA 13.1", 132};
  }

  static Case caseOf(int64_t m, int64_t n, int64_t k, const ProblemType& type = {}) {
    return {type, denseShape(type, m, n, 1, k)};
  }

  explicit StoredRun(const std::filesystem::path& folder, const DeviceInfo& device = h100())
      : run{.info = device},
        file((create_directories(folder), folder / "results.db")),
        results(file),
        setting(results.addSetting(device, "method")) {}

  // Candidates go by their number, from 0.
  void addCandidate(const std::string& name, const Parameters& parameters = {},
                    const char* family = "tiled") {
    names_.push_back("Cijk_Ailk_Bljk_SB_" + name);
    const size_t id = names_.size() - 1;
    results.addRecipe(std::to_string(id), {family, parameters, recipeOf(id), names_[id]});
  }

  void time(const Case& subject, const std::string& stage, const Times& times) {
    const std::string key = results.addCase(subject);
    std::vector<std::pair<MeasurementKey, Measurement>> rows;
    for (const auto& [id, samples] : times) {
      rows.push_back({{setting, std::to_string(id), key, stage}, {.samples = samples}});
    }
    results.add(rows);
  }

  void fail(size_t id, const Case& subject, const std::string& stage, const Measurement& outcome) {
    results.add({{{setting, std::to_string(id), results.addCase(subject), stage}, outcome}});
  }

  void win(size_t id, const Case& subject, const Times& times, const char* stage = "final x") {
    time(subject, stage, times);
    run.winners.push_back({{.recipe = recipeOf(id), .name = names_[id]},
                           subject,
                           Measurement{.samples = times.at(id)}.median()});
  }

  void finish(int day = 1) {
    results.setFinishedRun(run);
    Database(file).run("UPDATE measurements SET taken = ?",
                       {fmt::format("2030-01-{:02} 03:00:00", day)});
  }

  FinishedRun run;
  std::filesystem::path file;
  Results results;
  std::string setting;

 private:
  Recipe recipeOf(size_t id) const { return {.passes = {{.kernel = names_[id]}}}; }

  std::vector<std::string> names_;
};

}  // namespace gemmtune::test
