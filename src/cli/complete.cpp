// What a shell may offer for a command line, read from the parser itself.
#include <fmt/core.h>

#include <sstream>

#include "cli/commands.h"

namespace gemmtune {
namespace {

// Returns nothing for a file, or for what is free text.
std::vector<std::string> valuesOf(const CLI::Option& option) {
  if (option.check_lname("device")) return {"cpu", "cuda:0", "hip:0"};
  // CLI11 shows a set as in TEXT:{one,other}.
  const std::string type = option.get_type_name();
  const size_t open = type.find('{');
  if (open == type.npos) return {};
  return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

// The line ends at the cursor. Each choice is the whole of its last word.
std::vector<std::string> completionsOf(const CLI::App& app, const std::string& line) {
  const size_t start = line.find_last_of(" \t") + 1;
  const std::string typed = line.substr(start);
  std::istringstream before(line.substr(0, start));
  const CLI::App* command = &app;
  std::string previous;
  for (std::string word; before >> word; previous = word) {
    for (const CLI::App* inner : command->get_subcommands({})) {
      if (inner->get_name() == word) command = inner;
    }
  }

  const size_t equals = typed.starts_with("--") ? typed.find('=') : typed.npos;
  const std::string flag = equals == typed.npos ? previous : typed.substr(0, equals);
  const CLI::Option* valued = flag.starts_with('-') ? command->get_option_no_throw(flag) : nullptr;
  std::vector<std::string> choices;
  if (valued != nullptr && valued->get_items_expected_min() > 0) {
    const std::string prefix = equals == typed.npos ? "" : flag + '=';
    for (const std::string& value : valuesOf(*valued)) choices.push_back(prefix + value);
  } else if (typed.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_group().empty()) continue;
      for (const std::string& name : option->get_lnames()) choices.push_back("--" + name);
      for (const std::string& name : option->get_snames()) choices.push_back('-' + name);
    }
  } else {
    for (const CLI::App* inner : command->get_subcommands({})) {
      if (!inner->get_group().empty()) choices.push_back(inner->get_name());
    }
  }
  std::erase_if(choices, [&](const std::string& choice) { return !choice.starts_with(typed); });
  return choices;
}

}  // namespace

void addCompleteCommand(CLI::App& app, Action& action) {
  // The scripts in packaging/ run this command. --help does not list it.
  app.add_subcommand("complete")
      ->group("")
      ->add_option_function<std::string>("line", [&](const std::string& line) {
        action = [&app, line] {
          for (const std::string& choice : completionsOf(app, line)) fmt::print("{}\n", choice);
          return 0;
        };
      });
}

}  // namespace gemmtune
