#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"

namespace gemmtune {
namespace {

// --help lists the commands in this order.
void addCommands(CLI::App& app, Action& action, const std::vector<std::string>& program) {
  for (const auto add : {addComposeCommand, addCheckCommand, addCompileCommand, addTuneCommand,
                         addNightlyCommand, addCompareCommand, addReportCommand, addLogicCommands,
                         addLibraryCommand, addImportCommand, addMatrixCommand, addDevicesCommand,
                         addParametersCommand, addInitCommand, addCompleteCommand, addChildren}) {
    add(app, action);
  }
  addOptimizeCommand(app, action, program);
  addRunCommand(app, action, program);
}

// The words after `--` are a program's. The parser never sees them, since it would split or drop
// some. `count` is left at the words before.
std::vector<std::string> takeProgram(int& count, char** words) {
  const std::vector<std::string> all(words, words + count);
  const auto dashes = std::ranges::find(all, "--");
  if (dashes == all.end() || count < 2 || (all[1] != "optimize" && all[1] != "run")) return {};
  count = static_cast<int>(dashes - all.begin());
  return {dashes + 1, all.end()};
}

bool isAssignment(std::string_view word) {
  const size_t equals = word.find('=');
  return equals != word.npos &&
         std::ranges::all_of(word.substr(0, equals), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_';
         });
}

// Returns the words in the parser's order, the last first. As in Tensile, one --global-parameters
// takes several KEY=VALUE words; here each gets a flag of its own, so that files can follow them.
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
  addCommands(app, action, takeProgram(count, words));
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
    std::fprintf(stderr, "gemmtune: %s\n", escapeControls(error.what(), "\n\t").c_str());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
  }
}
