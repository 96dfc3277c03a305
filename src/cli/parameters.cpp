#include "kernels/parameters.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "kernels/family.h"

namespace gemmtune {
namespace {

// docs/parameters.md ends with this table.
int parametersCommand() {
  fmt::print("| Parameter | In names | Default | Valid | Bound at | Families | Meaning |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  for (const Parameter& parameter : parameterTable()) {
    std::vector<std::string_view> readers;
    for (const Family* family : {&tiledFamily(), &mmaFamily(), &directFamily(), &hopperFamily(),
                                 &mfmaFamily(), &blockedFamily(), &dotFamily(), &amxFamily()}) {
      if (family->reads(parameter.name)) readers.push_back(family->name);
    }
    fmt::print("| `{}` | {} | {} | {} | {} | {} | {} |\n", parameter.name, parameter.shortName,
               toText(parameter.defaultValue), describeValidValues(parameter),
               parameter.binding == Binding::Compile ? "compile" : "launch",
               fmt::join(readers, ", "), parameter.help);
  }
  return 0;
}

}  // namespace

void addParametersCommand(CLI::App& app, Action& action) {
  app.add_subcommand("parameters", "List the solution parameters")->callback([&] {
    action = parametersCommand;
  });
}

}  // namespace gemmtune
