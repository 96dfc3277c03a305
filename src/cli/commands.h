// The commands, and what they share. Each has one file, which ends with its arguments.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.h"
#include "tune/tune.h"

namespace gemmtune {

inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;

// The command that was chosen. It runs after the parsing, and gives the exit status.
using Action = std::function<int()>;

void addComposeCommand(CLI::App& app, Action& action);
void addCheckCommand(CLI::App& app, Action& action);
void addCompileCommand(CLI::App& app, Action& action);
void addTuneCommand(CLI::App& app, Action& action);
void addNightlyCommand(CLI::App& app, Action& action);
void addCompareCommand(CLI::App& app, Action& action);
void addReportCommand(CLI::App& app, Action& action);
void addLogicCommands(CLI::App& app, Action& action);
void addLibraryCommand(CLI::App& app, Action& action);
void addImportCommand(CLI::App& app, Action& action);
void addMatrixCommand(CLI::App& app, Action& action);
void addDevicesCommand(CLI::App& app, Action& action);
void addParametersCommand(CLI::App& app, Action& action);
void addInitCommand(CLI::App& app, Action& action);
void addCompleteCommand(CLI::App& app, Action& action);
// `program` is what followed `--`.
void addOptimizeCommand(CLI::App& app, Action& action, const std::vector<std::string>& program);
void addRunCommand(CLI::App& app, Action& action, const std::vector<std::string>& program);
// Adds the commands that gemmtune runs as its own children. --help does not list them.
void addChildren(CLI::App& app, Action& action);

// Options live as long as the action that runs with them.
template <typename Options>
std::pair<CLI::App*, Options*> addCommand(CLI::App& app, Action& action, const std::string& name,
                                          const std::string& help, int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, help);
  command->callback([&action, options, run] { action = [options, run] { return run(*options); }; });
  return {command, options.get()};
}

inline constexpr const char* kOverrideFlag = "--global-parameters";

// Parses the value of --arch. An AMD GPU must be one that gemmtune or a compiler here knows.
Target targetOfFlag(const std::string& architecture);

// These add the arguments that several commands take.
void addReading(CLI::App& command, ReadOptions& reading);
CLI::Option* addDevice(CLI::App& command, DeviceChoice& device);
void addBuiltin(CLI::App& command, std::optional<std::string>& level);
// As in Tensile, the alternate format's file of sizes follows the config.
void addFiles(CLI::App& command, std::filesystem::path& config, ReadOptions& reading,
              std::filesystem::path* output);
// Refuses a program that is given without `--`, whose own flags would pass for ours.
void addProgram(CLI::App& command);

using Json = nlohmann::ordered_json;

// Prints one line. Bytes that are not UTF-8 are replaced.
void printJson(const Json& report);

// `tune` runs this, and so does `logic retune` with the config that it wrote.
int tuneAndPrint(const TuneOptions& options, bool json);

}  // namespace gemmtune
