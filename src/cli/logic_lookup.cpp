#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/logic.h"
#include "formats/logic/tensile_keys.h"
#include "gemm/features.h"
#include "select/launch_plan.h"
#include "tune/plan/built_logic.h"

namespace gemmtune {
namespace {

struct LogicLookupOptions {
  std::filesystem::path logic;
  int64_t m = 0, n = 0, batch = 1, k = 0;
  std::vector<int64_t> leadingDimensions;  // of D, C, A and B, or none
  int64_t workspaceBytes = INT64_MAX;
  std::optional<std::string> architecture;
  std::optional<int> units;
  bool json = false;
};

// This is assumed for logic that gives no count of compute units, as most of Tensile's does not.
constexpr int kAssumedUnits = 64;

Logic readOnlyLogic(const std::filesystem::path& path) {
  const auto files = logicFilesIn(path);
  if (files.size() > 1) {
    throw InputError("{} holds {} logic files; name one of them, such as {}", path.string(),
                     files.size(), files.front().string());
  }
  return readLogic(files.front());
}

DeviceInfo deviceToChooseFor(const Logic& logic, const LogicLookupOptions& options) {
  DeviceInfo device{.name = logic.deviceName,
                    .units = options.units.value_or(logic.units > 0 ? logic.units : kAssumedUnits)};
  if (options.architecture) {
    device.target = targetOfFlag(*options.architecture);
    return device;
  }
  try {
    device.target = targetOf(logic);
  } catch (const InputError&) {
    throw InputError("this logic is for '{}', which is no architecture; give one with --arch",
                     logic.architecture);
  }
  return device;
}

Shape askedShape(const ProblemType& type, const LogicLookupOptions& options) {
  if (type.grouping == Grouping::None && options.batch != 1) {
    throw InputError("this logic's problem type has no batches, so BATCH must be 1");
  }
  Shape shape = denseShape(type, options.m, options.n, options.batch, options.k);
  for (size_t i = 0; i < options.leadingDimensions.size(); ++i) {
    const auto& [operand, strides] = kKeyOrder.at(i);
    const MatrixLayout layout = layoutOf(operand, type, shape);
    const int64_t ld = options.leadingDimensions[i];
    if (ld < layout.rows) {
      throw InputError("ld{} must be at least {} for this size, not {}", "dcab"[i], layout.rows,
                       ld);
    }
    shape.*strides = {1, ld, layout.isDivided ? 0 : ld * layout.columns};
  }
  if (const auto clash = whyShapeClashes(type, shape)) throw InputError("{}", *clash);
  return shape;
}

class Lookup {
 public:
  explicit Lookup(const LogicLookupOptions& options)
      : logic_(readOnlyLogic(options.logic)),
        device_(deviceToChooseFor(logic_, options)),
        call_{askedShape(logic_.problem.type, options)},
        built_(buildLogic(logic_, device_.target)),
        workspaceLimit_(options.workspaceBytes),
        ranking_(Chooser(logic_.problem.type, built_.solutions, built_.entries, device_)
                     .rank(call_, workspaceLimit_)) {
    Console console;
    console.notices(built_.notices);
    if (ranking_.empty()) {
      throw Error(
          "no solution serves {}{}", describe(call_.shape),
          logic_.problem.type.batchInvariant ? " with the bits of this batch-invariant type" : "");
    }
    if (logic_.units == 0 && !options.units && !ranking_.front().entry) {
      console.notice(fmt::format("the prediction assumes {} units; --units gives the device's own",
                                 kAssumedUnits));
    }
  }

  void print() const {
    fmt::print("{} at {} on {}\n", logic_.problem.operation, describe(call_.shape),
               describeDevice(logic_));
    fmt::print("solution   {}\nwhy        {}\nrunner-up  {}\n", choiceText(ranking_.front()), why(),
               ranking_.size() > 1 ? choiceText(ranking_[1]) : "none serves this call");
  }

  Json json() const {
    const Shape& shape = call_.shape;
    return {{"operation", logic_.problem.operation},
            {"batch_invariant", logic_.problem.type.batchInvariant},
            {"size", {shape.m, shape.n, shape.batch, shape.k}},
            {"choice", choiceJson(ranking_.front())},
            {"why", why()},
            {"runner_up", ranking_.size() > 1 ? choiceJson(ranking_[1]) : Json()}};
  }

 private:
  const LogicRow& rowOf(size_t entry) const { return logic_.rows[built_.rows[entry]]; }

  // Returns whether the time is that of this very call, with these kernels.
  bool isMeasured(const Choice& choice) const {
    return choice.entry && built_.entries[*choice.entry].microseconds > 0 &&
           rowOf(*choice.entry).shape == call_.shape;
  }

  std::string choiceText(const Choice& choice) const {
    const std::optional<size_t> solution = built_.positions[choice.solution];
    std::string text = fmt::format("{}: {}", solution ? std::to_string(*solution) : "built in",
                                   escapeControls(built_.solutions[choice.solution].name));
    if (choice.microseconds > 0) {
      text += fmt::format(", {:.1f} us {}", choice.microseconds,
                          isMeasured(choice) ? "measured" : "predicted");
    }
    if (choice.workspaceBytes > 0) {
      text += fmt::format(", {} bytes of workspace", choice.workspaceBytes);
    }
    return text;
  }

  Json choiceJson(const Choice& choice) const {
    const std::optional<size_t> solution = built_.positions[choice.solution];
    Json json{{"solution", solution ? Json(*solution) : Json()},
              {"name", built_.solutions[choice.solution].name},
              {"row", choice.entry ? rowJson(logic_, rowOf(*choice.entry)) : Json()},
              {"workspace", choice.workspaceBytes}};
    if (choice.microseconds > 0) {
      json[isMeasured(choice) ? "us" : "predicted_us"] = choice.microseconds;
    }
    return json;
  }

  std::string whyPassedOver(const LogicRow& row) const {
    const auto built =
        candidateOf(logic_.solutions[row.solution], logic_.problem.type, device_.target);
    if (const auto* rejection = std::get_if<Rejection>(&built)) {
      return "cannot be built: " + rejection->reason;
    }
    const Recipe& recipe = std::get<Solution>(built).recipe;
    if (const auto broken = whyNotServed(recipe, call_.shape, device_)) {
      return fmt::format("does not serve this call: {}", *broken);
    }
    if (recipe.summation != built_.solutions[ranking_.front().solution].recipe.summation) {
      return "would give other bits than the rest of this batch-invariant logic";
    }
    const int64_t bytes = workspaceBytes(recipe, call_, device_.units);
    return bytes > workspaceLimit_ ? fmt::format("needs {} bytes of workspace", bytes)
                                   : "was tuned with other strides";
  }

  std::string why() const {
    if (const std::optional<size_t> entry = ranking_.front().entry) {
      const LogicRow& row = rowOf(*entry);
      std::string text = fmt::format("row {} was tuned at this size", built_.rows[*entry]);
      if (row.shape != call_.shape) text += ", with other strides";
      if (!speedIsGflops(logic_, row)) return text;
      return fmt::format("{}; {} ran at {} GFLOP/s", text,
                         logic_.fromTensile ? "Tensile's kernel" : "it", speedCell(logic_, row));
    }
    if (ranking_.front().betweenRungs) {
      return "this size is on a ladder; of the nearby rungs' winners, this is the fastest here";
    }
    const auto sizeOf = [](const Shape& s) { return std::array{s.m, s.n, s.batch, s.k}; };
    const auto row = std::ranges::find(logic_.rows, sizeOf(call_.shape),
                                       [&](const LogicRow& one) { return sizeOf(one.shape); });
    return fmt::format(
        "{}; this has the least predicted time of the {} that serve it",
        row == logic_.rows.end()
            ? "no row has this size"
            : fmt::format("row {} has this size, but its solution {} {}", row - logic_.rows.begin(),
                          row->solution, whyPassedOver(*row)),
        ranking_.size());
  }

  Logic logic_;
  DeviceInfo device_;
  Call call_;
  BuiltLogic built_;
  int64_t workspaceLimit_;
  std::vector<Choice> ranking_;
};

int logicLookupCommand(const LogicLookupOptions& options) {
  const Lookup lookup(options);
  if (options.json) {
    printJson(lookup.json());
  } else {
    lookup.print();
  }
  return 0;
}

}  // namespace

void addLogicLookup(CLI::App& logic, Action& action) {
  const auto [lookup, looking] = addCommand(
      logic, action, "lookup", "Show which solution serves a size, and why", logicLookupCommand);
  const CLI::Range extent(int64_t{1}, int64_t{INT32_MAX});
  lookup->add_option("LOGIC", looking->logic, kLogicHelp)->required();
  lookup->add_option("M", looking->m)->required()->check(extent);
  lookup->add_option("N", looking->n)->required()->check(extent);
  lookup->add_option("BATCH", looking->batch)->required()->check(extent);
  lookup->add_option("K", looking->k)->required()->check(extent);
  lookup->add_option("--ld", looking->leadingDimensions, "LDD LDC LDA LDB; by default the least")
      ->expected(4)
      ->allow_extra_args(false)
      ->check(extent);
  lookup->add_option("--workspace", looking->workspaceBytes, "The most bytes that a call may use")
      ->check(CLI::Range(int64_t{0}, INT64_MAX));
  lookup->add_option("--arch", looking->architecture, "Instead of the logic's architecture");
  lookup->add_option("--units", looking->units, "Instead of its compute units or threads")
      ->check(CLI::Range(1, 1 << 16));
  lookup->add_flag("--json", looking->json, "Report in JSON");
}

}  // namespace gemmtune
