// What `optimize` and `run --stats` print.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "optimize/outcome.h"
#include "optimize/program.h"

namespace gemmtune {

struct OptimizeReport {
  std::vector<CallOutcome> outcomes;
  Recorded recorded;
  std::vector<std::filesystem::path> libraries;
  size_t sizesLeft = 0;
  // These time the whole program, if this command ran it.
  std::optional<double> seconds, secondsOfRerun;
  bool programFailed = false;
};

std::string optimizeText(OptimizeReport report);
Json optimizeJson(OptimizeReport report);

std::string statsText(const Recorded& recorded, bool lacksLibrary = false);

}  // namespace gemmtune
