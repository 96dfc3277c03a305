#include "formats/config/read_config.h"

#include <algorithm>

#include "base/error.h"
#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/yaml/parse.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

// Each Key=Value becomes a line of YAML, so that it is checked as the file's lines are.
Node parseOverrides(const std::vector<std::string>& overrides, yaml::Source& source) {
  std::string text;
  for (const std::string& item : overrides) {
    const size_t equals = item.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError("--global-parameters takes Key=Value, not '{}'", item);
    }
    text += fmt::format("{}: {}\n", item.substr(0, equals), item.substr(equals + 1));
  }
  source.append("--global-parameters", text);
  return yaml::parse(source);
}

Node globalsOf(const Node& root, const Node& overrides) {
  Node globals{Node::Kind::Map, root.at};
  for (const Node* map : {root.find("GlobalParameters"), &overrides}) {
    if (map == nullptr) continue;
    std::ranges::copy(map->asMap("GlobalParameters"), std::back_inserter(globals.entries));
  }
  return globals;
}

void readMarks(const Node& node, Config& config, Findings& findings) {
  constexpr std::string_view kSkip = "skip-";
  Section keys(Scope::Test, pointersTo(node.asMap("TestParameters")), findings);
  if (const Node* marks = keys.take("marks")) {
    for (const Node& mark : marks->asList("marks")) {
      if (mark.asText("a mark").starts_with(kSkip)) {
        config.skippedArchitectures.push_back(mark.text.substr(kSkip.size()));
      } else {
        findings.withoutEffect("marks: " + mark.text);
      }
    }
  }
  keys.finish();
}

LogicRequest readLogicRequest(const Node& node, Findings& findings) {
  Section keys(Scope::Logic, pointersTo(node.asMap("LibraryLogic")), findings);
  const auto takeValue = [&](std::string_view key) {
    const Node* value = keys.take(key);
    return value == nullptr || value->isNull() ? nullptr : value;
  };
  LogicRequest request;
  if (const Node* name = takeValue("ScheduleName")) {
    const auto unfit = [](unsigned char letter) { return letter == '/' || letter < ' '; };
    if (name->text.empty() || name->text.size() > 100 || std::ranges::any_of(name->text, unfit)) {
      name->mustBe("ScheduleName", "fit to start a file name: 1 to 100 characters, without /");
    }
    request.scheduleName = name->text;
  }
  if (const Node* name = takeValue("ArchitectureName")) {
    // A logic file's form, {Architecture: gfx942, CUCount: 80}, is written here too.
    const Node* inner = name->find("Architecture");
    request.architectureName = (inner != nullptr ? inner : name)->asText("ArchitectureName");
  }
  if (const Node* names = takeValue("DeviceNames")) {
    for (const Node& name : names->isList() ? names->asList("DeviceNames") : std::span(names, 1)) {
      request.deviceNames.push_back(name.asText("a device name"));
    }
  }
  if (const Node* type = takeValue("LibraryType")) {
    if (type->asText("LibraryType") == "Equality" || type->text == "GridBased") {
      request.libraryType = type->text;
    } else {
      findings.withoutEffect("LibraryType");  // the other kinds have no table of sizes
    }
  }
  keys.finish();
  return request;
}

Problem readProblem(const Node& node, Reading& reading) {
  if (node.items.empty()) {
    node.at.failWith(
        "a problem must be a list of its ProblemType and its groups; check this line's indentation",
        kIndentationAdvice);
  }
  const ProblemHead head = readProblemType(node.items.front(), reading);
  Problem problem = head.problem;
  const Node noGroup{.at = node.items.front().at};
  for (const Node& group :
       node.items.size() > 1 ? std::span(node.items).subspan(1) : std::span(&noGroup, 1)) {
    if (++reading.groups > kMaxGroups)
      group.at.fail("more than the limit of {} groups", kMaxGroups);
    problem.groups.push_back(readGroup(group, nullptr, head, reading));
  }
  return problem;
}

// The alternate format has one problem and one group, whose keys stand at the top level.
Problem readAlternate(const Node& type, const Node& group, const ReadOptions& options,
                      Reading& reading) {
  if (!options.alternateSizes && group.find("BenchmarkFinalParameters") == nullptr) {
    type.at.fail(
        "a top-level ProblemType is the alternate format, which needs a second file with "
        "the list of sizes");
  }
  yaml::Source source;
  if (options.alternateSizes) source.appendFile(*options.alternateSizes);
  const Node sizes = yaml::parse(source);
  const ProblemHead head = readProblemType(type, reading);
  Problem problem = head.problem;
  problem.groups.push_back(
      readGroup(group, options.alternateSizes ? &sizes : nullptr, head, reading));
  return problem;
}

// Reads the problems, and returns the top-level entries that are left.
Section::Entries readProblems(const Node& root, const ReadOptions& options, Config& config,
                              Reading& reading) {
  const Node* alternateType = root.find("ProblemType");
  if (alternateType == nullptr && options.alternateSizes) {
    root.at.fail(
        "a second file of sizes is for the alternate format, which has ProblemType at the "
        "top level");
  }
  Node alternateGroup{Node::Kind::Map, root.at};
  Section::Entries rest;
  for (const Entry& entry : root.entries) {
    if (entry.name() == "BenchmarkProblems") {
      // Each type fragment repeats this key, and adds its problem to the others.
      for (const Node& problem : entry.value.asList("BenchmarkProblems")) {
        config.problems.push_back(readProblem(problem, reading));
      }
    } else if (alternateType != nullptr && originOf(Scope::Group, entry.name())) {
      alternateGroup.entries.push_back(entry);
    } else if (entry.name() != "ProblemType") {
      rest.push_back(&entry);
    }
  }
  if (alternateType != nullptr) {
    config.problems.push_back(readAlternate(*alternateType, alternateGroup, options, reading));
  }
  return rest;
}

// Returns whether the node holds, by an alias, something that the file gives within these lines.
bool usesLines(const Node& node, int first, int end) {
  const auto uses = [&](const Node& part) {
    return (part.at.line >= first && part.at.line < end) || usesLines(part, first, end);
  };
  return std::ranges::any_of(node.items, uses) ||
         std::ranges::any_of(node.entries, uses, &Entry::value);
}

// A key of the user's own may hold an anchor, under any name.
void ignoreAnchors(const Node& root, Section& top) {
  size_t unknown = 0;
  for (size_t i = 0; i < root.entries.size() && unknown <= kMaxUnknownKeys; ++i) {
    const Entry& entry = root.entries[i];
    if (originOf(Scope::Top, entry.name())) continue;
    ++unknown;
    const auto uses = [&](const Entry& later) {
      return usesLines(later.value, entry.key.at.line, root.entries[i + 1].key.at.line);
    };
    if (std::ranges::any_of(std::span(root.entries).subspan(i + 1), uses)) top.ignore(entry.name());
  }
}

[[noreturn]] void failWithoutProblems(const Node& root) {
  for (const Entry& entry : root.entries) {
    if (!originOf(Scope::Top, entry.name())) {
      entry.key.at.fail("the config has no BenchmarkProblems: {}",
                        describeUnknown(Scope::Top, entry.key));
    }
  }
  root.at.fail("the config has no problems: BenchmarkProblems is missing or empty");
}

Config read(const yaml::Source& source, const ReadOptions& options) {
  const Node root = yaml::parse(source, kIndentationAdvice);
  if (root.isNull()) throw InputError("{}: the config is empty", root.at.where());
  if (!root.isMap()) {
    root.at.fail(
        "a config is a map with GlobalParameters and BenchmarkProblems; this looks like a "
        "fragment, a list of sizes or library logic");
  }
  yaml::Source commandLine;
  const Node globalsNode = globalsOf(root, parseOverrides(options.globalParameters, commandLine));

  Config config;
  config.dialect = options.dialect ? *options.dialect : inferDialect(root, globalsNode);
  Reading reading{.dialect = config.dialect, .allowUnknown = options.allowUnknown};
  Findings& findings = reading.findings;
  Section globals(Scope::Global, pointersTo(globalsNode.entries), findings);
  checkVersions(globals);
  reading.sortSizes = globals.takeBoolean("SortProblems", false);
  reading.inPlace = globals.takeBoolean("CEqualD", false);

  Section top(Scope::Top, readProblems(root, options, config, reading), findings);
  top.take("GlobalParameters");
  config.settings = readSettings(globals, config.problems, reading);
  globals.finish();
  if (const Node* test = top.take("TestParameters")) readMarks(*test, config, findings);
  if (const Node* logic = top.take("LibraryLogic"))
    config.logic = readLogicRequest(*logic, findings);
  if (const Node* client = top.take("LibraryClient")) {
    refuseSwallowed("LibraryClient", *client);
    config.libraryClient = true;
  }
  if (config.problems.empty()) failWithoutProblems(root);
  ignoreAnchors(root, top);
  top.finish();
  findings.copyTo(config);
  return config;
}

}  // namespace

Config readConfig(const std::filesystem::path& file, const ReadOptions& options) {
  return compose({file}, options).config;
}

Config readConfigText(const std::string& name, std::string_view text, const ReadOptions& options) {
  yaml::Source source;
  source.append(name, text);
  return read(source, options);
}

Composition compose(const std::vector<std::filesystem::path>& fragments,
                    const ReadOptions& options) {
  if (fragments.empty()) throw InputError("there are no fragments to join");
  yaml::Source source;
  for (const std::filesystem::path& fragment : fragments) source.appendFile(fragment);
  return {source.text(), read(source, options)};
}

}  // namespace gemmtune
