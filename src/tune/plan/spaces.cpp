#include "tune/plan/spaces.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/error.h"
#include "formats/config/read_config.h"
#include "formats/logs/words.h"
#include "formats/yaml/source.h"
#include "tune/plan/proposals.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Every back end has spaces for sgemm.
constexpr const char* kFallbackType = "sgemm";

std::string levelSuffixOf(const std::string& level) {
  return level == "quick" ? level : "explore_" + level;
}

// Returns the names in solutions/, such as hgemm, whose spaces suit the type, the best first.
std::vector<std::string> typesWithSpacesFor(const ProblemType& type) {
  return {std::string(traitsOf(type.a.multiplied).spaces), kFallbackType};
}

// The folders of solutions/ that are searched, on the disk or in the program.
struct SpaceFolders {
  std::vector<std::string> paths;  // each ends in a slash or is empty; the back end's is first
  std::function<bool(const std::string&)> holds;
  std::vector<std::string> notices;  // one for each of the user's files that another hides

  // Returns the file of the first name that has one, from the first folder that has it.
  std::optional<std::string> find(const std::vector<std::string>& names);
  // Returns the space of the first type that has one. `kind` is large or skinny.
  std::optional<std::string> findAtLevel(const std::vector<std::string>& types,
                                         const std::string& kind, const std::string& level);
};

std::optional<std::string> SpaceFolders::find(const std::vector<std::string>& names) {
  std::optional<std::string> found;
  for (const std::string& name : names) {
    for (const std::string& folder : paths) {
      const std::string file = folder + name + ".yml";
      if (!holds(file)) continue;
      if (!found) {
        found = file;
      } else if (folder != paths.front()) {
        // The shipped spaces are all in the back ends' folders, so this one is the user's.
        notices.push_back(
            fmt::format("{0} comes before {1}; SOLUTION={1} searches that one", *found, file));
      }
    }
  }
  return found;
}

std::optional<std::string> SpaceFolders::findAtLevel(const std::vector<std::string>& types,
                                                     const std::string& kind,
                                                     const std::string& level) {
  const std::string suffix = levelSuffixOf(level);
  for (const std::string& type : types) {
    // A file with no kind in its name serves both kinds. None is shipped, so it is the user's, and
    // comes first.
    if (auto file = find(
            {fmt::format("{}_{}", type, suffix), fmt::format("{}_{}_{}", type, kind, suffix)})) {
      return file;
    }
  }
  return std::nullopt;
}

// Returns the words that follow the key in a fragment's comments, such as "# SPACES: hgemm sgemm".
std::vector<std::string> wordsOfComments(const fs::path& fragment, std::string_view key) {
  yaml::Source source;
  source.appendFile(fragment);
  std::vector<std::string> words;
  for (int number = 0; number < source.lineCount(); ++number) {
    const std::string_view line = logs::trimmed(source.line(number));
    if (!line.starts_with('#')) continue;
    const std::string_view comment = logs::trimmed(line.substr(1));
    if (!comment.starts_with(key)) continue;
    for (const auto word : logs::wordsOf(comment.substr(key.size()), " \t,;[]"))
      words.emplace_back(word);
  }
  return words;
}

std::vector<std::string> typesNamedOrSuited(const fs::path& typeFile) {
  if (auto named = wordsOfComments(typeFile, "SPACES:"); !named.empty()) return named;
  try {
    const Config config = readConfig(typeFile);
    if (!config.problems.empty()) return typesWithSpacesFor(config.problems.front().type);
  } catch (const InputError&) {
    // The fragment may be readable only after its header. Any real error is reported when the
    // fragments are joined.
    return {};
  }
  return {};
}

// A problem file whose name says neither large nor skinny is searched with both spaces.
std::vector<std::string> kindsOfProblem(const fs::path& file) {
  const std::string name = "_" + file.stem().string() + "_";
  const bool isLarge = name.find("_large_") != std::string::npos;
  const bool isSkinny = name.find("_skinny_") != std::string::npos;
  if (isLarge == isSkinny) return {"large", "skinny"};
  return {isLarge ? "large" : "skinny"};
}

bool isFile(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

class SpaceChooser {
 public:
  explicit SpaceChooser(const SpaceRequest& request) : request_(request) {
    const std::string stem = request.typeFile.stem();
    type_ = stem.substr(0, stem.rfind('_'));
    layout_ = stem.substr(stem.rfind('_') + 1);
    folders_ = {{"solutions/" + request.backend + "/", "solutions/" + layout_ + "/", "solutions/"},
                isFile};
  }

  std::string choose(const std::string& kind) {
    for (const char* option :
         {kind == "large" ? "SOLUTION_LARGE" : "SOLUTION_SKINNY", "SOLUTION"}) {
      const auto given = request_.options.find(option);
      if (given != request_.options.end()) return named(option, given->second);
    }
    return atLevel(kind, level());
  }

  const std::vector<std::string>& notices() const { return folders_.notices; }

 private:
  std::string level() const {
    if (!request_.level.empty()) return request_.level;
    const auto asked = wordsOfComments(request_.problemFile, "EXPLORE_LEVEL:");
    return asked.empty() ? kDefaultLevel : asked.front();
  }

  std::string named(const char* option, const std::string& value) {
    if (isFile(value)) return value;
    const std::string name = value.ends_with(".yml") ? value.substr(0, value.rfind('.')) : value;
    if (const auto file = folders_.find({name})) return *file;
    std::set<std::string> known;
    for (const std::string& folder : folders_.paths) {
      std::error_code absent;
      for (const fs::path& file : fs::directory_iterator(folder, absent)) {
        if (file.extension() == ".yml") known.insert(file.stem());
      }
    }
    throw InputError("{}={} is neither a file nor the name of a space for {} on {}: {}", option,
                     value, layout_, request_.backend, fmt::join(known, " "));
  }

  std::string atLevel(const std::string& kind, const std::string& level) {
    std::vector<std::string> types = typesNamedOrSuited(request_.typeFile);
    types.insert(types.begin(), type_);
    if (const auto file = folders_.findAtLevel(types, kind, level)) return *file;
    const std::string own = fmt::format("{}_{}_{}.yml", type_, kind, levelSuffixOf(level));
    const auto fallback = folders_.findAtLevel({kFallbackType}, kind, level);
    if (!fallback) {
      const std::vector<std::string>& paths = folders_.paths;
      throw InputError("there is no {} space at level {}: {} is in none of {}, {} and {}", kind,
                       level, own, paths[0], paths[1], paths[2]);
    }
    folders_.notices.push_back(
        fmt::format("there is no {}, so {}'s space is searched", own, kFallbackType));
    return *fallback;
  }

  const SpaceRequest& request_;
  std::string type_, layout_;
  SpaceFolders folders_;
};

Group readSpace(const std::string& path) {
  const std::string text = fmt::format(
      "BenchmarkProblems:\n  -\n    - {{OperationType: GEMM, DataType: s}}\n{}"
      "          - Exact: [1, 1, 1]\n",
      embeddedSpaces().at(path));
  return readConfigText(path, text).problems.front().groups.front();
}

// Returns one axis with every combination of the axes' choices.
Axis flatten(const std::vector<Axis>& axes) {
  Axis all(1);
  for (const Axis& axis : axes) {
    Axis longer;
    for (const Parameters& earlier : all) {
      for (const Parameters& choice : axis) {
        longer.push_back(choice);
        longer.back().insert(earlier.begin(), earlier.end());
      }
    }
    all = std::move(longer);
  }
  return all;
}

// Returns the shipped large and skinny spaces as one group, with no sizes.
Group builtinGroup(const ProblemType& type, Backend backend, const std::string& level) {
  Group group{.axes = {{}}};
  Axis& choices = group.axes.front();
  SpaceFolders shipped{{fmt::format("{}/", nameOf(backend))},
                       [](const std::string& path) { return embeddedSpaces().contains(path); }};
  for (const char* kind : {"large", "skinny"}) {
    const Group space =
        readSpace(shipped.findAtLevel(typesWithSpacesFor(type), kind, level).value());
    if (space.proposalLevel) group.proposalLevel = space.proposalLevel;
    if (space.parameterNames.empty()) continue;
    const Axis listed = flatten(space.axes);
    choices.insert(choices.end(), listed.begin(), listed.end());
  }
  return group;
}

void replaceSpace(Group& group, const Group& builtin) {
  group.axes = builtin.axes;
  group.permutations = builtin.axes.front().size();
  group.proposalLevel = builtin.proposalLevel;
  group.defaults.clear();
  group.parameterNames.clear();
}

}  // namespace

std::vector<std::string> spaceFilesFor(const SpaceRequest& request,
                                       std::vector<std::string>& notices) {
  SpaceChooser chooser(request);
  std::vector<std::string> files;
  for (const std::string& kind : kindsOfProblem(request.problemFile)) {
    const std::string file = chooser.choose(kind);
    if (files.empty() || !fs::equivalent(file, files.back())) files.push_back(file);
  }
  std::ranges::copy(chooser.notices(), std::back_inserter(notices));
  return files;
}

void resolveSpaces(Config& config, const DeviceInfo& device,
                   const std::optional<std::string>& level) {
  const Backend backend = device.target.backend;
  for (Problem& problem : config.problems) {
    std::map<std::string, Group> builtins;
    const auto builtinAt = [&](const std::string& chosen) -> const Group& {
      if (!builtins.contains(chosen))
        builtins[chosen] = builtinGroup(problem.type, backend, chosen);
      return builtins.at(chosen);
    };
    for (Group& group : problem.groups) {
      const bool hasOwn = !group.parameterNames.empty();
      if (level) {
        replaceSpace(group, builtinAt(*level));
      } else if (!group.proposalLevel && !hasOwn && config.settings.builtinLevel) {
        replaceSpace(group, builtinAt(*config.settings.builtinLevel));
      }
    }
  }
  addProposals(config, device);
}

}  // namespace gemmtune
