#include "formats/yaml/flow.h"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "formats/yaml/node.h"

namespace gemmtune::yaml {
namespace {

// Returns whether the text would stay one scalar without quotes, in brackets too.
bool needsNoQuotes(std::string_view text) {
  return !text.empty() && text != "-" && !text.starts_with("- ") && !text.ends_with(' ') &&
         std::ranges::all_of(text, [](unsigned char letter) {
           return std::isalnum(letter) != 0 ||
                  std::string_view("_.+- ").find(static_cast<char>(letter)) != std::string::npos;
         });
}

std::string indented(std::string_view block) {
  std::string text;
  for (size_t end = 0; (end = block.find('\n')) != std::string_view::npos;) {
    text.append(block.substr(0, end + 1)).append("  ");
    block.remove_prefix(end + 1);
  }
  return text.append(block);
}

}  // namespace

std::string flowText(std::string_view text) {
  if (needsNoQuotes(text) && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
      !booleanNamed(text) && lowerCase(text) != "null") {
    return std::string(text);
  }
  YAML::Emitter out;
  out << YAML::DoubleQuoted << std::string(text);
  return out.c_str();
}

std::string flowText(const Node& node) {
  if (node.isNull()) return "null";
  if (node.isList()) return flowText(node.items);
  if (node.isMap()) return FlowMap(node).text();
  return !node.quoted && needsNoQuotes(node.text) ? node.text : flowText(node.text);
}

std::string flowList(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string blockList(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    text.append(text.empty() ? "- " : "\n- ").append(indented(item));
  }
  return items.empty() ? "[]" : text;
}

std::string blockEntry(const std::string& key, const std::string& value) {
  const bool isFlow = value.find_first_of("[{\"") == 0 || value.find(": ") == std::string::npos;
  return isFlow && !value.starts_with("- ") ? key + ": " + value : key + ":\n  " + indented(value);
}

FlowMap::FlowMap(const Node& map) {
  std::map<std::string, size_t> positions;
  for (const Entry& entry : map.entries) {
    const auto [known, isNew] = positions.emplace(flowText(entry.key), entries_.size());
    if (isNew) entries_.emplace_back(known->first, "");
    entries_[known->second].second = flowText(entry.value);
  }
}

void FlowMap::putText(std::string_view key, std::string text) {
  const auto known = std::ranges::find(entries_, key, &Entries::value_type::first);
  (known != entries_.end() ? *known : entries_.emplace_back(key, "")).second = std::move(text);
}

void FlowMap::addMissing(const FlowMap& other) {
  std::set<std::string> known;
  for (const auto& entry : entries_) known.insert(entry.first);
  for (const auto& entry : other.entries_) {
    if (!known.contains(entry.first)) entries_.push_back(entry);
  }
}

void FlowMap::erase(std::string_view key) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.first == key; });
}

void FlowMap::eraseEqual(const FlowMap& other) {
  const std::set<std::pair<std::string_view, std::string_view>> theirs(other.entries_.begin(),
                                                                       other.entries_.end());
  std::erase_if(entries_,
                [&](const auto& entry) { return theirs.contains({entry.first, entry.second}); });
}

const std::string* FlowMap::find(std::string_view key) const {
  const auto known = std::ranges::find(entries_, key, &Entries::value_type::first);
  return known != entries_.end() ? &known->second : nullptr;
}

FlowMap FlowMap::sorted() const {
  FlowMap copy = *this;
  std::ranges::sort(copy.entries_);
  return copy;
}

std::string FlowMap::text() const {
  std::string text = "{";
  for (const auto& [key, value] : entries_) {
    text.append(text.size() > 1 ? ", " : "").append(key).append(": ").append(value);
  }
  return text + '}';
}

std::string FlowMap::blockText() const {
  std::string text;
  for (const auto& [key, value] : entries_) {
    text.append(text.empty() ? "" : "\n").append(blockEntry(key, value));
  }
  return entries_.empty() ? "{}" : text;
}

}  // namespace gemmtune::yaml
