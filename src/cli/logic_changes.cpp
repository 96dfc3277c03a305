// `gemmtune logic merge` and `diff`.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "cli/logic.h"
#include "formats/logic/diff.h"
#include "formats/logic/merge.h"
#include "report/table.h"
#include "tune/kept/kept_kernels.h"
#include "tune/kept/timing_method.h"
#include "tune/output/output_folder.h"

namespace gemmtune {
namespace {

struct LogicMergeOptions {
  std::vector<std::filesystem::path> paths;  // the inputs, and then the output
  bool force = false;
  bool prune = false;
  bool json = false;
};

struct LogicDiffOptions {
  std::filesystem::path before, after;
  double thresholdPercent = 0;
  bool json = false;
};

const Logic& eitherOf(const LogicPair& pair) {
  return pair.before != nullptr ? *pair.before : *pair.after;
}

Json diffJson(const LogicPair& pair, const LogicDiff& diff) {
  const auto device = [](const Logic* logic) {
    return logic != nullptr ? Json(describeDevice(*logic)) : Json();
  };
  Json rows = Json::array();
  for (const RowChange& change : diff.changes) {
    Json& row = rows.emplace_back(Json{{"change", change.what}});
    if (change.before != nullptr) row["old"] = rowJson(*pair.before, *change.before);
    if (change.after != nullptr) row["new"] = rowJson(*pair.after, *change.after);
    if (change.speedup) row["speedup"] = *change.speedup;
  }
  return {{"operation", eitherOf(pair).problem.operation},
          {"old_device", device(pair.before)},
          {"new_device", device(pair.after)},
          {"speedup", diff.speedup ? Json(*diff.speedup) : Json()},
          {"unchanged", diff.unchanged},
          {"solutions_added", diff.solutionsAdded},
          {"solutions_removed", diff.solutionsRemoved},
          {"rows", rows}};
}

void printChanges(const LogicPair& pair, const LogicDiff& diff) {
  Table table({"M", "N", "batch", "K", "<ldd ldc lda ldb", "<change", "old GFLOP/s", "new GFLOP/s",
               "speedup", "old solution", "new solution"});
  const auto speed = [](const Logic* logic, const LogicRow* row) {
    return row != nullptr ? speedCell(*logic, *row) : "-";
  };
  const auto solution = [](const LogicRow* row) {
    return row != nullptr ? std::to_string(row->solution) : "-";
  };
  for (const auto& [what, before, after, speedup] : diff.changes) {
    std::vector<std::string> cells =
        sizeCells((before != nullptr ? before : after)->shape, eitherOf(pair).problem.type);
    cells.insert(
        cells.end(),
        {std::string(what), speed(pair.before, before), speed(pair.after, after),
         speedup ? fmt::format("{:.3f}", *speedup) : "-", solution(before), solution(after)});
    table.add(std::move(cells));
  }
  fmt::print("{}\n", table.text());
}

void printDiff(const LogicPair& pair, const LogicDiff& diff) {
  const Logic& logic = eitherOf(pair);
  fmt::print("{} on {}", logic.problem.operation, describeDevice(logic));
  if (pair.before == nullptr || pair.after == nullptr) {
    fmt::print(": only in the {} logic, with {} row(s)\n", pair.after == nullptr ? "old" : "new",
               logic.rows.size());
    return;
  }
  if (!isSameDevice(logic, *pair.after)) {
    fmt::print(", against another device, {}", describeDevice(*pair.after));
  }
  fmt::print(": {} row(s) differ and {} do not; {} solution(s) added, {} removed{}\n",
             diff.changes.size(), diff.unchanged, diff.solutionsAdded, diff.solutionsRemoved,
             diff.speedup ? fmt::format("; mean speedup {:.3f}", *diff.speedup) : "");
  if (!diff.changes.empty()) printChanges(pair, diff);
}

// The kernels are carried along, so that a library of the merged logic still holds the binaries
// that were measured.
void carryKeptKernels(const std::vector<std::filesystem::path>& inputs, const MergeReport& report) {
  std::set<std::filesystem::path> folders;
  for (const std::filesystem::path& input : inputs) {
    for (const std::filesystem::path& file : logicFilesIn(input)) {
      if (exists(outFolderOf(file) / kKeptKernelsFolder)) folders.insert(outFolderOf(file));
    }
  }
  if (folders.empty()) return;
  for (const MergedFile& file : report.files) {
    const Logic logic = readLogic(file.path);
    for (const auto& folder : folders) copyKeptKernels(logic, folder, outFolderOf(file.path));
  }
}

int logicMergeCommand(const LogicMergeOptions& options) {
  const auto& paths = options.paths;
  if (paths.size() < 3 || paths.back().empty()) throw InputError("merge takes BASE NEW... OUT");
  const std::vector<std::filesystem::path> inputs(paths.begin(), paths.end() - 1);
  const MergeReport report =
      mergeLogic(inputs, paths.back(),
                 {.force = options.force, .prune = options.prune, .read = readLogicWithMethods});
  carryKeptKernels(inputs, report);
  Console().notices(report.notices);
  if (const auto library = paths.back() / kLibraryFile; is_regular_file(library)) {
    Console().notice(
        fmt::format("{0} has the earlier logic; `gemmtune library {1} -o {0}` packs the merged one",
                    library.string(), paths.back().string()));
  }
  Json files = Json::array();
  Table table({"rows", "added", "replaced", "kept", "solutions", "<file"});
  for (const auto& [path, rows, solutions, counts] : report.files) {
    files.push_back({{"file", path.string()},
                     {"rows", rows},
                     {"solutions", solutions},
                     {"added", counts.added},
                     {"replaced", counts.replaced},
                     {"kept", counts.kept},
                     {"uncompared", counts.uncompared}});
    table.add({std::to_string(rows), std::to_string(counts.added), std::to_string(counts.replaced),
               std::to_string(counts.kept), std::to_string(solutions), path.string()});
  }
  if (options.json) {
    printJson({{"files", files}, {"notices", report.notices}});
  } else {
    fmt::print("{}", table.text());
  }
  return 0;
}

int logicDiffCommand(const LogicDiffOptions& options) {
  if (!std::isfinite(options.thresholdPercent) || options.thresholdPercent < 0) {
    throw InputError("--threshold must be 0 or more percent, not {}", options.thresholdPercent);
  }
  const std::vector<Logic> before = readAllLogic(options.before);
  const std::vector<Logic> after = readAllLogic(options.after);
  Json problems = Json::array();
  for (const LogicPair& pair : pairUp(before, after)) {
    const LogicDiff diff = diffOf(pair, options.thresholdPercent / 100);
    if (options.json) {
      problems.push_back(diffJson(pair, diff));
    } else {
      printDiff(pair, diff);
    }
  }
  if (options.json) printJson({{"problems", problems}});
  return 0;
}

}  // namespace

void addLogicMergeAndDiff(CLI::App& logic, Action& action) {
  const auto [merge, merging] =
      addCommand(logic, action, "merge", "Keep the faster entry of each size", logicMergeCommand);
  merge->add_option("paths", merging->paths, "BASE NEW... OUT; OUT is a folder, or a file *.yaml")
      ->required();
  merge->add_flag("--force", merging->force,
                  "Take the new entry even where it is slower, and overwrite OUT");
  merge->add_flag("--prune", merging->prune, "Drop the solutions that no row names");
  merge->add_flag("--json", merging->json, "Report in JSON");

  const auto [diff, diffing] =
      addCommand(logic, action, "diff", "List the rows that differ", logicDiffCommand);
  diff->add_option("OLD", diffing->before, kLogicHelp)->required();
  diff->add_option("NEW", diffing->after, "The same")->required();
  diff->add_option("--threshold", diffing->thresholdPercent,
                   "Percent by which a solution's speed may move and count as unchanged");
  diff->add_flag("--json", diffing->json, "Report in JSON");
}

}  // namespace gemmtune
