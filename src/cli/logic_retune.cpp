// `gemmtune logic to-config` and `retune`.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "cli/logic.h"
#include "cli/named_output.h"
#include "formats/logic/to_config.h"
#include "select/launch_plan.h"
#include "tune/output/output_folder.h"
#include "tune/plan/built_logic.h"

namespace gemmtune {
namespace {

struct LogicConfigOptions {
  std::filesystem::path logic;
  std::optional<size_t> solution;
  std::optional<std::string> sizes;
  std::filesystem::path output;  // to-config's file, or retune's folder
};

struct LogicRetuneOptions {
  LogicConfigOptions source;
  DeviceChoice device;
  std::vector<std::string> globalParameters;
  bool fresh = false;
  bool json = false;
};

// The config must allow this much workspace, or a winner could not run again.
int64_t mostWorkspaceOf(const Logic& logic) {
  if (logic.fromTensile) return 0;
  const BuiltLogic built = buildLogic(logic, targetOf(logic));
  int64_t most = 0;
  for (const TunedSize& entry : built.entries) {
    most = std::max(most, workspaceBytes(built.solutions[entry.solution].recipe, Call{entry.shape},
                                         std::max(logic.units, 1)));
  }
  return most;
}

std::string configTextFor(const LogicConfigOptions& options) {
  const std::vector<Logic> logics = readAllLogic(options.logic);
  if (options.solution && logics.size() > 1) {
    throw InputError("--solution needs one logic file, and {} holds {}", options.logic.string(),
                     logics.size());
  }
  ConfigRequest request{.solution = options.solution, .sizes = options.sizes};
  for (const Logic& logic : logics) {
    request.workspaceBytes = std::max(request.workspaceBytes, mostWorkspaceOf(logic));
  }
  LogicAsConfig config = configOf(logics, request);
  Console().notices(config.notices);
  return std::move(config.text);
}

void checkConfigOutput(const std::filesystem::path& config, const LogicConfigOptions& options) {
  std::vector<std::filesystem::path> inputs = logicFilesIn(options.logic);
  if (options.sizes) inputs.emplace_back(*options.sizes);
  checkNamedOutput(config, FileKind::Config, inputs);
}

int logicToConfigCommand(const LogicConfigOptions& options) {
  const std::string text = configTextFor(options);
  if (options.output.empty()) {
    fmt::print("{}", text);
    return 0;
  }
  checkConfigOutput(options.output, options);
  writeNamedOutput(options.output, text);
  return 0;
}

int logicRetuneCommand(const LogicRetuneOptions& options) {
  const std::string text = configTextFor(options.source);
  const std::filesystem::path logicFolder = options.source.output / kLogicFolder;
  for (const std::filesystem::path& file : logicFilesIn(options.source.logic)) {
    if (std::error_code absent;
        equivalent(absolute(file).parent_path(), logicFolder, absent) ||
        equivalent(weakly_canonical(file).parent_path(), logicFolder, absent)) {
      throw InputError("the new logic could replace {}; retune into another folder, then merge",
                       file.string());
    }
  }
  TuneOptions tuning;
  tuning.output = options.source.output;
  tuning.config = tuning.output / "retune.yaml";
  tuning.reading.globalParameters = options.globalParameters;
  tuning.device = options.device;
  tuning.search = "exhaustive";
  tuning.fresh = options.fresh;
  checkConfigOutput(tuning.config, options.source);
  // The folder of logic marks OUT as a tune's, so that the config is never taken for logic.
  makeOutputFolder(logicFolder);
  writeNamedOutput(tuning.config, text);
  return tuneAndPrint(tuning, options.json);
}

void addLogicSource(CLI::App& command, LogicConfigOptions& source) {
  command.add_option("LOGIC", source.logic, kLogicHelp)->required();
  command.add_option("--solution", source.solution, "Only this solution, at the sizes that it won")
      ->check(CLI::Range(0, INT32_MAX));
  command.add_option("--sizes", source.sizes, "A list of Exact and Range, instead of its sizes")
      ->type_name("FILE");
}

}  // namespace

void addLogicRetuneAndToConfig(CLI::App& logic, Action& action) {
  const auto [retune, retuning] = addCommand(
      logic, action, "retune", "Time the solutions here, and write new logic", logicRetuneCommand);
  addLogicSource(*retune, retuning->source);
  retune->add_option("OUT", retuning->source.output, "As for tune")->required();
  addDevice(*retune, retuning->device);
  retune->add_option(kOverrideFlag, retuning->globalParameters, "Set GlobalParameters")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  retune->add_flag("--fresh", retuning->fresh, "Discard this device's measurements first");
  retune->add_flag("--json", retuning->json, "Report in JSON");

  const auto [toConfig, converting] =
      addCommand(logic, action, "to-config", "Write a config of the solutions and sizes",
                 logicToConfigCommand);
  addLogicSource(*toConfig, *converting);
  toConfig->add_option("-o,--output", converting->output, "Instead of standard output");
}

}  // namespace gemmtune
