// Reads BenchmarkCommonParameters and ForkParameters.
#include <algorithm>
#include <set>

#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

std::optional<Value> toValue(const Parameter& parameter, const Node& node) {
  if (!parameter.words.empty()) return node.text;
  if (parameter.lengths.empty()) return node.integer();
  if (!node.isList()) return std::nullopt;
  IntList items;
  for (const Node& item : node.items) {
    const auto number = item.integer();
    if (!number) return std::nullopt;
    items.push_back(*number);
  }
  // Tensile's other way to write "none".
  if (parameter.name == "MatrixInstruction" && items == IntList{-1}) items.clear();
  return items;
}

// Returns the current names of the parameters that a key sets.
std::vector<std::string> namesOf(const Entry& entry) {
  if (entry.name() == "TileProcessingStrategy") return {"StreamK"};
  if (entry.name() != "LdsBlockSizePerPad") return {entry.name()};
  return {"LdsBlockSizePerPadA", "LdsBlockSizePerPadB"};
}

class SpaceReader {
 public:
  SpaceReader(Group& group, Reading& reading) : group_(group), reading_(reading) {}

  // A later entry replaces an earlier one of the same name.
  void collect(const Node& list, std::string_view section) {
    for (const Node& item : list.asList(section)) {
      if (!item.isMap()) item.mustBe(fmt::format("an item of {}", section), "`Name: [values]`");
      for (const Entry& entry : item.entries) {
        if (!admit(entry)) continue;
        const auto earlier = std::ranges::find(entries_, entry.name(), &Entry::name);
        if (earlier == entries_.end()) {
          entries_.push_back(&entry);
        } else {
          *earlier = &entry;
        }
      }
    }
  }

  void finish() {
    const auto groups = std::ranges::find(entries_, "Groups", &Entry::name);
    for (const Entry* entry : entries_) {
      if (entry->name() != "Groups") addAxis(*entry);
    }
    // Groups override forked values, so their axes come last.
    if (groups != entries_.end()) {
      for (const Node& axis : (*groups)->value.asList("Groups")) addGroupsAxis(axis);
    }
    reading_.permutations += group_.permutations;
    group_.parameterNames.assign(names_.begin(), names_.end());
    group_.defaults = defaultsOf(reading_.dialect);
  }

 private:
  bool admit(const Entry& entry) {
    const Node& key = entry.key;
    refuseMisplaced(Scope::Solution, key);
    if (key.text == "LdsBlockSizePerPad") {
      reading_.findings.notice(key.at, "LdsBlockSizePerPad is read as LdsBlockSizePerPadA and B");
    }
    if (originOf(Scope::Solution, key.text)) return true;
    if (key.text != "ProblemSizes") refuseMisspeltEssential(Scope::Solution, entry);
    if (key.text != "ProblemSizes" && !reading_.allowUnknown) {
      key.at.fail("{}; --allow-unknown ignores it", describeUnknown(Scope::Solution, key));
    }
    reading_.findings.unknownKey(Scope::Solution, key);
    return key.text != "ProblemSizes";  // an unknown parameter still counts as an axis
  }

  void multiply(size_t choices, const Node& node) {
    group_.permutations *= choices;
    if (reading_.permutations + group_.permutations > kMaxPermutations) {
      node.at.fail("this takes the config past the limit of {} permutations; split it",
                   kMaxPermutations);
    }
  }

  void assign(const Entry& entry, const Node& value, Parameters& choice) {
    for (const std::string& name : namesOf(entry)) {
      if (originOf(Scope::Solution, name)) names_.insert(name);
      if (entry.name() == "TileProcessingStrategy") {
        const auto mode = streamKOf(value);
        if (!mode)
          value.mustBe("a value of TileProcessingStrategy", "None, DataParallel or StreamK");
        choice[name] = *mode;
      } else if (const Parameter* parameter = findParameter(name)) {
        choice[name] = readValue(*parameter, value);
      }
    }
    const bool changesResult = entry.name() == "Fp16AltImpl" || entry.name() == "Sparse";
    if (changesResult && value.integer() != 0) {
      const std::string feature = "the solution parameter " + entry.name();
      if (std::ranges::count(group_.unsupported, feature) == 0) {
        group_.unsupported.push_back(feature);
      }
    }
  }

  void addAxis(const Entry& entry) {
    const Node& values = entry.value;
    if (!values.isList()) values.mustBe(entry.name(), "a list of values in brackets");
    if (values.items.empty()) return;  // the default
    multiply(values.items.size(), entry.key);
    Axis axis;
    for (const Node& value : values.items) assign(entry, value, axis.emplace_back());
    if (!axis.front().empty()) group_.axes.push_back(std::move(axis));
  }

  void addGroupsAxis(const Node& choices) {
    if (choices.items.empty()) choices.mustBe("an item of Groups", "a list of one or more maps");
    multiply(choices.items.size(), choices);
    Axis& axis = group_.axes.emplace_back();
    for (const Node& map : choices.items) {
      Parameters& choice = axis.emplace_back();
      for (const Entry& entry : map.asMap("a choice in Groups")) {
        if (admit(entry)) assign(entry, entry.value, choice);
      }
    }
  }

  Group& group_;
  Reading& reading_;
  std::vector<const Entry*> entries_;
  std::set<std::string> names_;
};

}  // namespace

std::optional<Value> valueOf(const Parameter& parameter, const Node& node) {
  auto value = toValue(parameter, node);
  return value && isValid(parameter, *value) ? value : std::nullopt;
}

Value readValue(const Parameter& parameter, const Node& node) {
  const auto value = valueOf(parameter, node);
  if (!value) {
    node.mustBe(fmt::format("a value of {}", parameter.name), describeValidValues(parameter));
  }
  return *value;
}

std::optional<int64_t> streamKOf(const Node& strategy) {
  if (strategy.text == "StreamK") return 3;
  if (strategy.text == "None" || strategy.text == "DataParallel") return 0;
  return std::nullopt;
}

Parameters defaultsOf(Dialect dialect) {
  if (dialect == Dialect::Classic) return {};
  Parameters defaults{{"GlobalSplitUAlgorithm", "MultipleBuffer"}, {"TransposeLDS", -1}};
  if (dialect == Dialect::Lite) defaults["DepthU"] = 16;
  if (dialect == Dialect::Lite5) defaults["WavefrontSize"] = -1;
  return defaults;
}

void readSearchSpace(const Node* common, const Node* fork, Group& group, Reading& reading) {
  SpaceReader reader(group, reading);
  if (common != nullptr) reader.collect(*common, "BenchmarkCommonParameters");
  if (fork != nullptr) reader.collect(*fork, "ForkParameters");
  reader.finish();
}

}  // namespace gemmtune
