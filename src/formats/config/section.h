// The bookkeeping that every part of the config reader shares.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/config/config.h"
#include "formats/config/keys.h"
#include "formats/yaml/node.h"

namespace gemmtune {

// Follows a message about something that stands at the wrong depth.
inline constexpr std::string_view kIndentationAdvice =
    "In joined fragments, sections start after 0 spaces, a problem's dash after 2, the dash of "
    "its type or of a group after 4, and a size's dash after 10.";

// What the user should be told about a config that is valid.
class Findings {
 public:
  // The same words at several places make one notice.
  void notice(const yaml::Position& at, const std::string& text);
  void withoutEffect(const std::string& key) { withoutEffect_.insert(key); }
  // Adds a notice with the nearest real name.
  void unknownKey(Scope scope, const yaml::Node& key);

  void copyTo(Config& config) const;

 private:
  struct Notice {
    std::string where;
    int line = 0;
    int repeats = 0;
  };

  std::map<std::string, Notice> notices_;
  std::set<std::string> withoutEffect_;
  std::set<std::pair<Scope, std::string>> unknown_;
};

// The state of reading one config.
struct Reading {
  Dialect dialect = Dialect::Classic;
  bool allowUnknown = false;
  bool sortSizes = false;
  bool inPlace = false;
  uint64_t permutations = 0;  // so far, over all groups
  uint64_t sizes = 0;
  size_t groups = 0;
  Findings findings;
  bool isLogic = false;  // Tensile writes every key there, used or not
};

// Returns "unknown ... 'key'; the nearest is ...".
std::string describeUnknown(Scope scope, const yaml::Node& key);

// Throws if a key that gives a config its structure stands in another scope than its own, which is
// what wrong indentation looks like when it is still valid YAML.
void refuseMisplaced(Scope scope, const yaml::Node& key);

// Throws if an unknown key looks like one that decides the mathematics, the sizes or the structure.
void refuseMisspeltEssential(Scope scope, const yaml::Entry& entry);

// Throws if a key of the structure stands inside the value of one that is ignored, where it would
// be lost.
void refuseSwallowed(std::string_view key, const yaml::Node& value);

// A map whose keys are taken one by one, so that what is left can be reported.
class Section {
 public:
  using Entries = std::vector<const yaml::Entry*>;

  // If a key is repeated, its last value counts, with a notice if it differs.
  Section(Scope scope, Entries entries, Findings& findings);

  // Returns null if the key is absent.
  const yaml::Node* take(std::string_view key);
  bool takeBoolean(std::string_view key, bool absent);
  int64_t takeInteger(std::string_view key, int64_t absent, int64_t least, int64_t most);

  // Takes an unknown key that is known to do no harm, with a notice.
  void ignore(std::string_view key);

  // Reports each key that was not taken: as having no effect, or as unknown. Throws for one that
  // refuseMisspeltEssential refuses.
  void finish();

 private:
  Scope scope_;
  Entries entries_;
  Findings& findings_;
  std::map<std::string_view, const yaml::Entry*> untaken_;
};

Section::Entries pointersTo(std::span<const yaml::Entry> entries);

}  // namespace gemmtune
