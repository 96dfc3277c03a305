#include "formats/config/section.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "formats/config/limits.h"

namespace gemmtune {
namespace {

std::string_view nameOf(Scope scope) {
  constexpr std::array kNames{
      "the top level", "TestParameters", "GlobalParameters",        "LibraryLogic",
      "a ProblemType", "a group",        "the solution parameters", "BenchmarkFinalParameters",
      "ProblemSizes",  "an Exact map"};
  return kNames.at(static_cast<size_t>(scope));
}

bool isSame(const yaml::Node& one, const yaml::Node& other) {
  return one == other || (one.integer() && one.integer() == other.integer());
}

// Returns the key of the mathematics, the sizes or the config's structure that this one looks like.
std::optional<std::pair<Scope, std::string_view>> essentialKeyLike(Scope scope,
                                                                   std::string_view key) {
  for (const Scope home : {Scope::Type, Scope::Group, Scope::Final, Scope::Size, Scope::Top}) {
    const std::string_view meant = keyMeantBy(home, key);
    // A key that is nearly one of its own scope's keys is taken for a typo of that one.
    if (!meant.empty() &&
        (home == scope || isSpeltAs(key, meant) || keyMeantBy(scope, key).empty())) {
      return std::pair{home, meant};
    }
  }
  return std::nullopt;
}

bool namesProblemType(std::string_view key) { return isSpeltAs(key, "ProblemType"); }

}  // namespace

std::string describeUnknown(Scope scope, const yaml::Node& key) {
  for (const Scope home : {Scope::Type, Scope::Solution, Scope::Global, Scope::Final}) {
    if (originOf(home, key.text)) {
      return fmt::format("{} belongs in {}, not in {}", key.text, nameOf(home), nameOf(scope));
    }
  }
  const std::string unknown = fmt::format("unknown key {} in {}", key.describe(), nameOf(scope));
  if (namesProblemType(key.text))
    return unknown + " (a problem's type is the first item of its list)";
  if (const auto essential = essentialKeyLike(scope, key.text);
      essential && essential->first != scope) {
    return fmt::format("{} (the nearest is {}, which belongs in {})", unknown, essential->second,
                       nameOf(essential->first));
  }
  const std::string_view nearest = nearestKey(scope, key.text);
  return nearest.empty() ? unknown : fmt::format("{} (the nearest is {})", unknown, nearest);
}

void refuseMisspeltEssential(Scope scope, const yaml::Entry& entry) {
  if (entry.value.isNull() && scope != Scope::Top) return;
  if (namesProblemType(entry.name()) || essentialKeyLike(scope, entry.name())) {
    entry.key.at.failWith(describeUnknown(scope, entry.key));
  }
}

void refuseMisplaced(Scope scope, const yaml::Node& key) {
  if (originOf(scope, key.text)) return;
  for (const Scope home : {Scope::Top, Scope::Group, Scope::Size}) {
    if (originOf(home, key.text)) {
      key.at.failWith(fmt::format("{} belongs in {}, but its indentation puts it in {}", key.text,
                                  nameOf(home), nameOf(scope)),
                      kIndentationAdvice);
    }
  }
}

void refuseSwallowed(std::string_view key, const yaml::Node& value) {
  for (const yaml::Node& map : value.isList() ? std::span(value.items) : std::span(&value, 1)) {
    for (const yaml::Entry& entry : map.entries) {
      if (originOf(Scope::Top, entry.name()) || originOf(Scope::Group, entry.name())) {
        entry.key.at.failWith(
            fmt::format("the indentation puts {} inside {}, where nothing reads it", entry.name(),
                        key),
            kIndentationAdvice);
      }
    }
  }
}

void Findings::notice(const yaml::Position& at, const std::string& text) {
  const auto [found, isNew] = notices_.try_emplace(text, Notice{at.where(), at.line});
  if (!isNew) ++found->second.repeats;
}

void Findings::unknownKey(Scope scope, const yaml::Node& key) {
  if (!unknown_.emplace(scope, key.text).second) return;
  if (unknown_.size() > kMaxUnknownKeys) {
    key.at.fail("more than the limit of {} unknown keys", kMaxUnknownKeys);
  }
  notice(key.at, "ignored: " + describeUnknown(scope, key));
}

void Findings::copyTo(Config& config) const {
  config.keysWithoutEffect.assign(withoutEffect_.begin(), withoutEffect_.end());
  std::multimap<int, std::string> byLine;
  for (const auto& [text, notice] : notices_) {
    std::string line = fmt::format("{}: {}", notice.where, text);
    if (notice.repeats > 0) line += fmt::format(" (and {} more like it)", notice.repeats);
    byLine.emplace(notice.line, std::move(line));
  }
  for (auto& entry : byLine) config.notices.push_back(std::move(entry.second));
}

Section::Section(Scope scope, Entries entries, Findings& findings)
    : scope_(scope), entries_(std::move(entries)), findings_(findings) {
  for (const yaml::Entry* pointer : entries_) {
    const yaml::Entry& entry = *pointer;
    refuseMisplaced(scope, entry.key);
    const yaml::Entry*& last = untaken_[entry.name()];
    const bool sameSource = last != nullptr && last->key.at.source == entry.key.at.source;
    if (sameSource && !last->value.isNull() && !isSame(last->value, entry.value) &&
        originOf(scope, entry.name())) {
      findings.notice(entry.key.at,
                      fmt::format("{} is repeated, and replaces its earlier value", entry.name()));
    }
    last = &entry;
  }
}

const yaml::Node* Section::take(std::string_view key) {
  const auto taken = untaken_.extract(key);
  return taken ? &taken.mapped()->value : nullptr;
}

bool Section::takeBoolean(std::string_view key, bool absent) {
  const yaml::Node* value = take(key);
  return value != nullptr ? value->asBoolean(key) : absent;
}

int64_t Section::takeInteger(std::string_view key, int64_t absent, int64_t least, int64_t most) {
  const yaml::Node* value = take(key);
  return value != nullptr ? value->asInteger(key, least, most) : absent;
}

void Section::ignore(std::string_view key) {
  if (const auto taken = untaken_.extract(key)) {
    refuseSwallowed(key, taken.mapped()->value);
    findings_.unknownKey(scope_, taken.mapped()->key);
  }
}

void Section::finish() {
  for (const yaml::Entry* entry : entries_) {
    if (!untaken_.contains(entry->name())) continue;
    refuseSwallowed(entry->name(), entry->value);
    if (originOf(scope_, entry->name())) {
      findings_.withoutEffect(entry->name());
      continue;
    }
    // A problem's type has judged its own keys.
    if (scope_ != Scope::Type) refuseMisspeltEssential(scope_, *entry);
    findings_.unknownKey(scope_, entry->key);
  }
}

Section::Entries pointersTo(std::span<const yaml::Entry> entries) {
  Section::Entries pointers;
  for (const yaml::Entry& entry : entries) pointers.push_back(&entry);
  return pointers;
}

}  // namespace gemmtune
