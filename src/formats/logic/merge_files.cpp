#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "formats/logic/merge.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

struct Merged {
  fs::path source;
  fs::path name;  // below the output folder
  Logic logic;
  MergeCounts counts;
};

// Range logic and tile selection name solutions by their positions.
bool namesSolutionsElsewhere(const Logic& logic) {
  return std::ranges::any_of(logic.kept.elements, [](const auto& element) {
    return (element.first == 8 || element.first == 9) && element.second != "null";
  });
}

// Returns whether `old` has anything that is not in `merged`, or is there but slower.
bool wouldLoseRows(const Logic& old, Logic merged) {
  if (whyNotMergeable(merged, old)) return true;
  const MergeCounts counts = mergeInto(merged, old);
  return counts.added + counts.replaced + counts.uncompared > 0;
}

struct OtherMethod {
  Logic logic;
  std::string reason;
};

// Takes out of `next` the rows whose sizes `base` has timed by another method, where both say how.
std::optional<OtherMethod> takeOtherMethod(const Logic& base, Logic& next) {
  const auto matches = matchRows(base, next);
  std::vector<LogicRow> staying;
  std::vector<LogicRow> taken;
  std::string reason;
  for (size_t i = 0; i < matches.size(); ++i) {
    const LogicRow& row = next.rows[i];
    const LogicRow* earlier = matches[i] ? &base.rows[*matches[i]] : nullptr;
    const std::string& method = next.solutions[row.solution].method;
    const std::string& other =
        earlier != nullptr ? base.solutions[earlier->solution].method : method;
    const bool differs = !method.empty() && !other.empty() && method != other;
    if (differs && taken.empty()) reason = whyNotComparable(base, *earlier, next, row).value_or("");
    (differs ? taken : staying).push_back(row);
  }
  if (taken.empty()) return std::nullopt;
  OtherMethod apart{next, fmt::format("at {} size(s), {}", taken.size(), reason)};
  apart.logic.rows = std::move(taken);
  pruneSolutions(apart.logic);
  next.rows = std::move(staying);
  pruneSolutions(next);
  if (next.rows.empty()) next.solutions.clear();
  return apart;
}

// Logic that is written past the limits could never be read again.
std::string readableText(const Logic& logic, const fs::path& path) {
  constexpr size_t kWellWithinLimits = 8 << 20;
  std::string text = logicText(logic);
  if (text.size() > kWellWithinLimits) readLogicText("the merged " + path.string(), text);
  return text;
}

// Returns every folder in which a merge into `output` may replace a file, in one order for all
// merges.
std::set<fs::path> foldersOfOutput(const fs::path& output, bool intoOne) {
  std::set<fs::path> folders;
  std::vector<fs::path> files{output};
  if (!intoOne) {
    folders.insert(weakly_canonical(absolute(targetOfLinks(logicFolderOf(output)))));
    try {
      files = logicFilesIn(output);
    } catch (const InputError&) {
      files.clear();  // it has none yet
    }
  }
  for (const fs::path& file : files) {
    if (exists(file) && !is_regular_file(file)) continue;
    folders.insert(weakly_canonical(absolute(targetOfLinks(file))).parent_path());
  }
  return folders;
}

class FileMerger {
 public:
  FileMerger(MergeRules rules, fs::path output, bool intoOne)
      : rules_(std::move(rules)), output_(std::move(output)), intoOne_(intoOne) {}

  void add(const fs::path& input) {
    // Files of one input were kept apart on purpose, so they merge only into one output file, or
    // with earlier inputs.
    const size_t earlier = merged_.size();
    for (const fs::path& file : logicFilesIn(input)) {
      read_.insert(weakly_canonical(file));
      Merged next{file,
                  file == input ? file.filename() : file.lexically_relative(logicFolderOf(input)),
                  rules_.read(file)};
      place(std::move(next), intoOne_ ? merged_.size() : earlier);
    }
  }

  MergeReport write() {
    std::vector<std::string> texts;
    for (Merged& file : merged_) {
      const fs::path path = pathOf(file);
      checkOutput(path, {});
      refuseToLose(path, file);
      if (rules_.prune) pruneSolutions(file.logic);
      texts.push_back(readableText(file.logic, path));
      report_.files.push_back(
          {path, file.logic.rows.size(), file.logic.solutions.size(), file.counts});
    }
    // The files are written in reverse, so that one that moves to a new name is safe before another
    // takes its place.
    for (size_t i = texts.size(); i-- > 0;) replaceFile(report_.files[i].path, texts[i]);
    return std::move(report_);
  }

 private:
  using Reasons = std::map<const Merged*, std::string>;

  fs::path pathOf(const Merged& file) const {
    return intoOne_ ? output_ : logicFolderOf(output_) / file.name;
  }

  bool isInOutput(const Merged& file) const {
    std::error_code absent;
    return equivalent(file.source, pathOf(file), absent);
  }

  // If the user forgot OUT, the last input would be taken for it and overwritten.
  void refuseToLose(const fs::path& path, const Merged& merged) const {
    if (!is_regular_file(path) || fs::is_empty(path) || read_.contains(weakly_canonical(path)))
      return;
    Logic old;
    try {
      old = rules_.read(path);
    } catch (const InputError&) {
      throw InputError(
          "{} is not logic, and would be replaced; choose another name, or remove it first",
          path.string());
    }
    if (rules_.force || !wouldLoseRows(old, merged.logic)) return;
    throw InputError(
        "{} would be replaced, and what it holds lost. Name it as an input too, or give --force",
        path.string());
  }

  // Rows of another method go on to the next file that matches, and at last into one of their own.
  void place(Merged next, size_t among) {
    Reasons passed;
    while (Merged* match = matchOf(next, among, passed)) {
      auto apart = rules_.force ? std::nullopt : takeOtherMethod(match->logic, next.logic);
      mergeFile(*match, next);
      if (!apart) return;
      passed[match] = std::move(apart->reason);
      next.logic = std::move(apart->logic);
    }
    keepApart(std::move(next), among, passed);
  }

  Merged* matchOf(const Merged& next, size_t among, const Reasons& passed) {
    Merged* match = nullptr;
    for (Merged& file : std::span(merged_).first(among)) {
      if (passed.contains(&file) || whyNotMergeable(file.logic, next.logic)) continue;
      if (match == nullptr || file.name == next.name) match = &file;
    }
    return match;
  }

  void mergeFile(Merged& base, const Merged& next) {
    const MergeCounts counts = mergeInto(base.logic, next.logic, rules_.force);
    base.counts.added += counts.added;
    base.counts.replaced += counts.replaced;
    base.counts.kept += counts.kept;
    base.counts.uncompared += counts.uncompared;
    if (counts.uncompared > 0) {
      const std::string cause = fmt::format(
          "{}: the speeds at {} size(s) cannot be compared with those of {}, since {}",
          next.source.string(), counts.uncompared, base.source.string(), counts.whyUncompared);
      if (!rules_.force && isInOutput(next)) {
        throw InputError("{}. Its entries would be lost; name it first to keep them", cause);
      }
      report_.notices.push_back(
          cause + (rules_.force
                       ? "; the new entries were taken"
                       : "; the earlier entries stay, and --force would take the new ones"));
    }
    if (counts.unrecorded > 0 && !rules_.force) {
      report_.notices.push_back(
          fmt::format("neither {} nor {} records how it was timed; at {} size(s) they were taken "
                      "to be timed alike",
                      base.source.string(), next.source.string(), counts.unrecorded));
    }
    // Under the earlier name, the output would keep its old file beside the merged one.
    if (!intoOne_ && isInOutput(next) && !isInOutput(base) &&
        std::ranges::count(merged_, next.name, &Merged::name) == 0) {
      base.name = next.name;
      base.source = next.source;
    }
    if (namesSolutionsElsewhere(next.logic) &&
        next.logic.kept.elements != base.logic.kept.elements) {
      report_.notices.push_back(
          fmt::format("{}: its range logic and tile selection are not merged; those of {} stay",
                      next.source.string(), base.source.string()));
    }
  }

  void keepApart(Merged next, size_t earlier, const Reasons& passed) {
    const auto reasonAgainst = [&](const Merged& file) {
      return passed.contains(&file) ? passed.at(&file) : *whyNotMergeable(file.logic, next.logic);
    };
    if (intoOne_ && !merged_.empty()) {
      throw InputError("{} and {} cannot be one file: {}. Merged into a folder, both are kept",
                       merged_.front().source.string(), next.source.string(),
                       reasonAgainst(merged_.front()));
    }
    const fs::path name = next.name;
    for (int serial = 2; std::ranges::count(merged_, next.name, &Merged::name) > 0; ++serial) {
      next.name.replace_filename(fmt::format("{}_v{}.yaml", name.stem().string(), serial));
    }
    if (next.name.extension() != ".yaml" && next.name.extension() != ".yml") next.name += ".yaml";
    for (const Merged& file : std::span(merged_).first(earlier)) {
      if (file.logic.problem.operation != next.logic.problem.operation) continue;
      report_.notices.push_back(fmt::format("{} stays apart from {}, as {}: {}",
                                            next.source.string(), file.source.string(),
                                            next.name.string(), reasonAgainst(file)));
      break;
    }
    merged_.push_back(std::move(next));
  }

  MergeRules rules_;
  fs::path output_;
  bool intoOne_;
  std::set<fs::path> read_;
  std::vector<Merged> merged_;
  MergeReport report_;
};

}  // namespace

void pruneSolutions(Logic& logic) {
  if (logic.rows.empty() || namesSolutionsElsewhere(logic)) return;
  std::map<size_t, size_t> positions;
  for (const LogicRow& row : logic.rows) positions[row.solution] = 0;
  std::vector<LogicSolution> named;
  for (auto& [before, after] : positions) {
    after = named.size();
    named.push_back(std::move(logic.solutions[before]));
  }
  for (LogicRow& row : logic.rows) row.solution = positions[row.solution];
  logic.solutions = std::move(named);
}

MergeReport mergeLogic(const std::vector<fs::path>& inputs, const fs::path& output,
                       const MergeRules& rules) {
  const bool intoOne = output.extension() == ".yaml" || output.extension() == ".yml";
  if (exists(output) && is_directory(output) == intoOne) {
    throw InputError("{} is a {}; the output must be a folder, or a file named *.yaml",
                     output.string(), intoOne ? "folder" : "file");
  }
  const std::set<fs::path> folders = foldersOfOutput(output, intoOne);
  // A bad input must not leave a new folder behind.
  if (!std::ranges::all_of(folders, [](const fs::path& folder) { return exists(folder); })) {
    FileMerger trial(rules, output, intoOne);
    for (const fs::path& input : inputs) trial.add(input);
  }
  std::list<FileLock> locks;
  for (const fs::path& folder : folders) {
    std::error_code error;
    create_directories(folder, error);
    if (error) throw InputError("cannot make the folder {}: {}", folder.string(), error.message());
    locks.emplace_back(folder);
  }
  FileMerger merger(rules, output, intoOne);
  for (const fs::path& input : inputs) merger.add(input);
  return merger.write();
}

}  // namespace gemmtune
