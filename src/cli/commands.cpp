#include "cli/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "tune/plan/spaces.h"

namespace gemmtune {
namespace {

std::string quotedForShell(const std::string& word) {
  const auto isPlain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

void printJson(const Json& report) {
  fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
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
            if (choice != "config")
              level = colon == choice.npos ? kDefaultLevel : choice.substr(colon + 1);
          },
          "Search the config's own spaces, or the shipped ones (at level 5 unless named)")
      ->check(CLI::IsMember(
          {"config", "builtin", "builtin:quick", "builtin:3", "builtin:5", "builtin:7"}));
}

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

void addProgram(CLI::App& command) {
  command.footer("The program follows --, as in: gemmtune " + command.get_name() +
                 " -- python model.py");
  command.prefix_command();
  command.parse_complete_callback([&command] {
    std::vector<std::string> extra = command.remaining();
    if (extra.empty()) return;
    if (extra.front().starts_with('-')) throw CLI::ExtrasError({extra.front()});
    std::ranges::transform(extra, extra.begin(), quotedForShell);
    throw InputError("the program must follow --, as in: gemmtune {} -- {}", command.get_name(),
                     fmt::join(extra, " "));
  });
}

}  // namespace gemmtune
