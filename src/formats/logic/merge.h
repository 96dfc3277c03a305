// Merging logic. It is matched by problem type and device, never by a file's name alone.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/logic/logic.h"

namespace gemmtune {

struct MergeRules {
  bool force = false;  // the later entry wins, even if it is slower
  bool prune = false;  // solutions that no row names are dropped
  std::function<Logic(const std::filesystem::path&)> read = readLogic;
};

// What became of the rows that were merged in.
struct MergeCounts {
  size_t added = 0;
  size_t replaced = 0;
  size_t kept = 0;            // the earlier entry stayed
  size_t uncompared = 0;      // among the last two
  size_t unrecorded = 0;      // were compared, though neither of gemmtune's rows records a method
  std::string whyUncompared;  // of the first such row
};

struct MergedFile {
  std::filesystem::path path;
  size_t rows = 0;
  size_t solutions = 0;
  MergeCounts counts;
};

struct MergeReport {
  std::vector<MergedFile> files;
  std::vector<std::string> notices;
};

// Returns whether the two are tables for the same calls, on whatever device.
bool isSameTable(const Logic& one, const Logic& other);
// Returns why the two cannot be one file, such as "they are for different devices, ...".
std::optional<std::string> whyNotMergeable(const Logic& one, const Logic& other);

// Finds, for each row of `other`, the row of `base` with its sizes and strides. Repeats pair off in
// order.
std::vector<std::optional<size_t>> matchRows(const Logic& base, const Logic& other);
bool isSameSpeed(const LogicRow& one, const LogicRow& other);
// The text is equal for solutions that differ only in their names and measurements.
std::string identityOf(const LogicSolution& named);

// Drops the solutions that no row names.
void pruneSolutions(Logic& logic);

// A tie keeps the base's row, as do speeds that cannot be compared. Throws InputError if the two
// are not mergeable.
MergeCounts mergeInto(Logic& base, const Logic& other, bool force = false);

// Merges the files and folders in order, into the folder `output`, which may be one of them. What
// matches nothing before it becomes a file of its own. An `output` named *.yaml is a file instead,
// and everything must then merge into one. Nothing is written unless every input could be read,
// nor, unless forced, if a file of the output would lose an entry that was not beaten. Merges into
// one place take turns.
MergeReport mergeLogic(const std::vector<std::filesystem::path>& inputs,
                       const std::filesystem::path& output, const MergeRules& rules = {});

}  // namespace gemmtune
