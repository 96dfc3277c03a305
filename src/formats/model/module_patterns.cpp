#include "formats/model/module_patterns.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "base/error.h"
#include "formats/logs/words.h"

namespace gemmtune::model {
namespace {

// std::regex compiles by recursion.
constexpr size_t kLongestPattern = 1000;
constexpr std::string_view kWrapper = "language_model";

// Multimodal checkpoints hold their language model at any of these places.
std::vector<std::string> wrappedPathsOf(const std::string& path) {
  const auto [root, rest] = logs::cut(path, ".");
  if (root != "model") return {fmt::format("{}.{}", kWrapper, path), path};
  return {fmt::format("{}.{}", kWrapper, path), fmt::format("model.{}.{}", kWrapper, rest),
          fmt::format("{}.{}", kWrapper, rest)};
}

}  // namespace

void ModulePatterns::addPath(std::string path) { paths_.insert(std::move(path)); }

void ModulePatterns::addParts(std::string_view parts) {
  if (parts.starts_with('.')) parts.remove_prefix(1);
  if (parts.ends_with('.')) parts.remove_suffix(1);
  parts_.emplace(parts);
}

void ModulePatterns::addGlob(const std::string& glob) {
  if (glob.find_first_of("*?[") == std::string::npos) return addParts(glob);
  const auto matches = [glob, ofChildren = glob + ".*"](const std::string& path) {
    return fnmatch(glob.c_str(), path.c_str(), 0) == 0 ||
           fnmatch(ofChildren.c_str(), path.c_str(), 0) == 0;
  };
  patterns_.push_back({matches, logs::holds(glob, kWrapper)});
}

void ModulePatterns::addRegex(const std::string& regex) { addWholeRegex(regex, ".*"); }

void ModulePatterns::addSkipped(const std::string& entry) {
  // No regular expression starts with a star.
  if (entry.starts_with('*')) return addGlob(entry);
  if (entry.starts_with("re:")) return addRegex(std::string(logs::cut(entry, ":").second));
  if (entry.find_first_of("*+?[(|\\^$") == std::string::npos) return addParts(entry);
  addWholeRegex(entry, entry.ends_with('.') ? ".*" : R"((?:\..*)?)");
}

void ModulePatterns::addWholeRegex(const std::string& regex, std::string_view tail) {
  if (regex.size() > kLongestPattern) {
    throw InputError("the pattern '{}' is longer than the limit of {} characters",
                     logs::printable(regex), kLongestPattern);
  }
  try {
    // Without libstdc++'s flag, a few nested stars backtrack for hours.
    const std::regex compiled(
        fmt::format("(?:{}){}", regex, tail),
        std::regex::ECMAScript | std::regex::nosubs | std::regex_constants::__polynomial);
    patterns_.push_back(
        {[compiled](const std::string& path) { return std::regex_match(path, compiled); },
         logs::holds(regex, kWrapper)});
  } catch (const std::regex_error& error) {
    throw InputError("cannot read the pattern '{}': {}", logs::printable(regex, 100), error.what());
  }
}

bool ModulePatterns::isListed(std::string_view path) const {
  if (paths_.contains(path)) return true;
  // In Transformers, all of a layer's experts are one module.
  constexpr std::string_view kExperts = ".experts.";
  if (const size_t at = path.find(kExperts);
      at != std::string_view::npos && paths_.contains(path.substr(0, at + kExperts.size() - 1))) {
    return true;
  }
  if (parts_.empty()) return false;
  for (; !path.empty(); path = logs::cut(path, ".").second) {
    for (size_t end = 0; end != std::string_view::npos;) {
      end = path.find('.', end + 1);
      if (parts_.contains(path.substr(0, end))) return true;
    }
  }
  return false;
}

bool ModulePatterns::matches(const std::string& path) const {
  const std::vector<std::string> wrapped = wrappedPathsOf(path);
  if (isListed(path) ||
      std::ranges::any_of(wrapped, [&](const std::string& one) { return isListed(one); })) {
    return true;
  }
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return pattern.namesWrapper ? std::ranges::any_of(wrapped, std::cref(pattern.matches))
                                : pattern.matches(path);
  });
}

}  // namespace gemmtune::model
