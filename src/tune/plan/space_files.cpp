#include "tune/plan/space_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "formats/config/read_config.h"
#include "formats/logs/words.h"
#include "formats/yaml/source.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Every back end has spaces for it.
constexpr const char* kFallbackType = "sgemm";

std::string levelSuffixOf(const std::string& level) {
  return level == "quick" ? level : "explore_" + level;
}

// The words that follow the key in a fragment's comments, such as "# SPACES: hgemm sgemm".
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
    // It may need its header. If it is wrong, that is said when the fragments are joined.
    return {};
  }
  return {};
}

// A name that says neither large nor skinny stands for both.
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

}  // namespace

std::vector<std::string> typesWithSpacesFor(const ProblemType& type) {
  return {std::string(traitsOf(type.a.multiplied).spaces), kFallbackType};
}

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
    // A name with no kind serves both kinds. None is shipped, so whoever added one wants it first.
    if (auto file = find(
            {fmt::format("{}_{}", type, suffix), fmt::format("{}_{}_{}", type, kind, suffix)})) {
      return file;
    }
  }
  return std::nullopt;
}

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

}  // namespace gemmtune
