// Imported sizes as files in a workspace's types/ and problems/, which make turns into targets.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/files.h"
#include "cli/import.h"
#include "cli/named_output.h"
#include "formats/config/read_config.h"
#include "formats/config/tensile_type.h"
#include "formats/logs/config_text.h"
#include "formats/logs/words.h"
#include "gemm/features.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

using NewFiles = std::map<fs::path, std::string>;

// The name has no underscores, since make gives a problem named bert_large only the space for large
// sizes.
std::string problemNameOf(const ImportOptions& options) {
  std::string name = options.logs.front().stem();
  if (const ModelOptions& model = options.model; model.tokens) {
    // Every model's file is config.json, so its folder tells them apart.
    const fs::path file = absolute(modelFileOf(options.logs.front())).lexically_normal();
    name = file.stem() == "config" ? file.parent_path().filename() : file.stem();
    if (model.framework == "vllm") name += "-vllm";
    if (model.ranks > 1) name += fmt::format("-tp{}", model.ranks);
    if (model.fuseGate) name += "-gated";
  }
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  name.erase(0, name.find_first_not_of('-'));
  if (name == "large" || name == "skinny") name += "-log";
  return name.empty() ? "imported" : name;
}

// Names a type as the shipped ones are named, such as sgemm, hsgemm or psgemm, followed by its
// other features.
std::string usualTypeName(const ProblemType& type) {
  const auto letters = [](TensileType one) {
    return yaml::lowerCase(lettersOf(one, Dialect::Lite5));
  };
  std::string name = type.grouping == Grouping::PointerBatch ? "p" : "";
  name += type.a.multiplied == DataType::TF32x3 ? "s3"
                                                : letters({type.a.multiplied, type.b.multiplied});
  if (type.output != dataTypeOf(type).a || type.compute == DataType::F16)
    name += letters({type.output});
  if (type.a.stored == DataType::I4) name = "w4";
  if (type.a.stored == DataType::F4) name = type.a.blocks.type == DataType::E8 ? "mxfp4" : "nvfp4";
  const bool hasFp8Blocks = type.a.blocks.exists() && !isPacked(type.a.stored);
  if (hasFp8Blocks && isMicroscaled(type)) name.insert(0, "mx");
  name += "gemm";
  if (hasFp8Blocks && !isMicroscaled(type)) name += "-block";
  if (!hasFp8Blocks && isMicroscaled(type)) name += "-" + letters({type.b.stored});
  if (type.a.prepacked) name += "-prepacked";
  if (type.isGrouped()) name += "-experts";
  if (type.isGated()) name += "-gated";
  const Epilogue& epilogue = type.epilogue;
  if (type.a.conjugated || type.b.conjugated) name += "-conj";
  if (type.a.scale != ScaleKind::None || epilogue.scaleCD) name += "-scaled";
  if (epilogue.bias != VectorSide::None) name += "-bias";
  if (epilogue.activation) name += "-act";
  if (epilogue.gradient) name += "-grad";
  if (epilogue.stochasticRounding) name += "-sr";
  if (type.batchInvariant) name += "-invariant";
  return name;
}

// Returns the name of a file in types/ that holds this type, which is added if there is none.
std::string findOrAddType(const ProblemType& type, const std::string& layout,
                          const fs::path& workspace, NewFiles& files) {
  const std::string usual = usualTypeName(type);
  for (int serial = 1;; ++serial) {
    std::string name = serial == 1 ? usual : fmt::format("{}-{}", usual, serial);
    const fs::path file = workspace / "types" / fmt::format("{}_{}.yml", name, layout);
    if (!files.contains(file) && !exists(file)) {
      files[file] = fmt::format("# {}.\n{}", describe(logs::Kind{type}), logs::typeText(type));
    }
    const std::string text = files.contains(file) ? files[file] : readFile(file);
    if (readConfigText(file, text).problems.front().type == type) return name;
  }
}

void addReplacing(const fs::path& file, std::string text, NewFiles& files) {
  if (exists(file) && !logs::trimmed(readFile(file)).starts_with(kImportedMark)) {
    throw InputError("{} is in the way, and no import wrote it; choose another --name",
                     file.string());
  }
  files[file] = std::move(text);
}

}  // namespace

WrittenFragments writeFragments(const ImportOptions& options,
                                std::span<const logs::RankedSize> sizes,
                                const std::string& origin) {
  const std::string name = options.name.empty() ? problemNameOf(options) : options.name;
  const std::string indent(10, ' ');
  const std::string level =
      options.level ? fmt::format("{}# EXPLORE_LEVEL: {}\n", indent, *options.level) : "";
  const std::vector<logs::SizesOfKind> groups = logs::byKind(sizes);
  const bool readsC = logs::mostlyReadC(sizes);
  NewFiles files;
  WrittenFragments written;
  for (const logs::SizesOfKind& group : groups) {
    const ProblemType& type = group.kind.type;
    const std::string layout = yaml::lowerCase(logs::layoutName(type));
    const std::string typeName = findOrAddType(type, layout, options.workspace, files);
    // A problem serves every type of its layout, so several kinds need a problem each.
    const auto sameLayout = [&](const logs::SizesOfKind& other) {
      return logs::layoutName(other.kind.type) == logs::layoutName(type);
    };
    std::string problem = name;
    if (std::ranges::count_if(groups, sameLayout) > 1) {
      problem += "-" + typeName;
      if (group.kind.activation != "none") problem += fmt::format("-{}", group.kind.activation);
    }
    addReplacing(options.workspace / "problems" / layout / (problem + ".yml"),
                 fmt::format("{}{}{}{}", indent, origin, level, logs::sizesText(group, readsC)),
                 files);
    written.targets.push_back(fmt::format("{}_{}_{}", typeName, layout, problem));
  }
  if (readsC) {
    addReplacing(
        options.workspace / "boiler" / (name + ".yml"),
        fmt::format("{}a log in which beta is not 0.\n{}", kImportedMark, logs::headerText(true)),
        files);
    written.makeOptions.push_back("HEADER=" + name);
  }
  for (const auto& [file, text] : files) {
    writeNamedOutput(file, text);
    written.files.push_back(file);
  }
  return written;
}

}  // namespace gemmtune
