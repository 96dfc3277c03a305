// `gemmtune compose`, and what make asks about its fragments before it joins them.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/named_output.h"
#include "formats/yaml/parse.h"
#include "tune/plan/spaces.h"

namespace gemmtune {
namespace {

struct ComposeOptions {
  std::vector<std::filesystem::path> fragments;
  std::filesystem::path output;
  ReadOptions reading;
};

// Notices are left to check and tune, so that `make NAME` shows each once.
int composeCommand(const ComposeOptions& options) {
  const std::string text = compose(options.fragments, options.reading).text;
  if (options.output.empty()) {
    fmt::print("{}", text);
  } else {
    checkNamedOutput(options.output, FileKind::Config, options.fragments);
    writeNamedOutput(options.output, text);
  }
  return 0;
}

int spacesCommand(const SpaceRequest& request) {
  std::vector<std::string> notices;
  const std::vector<std::string> files = spaceFilesFor(request, notices);
  Console().notices(notices);
  fmt::print("{}\n", fmt::join(files, "\n"));
  return 0;
}

// Prints nothing if the header has no Device key.
int headersGpuCommand(const std::filesystem::path& header) {
  yaml::Source source;
  source.appendFile(header);
  const yaml::Node root = yaml::parse(source);
  const yaml::Node* globals = root.find("GlobalParameters");
  const yaml::Node* device = globals != nullptr ? globals->find("Device") : nullptr;
  if (device != nullptr && !device->isNull())
    fmt::print("{}\n", device->asInteger("Device", 0, 1023));
  return 0;
}

// scripts/lib/engine.sh runs these commands. --help does not list them.
void addFragmentQueries(CLI::App& app, Action& action) {
  CLI::App& fragments = *app.add_subcommand("fragments")->group("")->require_subcommand(1);
  const auto [spaces, request] = addCommand(fragments, action, "spaces", "", spacesCommand);
  spaces->add_option("type", request->typeFile)->required();
  spaces->add_option("problem", request->problemFile)->required();
  spaces->add_option("backend", request->backend)->required();
  spaces->add_option("--level", request->level);
  spaces->add_option("--option", request->options)->allow_extra_args(false);
  const auto [gpu, header] = addCommand(fragments, action, "gpu", "", headersGpuCommand);
  gpu->add_option("header", *header)->required();
}

}  // namespace

void addComposeCommand(CLI::App& app, Action& action) {
  const auto [compose, composing] =
      addCommand(app, action, "compose", "Join and check fragments", composeCommand);
  compose
      ->add_option("fragments", composing->fragments, "Header, type, solutions, problems, footer")
      ->required();
  compose->add_option("-o,--output", composing->output, "Instead of standard output");
  addReading(*compose, composing->reading);
  addFragmentQueries(app, action);
}

}  // namespace gemmtune
