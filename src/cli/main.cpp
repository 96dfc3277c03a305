#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/commands.h"

namespace gemmtune {
namespace {

using Action = std::function<int()>;

constexpr const char* kOverrideFlag = "--global-parameters";

// Options live as long as the action that runs with them.
template <typename Options>
std::pair<CLI::App*, Options*> addCommand(CLI::App& app, Action& action, const std::string& name,
                                          const std::string& help, int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, help);
  command->callback([&action, options, run] { action = [options, run] { return run(*options); }; });
  return {command, options.get()};
}

void addReading(CLI::App& command, ReadOptions& reading) {
  command
      .add_option_function<std::string>(
          "--dialect",
          [&](const std::string& name) {
            for (const Dialect dialect : {Dialect::Classic, Dialect::Lite, Dialect::Lite5}) {
              if (name == nameOf(dialect)) reading.dialect = dialect;
            }
          },
          "Which Tensile the config is for; by default its keys tell")
      ->check(CLI::IsMember({"classic", "lite", "lite5"}));
  command.add_option(kOverrideFlag, reading.globalParameters, "Override GlobalParameters")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--allow-unknown", reading.allowUnknown,
                   "Only warn of unknown solution parameters");
}

CLI::Option* addDevice(CLI::App& command, DeviceChoice& device) {
  CLI::Option* name = command.add_option("--device", device.name,
                                         "cpu, cuda:N or hip:N; by default a GPU, else the CPU");
  command.add_option("-d", device.gpuIndex, "The GPU's number, instead of the config's Device")
      ->check(CLI::Range(0, 1023))
      ->excludes(name);
  return name;
}

void addBuiltin(CLI::App& command, std::optional<std::string>& level) {
  command
      .add_option_function<std::string>(
          "--solutions",
          [&](const std::string& choice) {
            const size_t colon = choice.find(':');
            if (choice != "config") level = colon == choice.npos ? "5" : choice.substr(colon + 1);
          },
          "Search the config's own spaces, or the shipped ones (at level 5 unless named)")
      ->check(CLI::IsMember(
          {"config", "builtin", "builtin:quick", "builtin:3", "builtin:5", "builtin:7"}));
}

// As in Tensile, the alternate format's file of sizes follows the config.
void addFiles(CLI::App& command, std::filesystem::path& config, ReadOptions& reading,
              std::filesystem::path* output) {
  const std::string last = output != nullptr ? " OUT" : "";
  const CLI::Option* alternate =
      command.add_flag("--alternate-format")->description("CONFIG has one group, SIZES its sizes");
  const auto take = [&, alternate, output, last](const std::vector<std::string>& files) {
    // The value of an unknown flag would pass for a file.
    if (command.remaining_size() > 0) {
      throw CLI::ExtrasError(command.remaining_for_passthrough());
    }
    const bool withSizes = alternate->count() > 0;
    if (files.size() != size_t{1} + (withSizes ? 1 : 0) + (output != nullptr ? 1 : 0)) {
      throw CLI::ValidationError(fmt::format(
          "expected CONFIG{}{}, not: {}", withSizes ? " SIZES" : "", last, fmt::join(files, " ")));
    }
    config = files.front();
    if (withSizes) reading.alternateSizes = files[1];
    if (output != nullptr) *output = files.back();
  };
  command.add_option_function<std::vector<std::string>>("files", take, "CONFIG [SIZES]" + last)
      ->required();
}

void addCommands(CLI::App& app, Action& action) {
  const auto [compose, composing] =
      addCommand(app, action, "compose", "Join and check fragments", composeCommand);
  compose
      ->add_option("fragments", composing->fragments, "Header, type, solutions, problems, footer")
      ->required();
  compose->add_option("-o,--output", composing->output, "Instead of standard output");
  addReading(*compose, composing->reading);

  const auto [check, checking] =
      addCommand(app, action, "check", "Show a config's plan, with no compiling", checkCommand);
  addFiles(*check, checking->config, checking->reading, nullptr);
  check->add_option("--arch", checking->architecture, "Such as sm_90, gfx942 or avx2; no device")
      ->excludes(addDevice(*check, checking->device));
  addReading(*check, checking->reading);
  addBuiltin(*check, checking->builtinLevel);
  check->add_flag("--json", checking->json, "Report in JSON");

  const auto [compile, building] =
      addCommand(app, action, "compile", "Compile a config's kernels for a GPU that is absent",
                 compileCommand);
  addFiles(*compile, building->config, building->reading, nullptr);
  compile->add_option("--arch", building->architecture, "Such as sm_90 or gfx942")->required();
  compile->add_option("-o,--output", building->output, "The folder for sources and binaries")
      ->required();
  addReading(*compile, building->reading);
  addBuiltin(*compile, building->builtinLevel);
  CLI::Option* sample =
      compile->add_option("--sample", building->sample, "Only this many multiplying kernels")
          ->check(CLI::Range(1, 1 << 30));
  compile->add_option("--seed", building->seed, "For another sample")->needs(sample);
  compile->add_flag("--json", building->json, "Report in JSON");

  const auto [tune, tuning] =
      addCommand(app, action, "tune", "Tune a config; the same command resumes", tuneCommand);
  addFiles(*tune, tuning->config, tuning->reading, &tuning->output);
  addDevice(*tune, tuning->device);
  addReading(*tune, tuning->reading);
  addBuiltin(*tune, tuning->builtinLevel);
  tune->add_flag("--fresh", tuning->fresh, "Discard this device's measurements first");
  tune->add_option("--timeout", tuning->patienceSeconds,
                   "Seconds before a small launch counts as hung; large ones get more")
      ->check(CLI::Range(0.1, 86400.0))
      ->check([](const std::string& text) {
        return std::isnan(std::strtod(text.c_str(), nullptr)) ? text + " is not a number" : "";
      })
      ->capture_default_str();
  tune->add_flag("--json", tuning->json, "Report in JSON");

  const auto [compare, comparing] = addCommand(
      app, action, "compare", "Time the winners beside the vendor's library", compareCommand);
  compare->add_option("out", comparing->output, "The folder that tune wrote")->required();
  compare
      ->add_option("--peer", comparing->peers, "A library's path; of several, the fastest counts")
      ->allow_extra_args(false);
  compare->add_option("--device", comparing->device, "Instead of the device that was tuned");
  compare->add_flag("--json", comparing->json, "Report in JSON");

  const auto [matrix, crossing] = addCommand(
      app, action, "matrix", "Check types, layouts and matrix-instruction shapes", matrixCommand);
  addDevice(*matrix, crossing->device);
  matrix->add_option("--level", crossing->level, "A sample in which all pairs meet, or every cell")
      ->check(CLI::IsMember({"sample", "full"}))
      ->capture_default_str();
  matrix->add_option("--seed", crossing->seed, "For another sample");
  matrix->add_flag("--json", crossing->json, "Report in JSON");

  const auto [devices, listing] =
      addCommand(app, action, "devices", "List what can be tuned here", devicesCommand);
  CLI::Option* onlyDefault =
      devices->add_flag("--default", listing->onlyDefault, "Only name the device that tune takes");
  addDevice(*devices, listing->device)->needs(onlyDefault);
  devices->add_flag("--json", listing->json, "Report in JSON")->excludes(onlyDefault);

  app.add_subcommand("parameters", "List the solution parameters")->callback([&] {
    action = parametersCommand;
  });
}

// What gemmtune runs itself as; --help does not list them.
void addChildren(CLI::App& app, Action& action) {
  const auto [worker, device] = addCommand(app, action, "worker", "", workerCommand);
  worker->group("")->add_option("device", *device)->required();
  const auto [nvrtc, compiling] = addCommand(app, action, "nvrtc", "", nvrtcCommand);
  nvrtc->group("")->add_flag("--version", compiling->version);
  nvrtc->add_option("--arch", compiling->architecture);
  nvrtc->add_option("source", compiling->source);
  nvrtc->add_option("-o", compiling->output);
  const auto [hiprtc, compilingHip] = addCommand(app, action, "hiprtc", "", hiprtcCommand);
  hiprtc->group("")->add_flag("--version", compilingHip->version);
  hiprtc->add_option("--flag", compilingHip->flags)->allow_extra_args(false);
  hiprtc->add_option("source", compilingHip->source);
  hiprtc->add_option("-o", compilingHip->output);
}

bool isAssignment(std::string_view word) {
  const size_t equals = word.find('=');
  return equals != word.npos &&
         std::ranges::all_of(word.substr(0, equals), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_';
         });
}

// The words in the parser's order, the last first. As in Tensile, one --global-parameters takes
// several KEY=VALUE words; here each gets a flag of its own, so that files can follow them.
std::vector<std::string> argumentsOf(int count, char** words) {
  std::vector<std::string> arguments;
  bool afterOverride = false;
  for (int index = 1; index < count; ++index) {
    const bool flagged = !arguments.empty() && arguments.back() == kOverrideFlag;
    const bool continues = afterOverride && isAssignment(words[index]);
    if (continues) arguments.emplace_back(kOverrideFlag);
    arguments.emplace_back(words[index]);
    afterOverride = flagged || continues;
  }
  std::ranges::reverse(arguments);
  return arguments;
}

void requireCommand(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == word) return;
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  throw InputError("'{}' is not a command; the commands are {}", word, fmt::join(names, ", "));
}

int run(int count, char** words) {
  CLI::App app("Finds the fastest correct GEMM kernel for each size.", "gemmtune");
  app.set_version_flag("--version", "gemmtune " GEMMTUNE_VERSION);
  app.require_subcommand(0, 1);
  Action action;
  addCommands(app, action);
  addChildren(app, action);
  if (count > 1 && words[1][0] != '-') requireCommand(app, words[1]);
  try {
    app.parse(argumentsOf(count, words));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (!action) throw InputError("a command is needed; gemmtune --help lists them");
  const int status = action();
  if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace gemmtune

int main(int count, char** words) {
  using namespace gemmtune;
  try {
    return run(count, words);
  } catch (const Interrupted& interrupt) {
    // Ending by the signal tells make and the shell to stop too.
    std::signal(interrupt.signal, SIG_DFL);
    std::raise(interrupt.signal);
    return kFailed;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "gemmtune: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
  }
}
