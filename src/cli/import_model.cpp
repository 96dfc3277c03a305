// A Transformers config as the sizes of its weights, on a ladder of token counts.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "cli/import.h"
#include "formats/logs/config_text.h"
#include "formats/model/model_config.h"
#include "report/table.h"

namespace gemmtune {
namespace {

void refuseUntunable(const model::Weight& weight, bool batchInvariant) {
  ProblemType type = weight.type;
  type.batchInvariant = batchInvariant;
  if (const auto reason = logs::whyUntunable(type)) {
    throw InputError("{}: {}", weight.names.front(), *reason);
  }
}

}  // namespace

std::filesystem::path modelFileOf(const std::filesystem::path& given) {
  std::error_code absent;
  if (given == "-") return "/dev/stdin";
  return is_directory(given, absent) ? given / "config.json" : given;
}

ImportedModel importModel(const ImportOptions& options) {
  if (options.logs.size() > 1) {
    throw InputError("--tokens takes one model's config, not {} files", options.logs.size());
  }
  const std::filesystem::path file = modelFileOf(options.logs.front());
  const ModelOptions& asked = options.model;
  ImportedModel imported{.tokens = model::tokenRangeIn(asked.tokens.value())};
  const std::string text = readFile(file, model::kMaxConfigBytes);
  const std::filesystem::path beside = file.parent_path() / model::kModelOptFile;
  std::optional<std::string> modelOpt;
  std::error_code absent;
  if (file.filename() == "config.json" && exists(beside, absent)) {
    modelOpt = readFile(beside, model::kMaxConfigBytes);
  }
  try {
    imported.model = model::readModel(text, model::weightTypeNamed(asked.dataType), modelOpt);
    imported.weights = weightsOf(
        imported.model,
        {asked.framework == "vllm" ? model::Framework::Vllm : model::Framework::Transformers,
         asked.ranks, asked.fuseGate});
    for (const model::Weight& weight : imported.weights) {
      refuseUntunable(weight, options.batchInvariant);
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
  const auto isQuantized = [](const model::Weight& weight) { return weight.type.a.bits() <= 8; };
  if (!imported.model.quantization.method.empty() &&
      std::ranges::none_of(imported.weights, isQuantized)) {
    imported.model.notices.emplace_back(
        "the quantization takes in none of the language model's weights; check its targets");
  }
  for (const model::Weight& weight : imported.weights) {
    for (const logs::LoggedGemm& gemm : gemmsOf(weight, imported.tokens, !asked.noBiasEpilogue)) {
      imported.tally.add(gemm, logs::LogFormat::Csv);
    }
  }
  return imported;
}

std::vector<logs::RankedSize> ImportedModel::sizes() const {
  std::vector<logs::RankedSize> all = tally.ranked({.top = SIZE_MAX});
  std::ranges::stable_sort(all, {}, [&](const logs::RankedSize& size) {
    const auto weight = std::ranges::find_if(weights, [&](const model::Weight& one) {
      return one.outputs == size.shape.m && one.inputs == size.shape.k &&
             std::max<int64_t>(one.experts, 1) == size.shape.batch;
    });
    return std::tuple(weight - weights.begin(), size.shape.n);
  });
  return all;
}

std::string ImportedModel::table() const {
  Table table({"<weight", "<type", "<bias", "experts", "M", "K", "calls", "rungs"});
  for (const model::Weight& weight : weights) {
    table.add({fmt::format("{}", fmt::join(weight.names, ", ")), describe(logs::Kind{weight.type}),
               weight.bias ? "yes" : "no",
               weight.experts == 0
                   ? "-"
                   : fmt::format("{} of {}", weight.expertsPerToken, weight.experts),
               fmt::to_string(weight.outputs), fmt::to_string(weight.inputs),
               fmt::to_string(weight.calls), fmt::to_string(rungsOf(weight, tokens).size())});
  }
  return fmt::format("{} in {}, for {} to {} tokens\n{}", model.type, nameOf(model.dataType),
                     tokens.least, tokens.most, table.text());
}

}  // namespace gemmtune
