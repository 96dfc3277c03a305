#include "cli/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/named_output.h"
#include "formats/logs/config_text.h"
#include "formats/logs/read_log.h"
#include "formats/logs/words.h"
#include "formats/model/model_config.h"
#include "report/table.h"
#include "tune/plan/spaces.h"

namespace gemmtune {
namespace {

logs::ImportedLogs readLogs(const ImportOptions& options) {
  logs::ImportedLogs importedLogs;
  importedLogs.amd.fnuz = options.fnuz;
  importedLogs.xf32 = options.xf32;
  if (options.beta) importedLogs.readsC = *options.beta != 0;
  for (const std::filesystem::path& log : options.logs) {
    if (log == "-") {
      logs::readLog(std::cin, "standard input", importedLogs);
      continue;
    }
    std::ifstream file(log, std::ios::binary);
    if (!file) throw InputError("cannot read {}: {}", log.string(), std::strerror(errno));
    logs::readLog(file, log.string(), importedLogs);
  }
  return importedLogs;
}

void listLostLines(const logs::ImportedLogs& importedLogs, Console& console) {
  constexpr size_t kMostShown = 100;
  const std::span lost = importedLogs.firstLostLines;
  for (const auto& [file, line, reason] : lost.first(std::min(lost.size(), kMostShown))) {
    console.notice(fmt::format("{}:{}: left out: {}", file, line, reason));
  }
  if (lost.size() > kMostShown) {
    console.notice(fmt::format("{} lines are left out in all; --json lists the first {}",
                               importedLogs.lostLines, lost.size()));
  }
}

// Returns what the sizes are ranked by.
std::string_view basisOf(const logs::Totals& totals) {
  if (totals.timedSizes == 0) return "estimated";
  return totals.timedSizes == totals.sizes ? "logged" : "logged or estimated";
}

std::string originOfImport(const ImportOptions& options, const logs::Totals& totals) {
  const std::filesystem::path& first = options.logs.front();
  return fmt::format(
      "{}{}{}. Each size ends with its share of the {} time.\n", kImportedMark,
      first == "-" ? "standard input" : logs::printable(first.filename().string(), 100),
      options.logs.size() > 1 ? fmt::format(" and {} more", options.logs.size() - 1) : "",
      basisOf(totals));
}

struct ImportReport {
  const logs::ImportedLogs& importedLogs;
  logs::Totals totals;
  std::vector<logs::RankedSize> sizes;
  double covered = 0;
  WrittenFragments fragments;
  const ImportedModel* model = nullptr;
};

void printImportJson(const ImportReport& report) {
  Json rows = Json::array();
  for (const auto& [kind, s, calls, share, readsC] : report.sizes) {
    rows.push_back({{"type", describe(kind)},
                    {"size", {s.m, s.n, s.batch, s.k, s.d.ld, s.c.ld, s.a.ld, s.b.ld}},
                    {"calls", calls},
                    {"share", share},
                    {"beta", readsC ? 1 : 0}});
  }
  Json lost = Json::array();
  for (const auto& [file, line, reason] : report.importedLogs.firstLostLines) {
    lost.push_back({{"file", file}, {"line", line}, {"reason", reason}});
  }
  std::map<std::string_view, double> formats;
  for (const auto& [format, calls] : report.importedLogs.callsByFormat)
    formats[nameOf(format)] = calls;
  Json whole{{"calls", report.totals.calls},
             {"formats", formats},
             {"sizes", report.totals.sizes},
             {"time", basisOf(report.totals)},
             {"covered", report.covered},
             {"rows", rows},
             {"unread_lines", report.importedLogs.lostLines},
             {"unread", lost},
             {"targets", report.fragments.targets},
             {"make_options", report.fragments.makeOptions}};
  if (report.model != nullptr) {
    whole["model_type"] = report.model->model.type;
    for (const model::Weight& weight : report.model->weights) {
      whole["weights"].push_back({{"names", weight.names},
                                  {"type", describe(logs::Kind{weight.type})},
                                  {"layout", logs::layoutName(weight.type)},
                                  {"bias", weight.bias},
                                  {"experts", weight.experts},
                                  {"experts_per_token", weight.expertsPerToken},
                                  {"m", weight.outputs},
                                  {"k", weight.inputs},
                                  {"calls", weight.calls},
                                  {"tokens", rungsOf(weight, report.model->tokens)}});
    }
  }
  printJson(whole);
}

void printLoggedSizes(const ImportReport& report) {
  constexpr size_t kMostRows = 30;
  Table table({"<type", "M", "N", "batch", "K", "calls", "time"});
  const std::span sizes = report.sizes;
  for (const auto& [kind, s, calls, share, readsC] :
       sizes.first(std::min(sizes.size(), kMostRows))) {
    table.add({describe(kind), fmt::to_string(s.m), fmt::to_string(s.n), fmt::to_string(s.batch),
               fmt::to_string(s.k), fmt::format("{:.0f}", calls),
               fmt::format("{:.1f}%", 100 * share)});
  }
  fmt::print("{}", table.text());
  if (sizes.size() > kMostRows) fmt::print("and {} more\n", sizes.size() - kMostRows);
  fmt::print("calls: {:.0f}, sizes: {}, kept: {} ({:.1f}% of the {} time), unread lines: {}\n",
             report.totals.calls, report.totals.sizes, sizes.size(), 100 * report.covered,
             basisOf(report.totals), report.importedLogs.lostLines);
}

void printImportTable(const ImportReport& report) {
  if (report.model != nullptr) {
    fmt::print("{}sizes: {}\n", report.model->table(), report.sizes.size());
  } else {
    printLoggedSizes(report);
  }
  const auto& [files, targets, makeOptions] = report.fragments;
  for (const std::filesystem::path& file : files) fmt::print("wrote {}\n", file.string());
  if (targets.empty()) return;
  fmt::print("make {}{}{}\n", fmt::join(targets, " "), makeOptions.empty() ? "" : " ",
             fmt::join(makeOptions, " "));
}

void writeImport(const ImportOptions& options, ImportReport& report) {
  for (logs::RankedSize& size : report.sizes)
    size.kind.type.batchInvariant |= options.batchInvariant;
  std::string origin = originOfImport(options, report.totals);
  if (report.model != nullptr) {
    const std::string table = report.model->table();
    for (const std::string_view line : logs::wordsOf(table, "\n")) {
      origin += fmt::format("{}# {}\n", std::string(options.workspace.empty() ? 0 : 10, ' '), line);
    }
  }
  if (!options.workspace.empty()) {
    report.fragments = writeFragments(options, report.sizes, origin);
  } else {
    const std::string config =
        origin + logs::configText(report.sizes, options.level.value_or(kDefaultLevel));
    if (!options.output.empty()) {
      writeNamedOutput(options.output, config);
    } else if (!options.json) {
      fmt::print("{}", config);
      return;
    }
  }
  if (options.json) {
    printImportJson(report);
  } else {
    printImportTable(report);
  }
}

int importModelCommand(const ImportOptions& options) {
  checkNamedOutput(options.output, FileKind::Config,
                   std::vector{modelFileOf(options.logs.front())});
  const ImportedModel imported = importModel(options);
  Console console;
  console.notices(imported.model.notices);
  const logs::ImportedLogs noLog;
  ImportReport report{noLog, imported.tally.totals(), imported.sizes(), 1, {}, &imported};
  writeImport(options, report);
  return 0;
}

void refuseModelAsLog(const std::filesystem::path& given) {
  const std::filesystem::path file = modelFileOf(given);
  std::error_code absent;
  if (file.extension() != ".json" || file_size(file, absent) > model::kMaxConfigBytes) return;
  if (logs::holds(readFile(file), "\"model_type\"")) {
    throw InputError("{} is a model's config: give its counts of tokens, such as --tokens 1:8192",
                     file.string());
  }
}

int importCommand(const ImportOptions& options) {
  if (options.model.tokens) return importModelCommand(options);
  std::ranges::for_each(options.logs, refuseModelAsLog);
  std::vector<std::filesystem::path> inputs = options.logs;
  std::ranges::replace(inputs, std::filesystem::path("-"), std::filesystem::path("/dev/stdin"));
  checkNamedOutput(options.output, FileKind::Config, inputs);
  const logs::ImportedLogs importedLogs = readLogs(options);
  Console console;
  listLostLines(importedLogs, console);
  console.notices(importedLogs.notices());
  const logs::Totals totals = importedLogs.tally.totals();
  if (totals.sizes == 0 && (importedLogs.lostLines > 0 || importedLogs.emptyCalls > 0)) {
    throw InputError("there is no GEMM to import: all are left out, for the reasons above");
  }
  if (totals.sizes == 0) {
    throw InputError(
        "there is no GEMM to import. gemmtune reads CSV whose header names m, n and k, bench "
        "commands and their results, TunableOp's files, and what a program logs under one of\n"
        "  ROCBLAS_LAYER=2        HIPBLASLT_LOG_MASK=32\n"
        "  CUBLAS_LOGINFO_DBG=1   CUBLASLT_LOG_LEVEL=2\n"
        "  MKL_VERBOSE=1          ONEDNN_VERBOSE=1");
  }
  ImportReport report{importedLogs, totals, importedLogs.ranked(options.selection)};
  for (const logs::RankedSize& size : report.sizes) report.covered += size.share;
  if (report.sizes.size() == logs::kMaxKeptSizes && totals.sizes > logs::kMaxKeptSizes) {
    console.notice(fmt::format("only the limit of {} sizes is kept, with {:.3g}% of the time",
                               logs::kMaxKeptSizes, 100 * report.covered));
  }

  writeImport(options, report);
  return 0;
}

// Takes 99% or 0.99. A bare 99 can only be a percentage.
double shareOfTime(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double number = logs::realIn(text.substr(0, text.size() - (percent ? 1 : 0))).value_or(0);
  const double share = percent || number > 1 ? number / 100 : number;
  if (!(share > 0 && share <= 1)) {
    throw CLI::ValidationError("--cover takes a share above 0 and up to 100%, such as 99%");
  }
  return share;
}

std::string faultOfProblemName(const std::string& name) {
  const auto isLetter = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto fits = [&](char letter) {
    return isLetter(letter) || logs::holds("_.+-", {&letter, 1});
  };
  if (!name.empty() && isLetter(name.front()) && std::ranges::all_of(name, fits)) return "";
  return "a target's name starts with a letter or digit, and may also hold _.+-";
}

void addModelOptions(CLI::App& command, ModelOptions& options) {
  CLI::Option* tokens =
      command
          .add_option("--tokens", options.tokens,
                      "Read a Transformers config, for these counts of tokens, such as 1:8192")
          ->type_name("LEAST:MOST");
  for (const char* forLogs : {"--top", "--cover", "--fnuz", "--xf32", "--beta"}) {
    tokens->excludes(command.get_option(forLogs));
  }
  command.add_option("--tensor-parallel", options.ranks, "Divide the model among so many devices")
      ->check(CLI::Range(1, 1024))
      ->needs(tokens);
  command.add_option("--framework", options.framework, "Whose calls; by default transformers")
      ->check(CLI::IsMember({"transformers", "vllm"}))
      ->needs(tokens);
  command.add_option("--dtype", options.dataType, "Instead of the model's own")
      ->check([](const std::string& name) -> std::string {
        return model::weightTypeNamed(name) ? "" : "give bfloat16, float16, float32 or float64";
      })
      ->needs(tokens);
  command
      .add_flag("--no-bias-epilogue", options.noBiasEpilogue,
                "Biases are added through beta, as PyTorch does with a CPU's BLAS")
      ->needs(tokens);
  command
      .add_flag("--fuse-gate", options.fuseGate,
                "Gates are epilogues, for programs that call gemmtune's API")
      ->needs(tokens)
      ->excludes("--no-bias-epilogue");
}

}  // namespace

void addImportCommand(CLI::App& app, Action& action) {
  const auto added =
      addCommand(app, action, "import", "Turn a GEMM log or a model's config.json into a config",
                 importCommand);
  CLI::App* command = added.first;
  ImportOptions* options = added.second;
  command
      ->add_option("logs", options->logs,
                   "Vendor logs, CSV files, or a config.json; - is standard input")
      ->required();
  CLI::Option* output =
      command->add_option("-o,--output", options->output, "Instead of standard output");
  CLI::Option* fragments = command
                               ->add_option("--fragments", options->workspace,
                                            "Write make's fragments into this workspace")
                               ->type_name("DIR")
                               ->excludes(output);
  command
      ->add_option("--name", options->name,
                   "The problem's name in the targets; by default the log's")
      ->check(faultOfProblemName)
      ->needs(fragments);
  command->add_option("--top", options->selection.top, "Keep only the sizes that take most time")
      ->check(CLI::Range(size_t{1}, logs::kMaxKeptSizes));
  command
      ->add_option_function<std::string>(
          "--cover",
          [options](const std::string& text) { options->selection.cover = shareOfTime(text); },
          "Keep only enough sizes for this share of the time, such as 99%")
      ->type_name("SHARE");
  command->add_option("--level", options->level, "Of the shipped spaces to search; by default 5")
      ->check(CLI::IsMember({"quick", "3", "5", "7"}));
  command->add_flag("--fnuz", options->fnuz, "AMD's f8_r and bf8_r are the FNUZ kinds, not OCP");
  command->add_flag("--xf32", options->xf32, "rocBLAS was in its xf32 math mode");
  command->add_flag("--batch-invariant", options->batchInvariant,
                    "Give a column of D the same bits whatever N is");
  command->add_option("--beta", options->beta, "For calls whose log shows no beta; by default 0")
      ->check(CLI::IsMember({0, 1}));
  addModelOptions(*command, options->model);
  command->add_flag("--json", options->json, "Report in JSON");
}

}  // namespace gemmtune
