#include "formats/logic/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.h"
#include "formats/yaml/node.h"
#include "kernels/parameters.h"

namespace gemmtune {
namespace {

// Gives the position in `base` of each of the other's solutions.
std::vector<size_t> adoptSolutions(Logic& base, const Logic& other) {
  // A row's speed belongs to the binaries and the method, so those must be equal too.
  const auto keyOf = [](const LogicSolution& named) {
    return std::array{identityOf(named), named.fingerprint, named.method};
  };
  std::map<std::array<std::string, 3>, size_t> known;
  std::set<std::string> names;
  for (size_t i = 0; i < base.solutions.size(); ++i) {
    known.emplace(keyOf(base.solutions[i]), i);
    names.insert(base.solutions[i].name);
  }
  std::vector<size_t> positions;
  for (const LogicSolution& named : other.solutions) {
    const auto [entry, isNew] = known.emplace(keyOf(named), base.solutions.size());
    positions.push_back(entry->second);
    if (isNew) {
      std::string& name = base.solutions.emplace_back(named).name;
      for (int serial = 2; !names.insert(name).second; ++serial) {
        name = fmt::format("{}_v{}", named.name, serial);
      }
    }
    std::vector<Timing>& timings = base.solutions[entry->second].timings;
    const auto sizeOf = [](const Timing& one) {
      return std::array{one.m, one.n, one.batch, one.k};
    };
    for (const Timing& timing : named.timings) {
      if (std::ranges::count(timings, sizeOf(timing), sizeOf) == 0) timings.push_back(timing);
    }
  }
  return positions;
}

void adoptKeptParts(KeptParts& base, const KeptParts& other) {
  if (base.isMap == other.isMap && base.library.has_value() == other.library.has_value()) {
    base.header.addMissing(other.header);
  }
  // A default that the other's solutions lack would become theirs.
  if (base.defaults) {
    const yaml::FlowMap defaults = *base.defaults;
    for (const auto& [key, value] : defaults.entries()) {
      if (!other.defaults || other.defaults->find(key) == nullptr) base.defaults->erase(key);
    }
  }
  if (!base.defaults) base.header.erase("DefaultSolution");
  if (!base.problemType.empty()) base.problemType.addMissing(other.problemType);
  if (base.library && other.library) base.library->addMissing(*other.library);
  // Elements 8 and 9 name solutions by positions that no longer hold.
  base.elements.insert(other.elements.lower_bound(10), other.elements.end());
}

// Classic files name their distance in element 12.
std::string kindOfTable(const Logic& logic) {
  const auto distance = logic.kept.elements.find(12);
  const bool named = distance != logic.kept.elements.end() && distance->second != "null";
  return logic.libraryType + (named ? distance->second : "Euclidean");
}

// Only their keys tell the kinds of an unsupported feature apart.
bool haveEqualTypeKeys(const Logic& one, const Logic& other) {
  return std::ranges::all_of(one.kept.problemType.entries(), [&](const auto& entry) {
    const std::string* value = other.kept.problemType.find(entry.first);
    return value == nullptr || yaml::lowerCase(*value) == yaml::lowerCase(entry.second);
  });
}

}  // namespace

bool isSameTable(const Logic& one, const Logic& other) {
  const auto tied = [](const Logic& logic) {
    const Problem& problem = logic.problem;
    return std::tie(problem.type, problem.operation, problem.details.fixedStridesA,
                    problem.details.fixedStridesB, logic.unsupported, logic.metric);
  };
  // Tensile searches each kind of table in its own way; we do not.
  return tied(one) == tied(other) && (one.unsupported.empty() || haveEqualTypeKeys(one, other)) &&
         (!one.fromTensile || !other.fromTensile || kindOfTable(one) == kindOfTable(other));
}

std::optional<std::string> whyNotMergeable(const Logic& one, const Logic& other) {
  if (!isSameTable(one, other)) {
    return one.problem.operation == other.problem.operation
               ? "they differ in a detail of the problem type, or in the kind of table"
               : fmt::format("they are for different problem types, {} and {}",
                             one.problem.operation, other.problem.operation);
  }
  if (!isSameDevice(one, other)) {
    return fmt::format("they are for different devices, {} and {}", describeDevice(one),
                       describeDevice(other));
  }
  if (one.fromTensile != other.fromTensile) {
    return "one has the speeds of Tensile's kernels, and the other those of gemmtune's";
  }
  if (one.dialect != other.dialect) {
    return fmt::format("they are in different dialects, {} and {}", nameOf(one.dialect),
                       nameOf(other.dialect));
  }
  if (hasRanges(one) && hasRanges(other) && one.kept.elements != other.kept.elements) {
    return "their rows are ranges of sizes, which are not merged";
  }
  return std::nullopt;
}

std::vector<std::optional<size_t>> matchRows(const Logic& base, const Logic& other) {
  std::multimap<Shape, size_t> unmatched;
  for (size_t i = 0; i < base.rows.size(); ++i) unmatched.emplace(base.rows[i].shape, i);
  std::vector<std::optional<size_t>> matches;
  for (const LogicRow& row : other.rows) {
    const auto first = unmatched.lower_bound(row.shape);
    const bool found = first != unmatched.end() && first->first == row.shape;
    matches.push_back(found ? std::optional(unmatched.extract(first).mapped()) : std::nullopt);
  }
  return matches;
}

bool isSameSpeed(const LogicRow& one, const LogicRow& other) {
  return one.gflops == other.gflops || (std::isnan(one.gflops) && std::isnan(other.gflops));
}

std::string identityOf(const LogicSolution& named) {
  std::string text = named.family + named.kept.sorted().text();
  for (const auto& [name, value] : named.parameters) {
    // A default value counts as absent, except for lists such as a tile's, whose presence has a
    // meaning.
    const Parameter* row = findParameter(name);
    if (row != nullptr && row->lengths.empty() && value == row->defaultValue) continue;
    text += fmt::format(" {}={}", name, toText(value));
  }
  return text;
}

MergeCounts mergeInto(Logic& base, const Logic& other, bool force) {
  if (const auto reason = whyNotMergeable(base, other)) {
    throw InputError("cannot merge the two: {}", *reason);
  }
  adoptKeptParts(base.kept, other.kept);
  const std::vector<size_t> positions = adoptSolutions(base, other);
  const auto matches = matchRows(base, other);
  MergeCounts counts;
  for (size_t i = 0; i < matches.size(); ++i) {
    LogicRow row = other.rows[i];
    row.solution = positions[row.solution];
    if (!matches[i]) {
      base.rows.push_back(std::move(row));
      ++counts.added;
      continue;
    }
    LogicRow& earlier = base.rows[*matches[i]];
    const bool isSame = row.solution == earlier.solution && isSameSpeed(row, earlier);
    const auto whyNot = whyNotComparable(base, earlier, base, row);
    if (!isSame && whyNot && counts.uncompared++ == 0) counts.whyUncompared = *whyNot;
    if (!isSame && !whyNot && !base.fromTensile && base.solutions[row.solution].method.empty()) {
      ++counts.unrecorded;
    }
    const bool wins = !isSame && (force || (!whyNot && row.gflops > earlier.gflops));
    if (wins) earlier = std::move(row);
    ++(wins ? counts.replaced : counts.kept);
  }
  if (counts.added > 0) base.kept.elements.erase(7);  // it had no table
  return counts;
}

}  // namespace gemmtune
