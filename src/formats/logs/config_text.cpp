#include "formats/logs/config_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/config/feature_keys.h"
#include "formats/config/read_config.h"
#include "formats/config/tensile_type.h"
#include "gemm/activation.h"
#include "kernels/family.h"

namespace gemmtune::logs {
namespace {

using enum DataType;

std::string_view spelt(TensileType type) { return lettersOf(type, Dialect::Lite5); }

std::string typeKey(std::string_view key, std::string_view value, bool wanted = true) {
  return wanted ? fmt::format("      {}: {}\n", key, value) : "";
}

std::string epilogueKeys(const ProblemType& type) {
  const Epilogue& epilogue = type.epilogue;
  std::string text;
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    const auto spell = [](auto value) { return fmt::format("{}", value); };
    text += typeKey(op->key, op->form == EpilogueOp::Form::Flag
                                 ? "True"
                                 : std::visit(spell, valueOfKey(*op, type)));
  }
  for (const DataType bias : epilogue.biasTypes) {
    text += typeKey("BiasDataTypeList", fmt::format("[{}]", spelt({bias})));
  }
  return text + typeKey("ActivationType", "all", epilogue.activation) +
         typeKey("DataTypeE", spelt({epilogue.typeE}), epilogue.outputE);
}

std::string featureKeys(const ProblemType& type) {
  std::string text;
  for (const auto& [key, value] : featureKeysOf(type, Dialect::Lite5)) text += typeKey(key, value);
  return text;
}

bool hasEightBitFloats(const ProblemType& type) {
  const DataTypeList others{type.a.stored,     type.b.stored, type.a.multiplied,
                            type.b.multiplied, type.output,   type.epilogue.typeE};
  return std::ranges::any_of(others, isEightBitFloat) ||
         std::ranges::any_of(type.epilogue.biasTypes, isEightBitFloat);
}

std::string exactText(const RankedSize& size, bool headerReadsC) {
  const ProblemType& type = size.kind.type;
  const Shape& shape = size.shape;
  std::string numbers = fmt::format("{}, {}, ", shape.m, shape.n);
  if (type.grouping != Grouping::None) numbers += fmt::format("{}, ", shape.batch);
  numbers += std::to_string(shape.k);
  bool padded = false;
  std::string more;
  for (const Operand operand : {Operand::A, Operand::B, Operand::C, Operand::D}) {
    const MatrixLayout layout = layoutOf(operand, type, shape);
    const auto [element, ld, batch] = layout.strides;
    padded = padded || ld != layout.rows;
    if (batch != layout.denseBatchStride()) {
      more += fmt::format(", strides{}: [1, {}, {}]", "ABCD"[static_cast<int>(operand)], ld, batch);
    }
  }
  if (padded)
    numbers += fmt::format(", {}, {}, {}, {}", shape.d.ld, shape.c.ld, shape.a.ld, shape.b.ld);
  if (size.calls > 1) more += fmt::format(", count: {:.0f}", std::min(size.calls, 1e18));
  if (size.readsC != headerReadsC) more += size.readsC ? ", beta: 1" : ", beta: 0";
  const std::string list = fmt::format("[{}]", numbers);
  return more.empty() ? list : fmt::format("{{sizes: {}{}}}", list, more);
}

}  // namespace

std::vector<SizesOfKind> byKind(std::span<const RankedSize> sizes) {
  std::vector<SizesOfKind> groups;
  for (const RankedSize& size : sizes) {
    const auto found = std::ranges::find(groups, size.kind, &SizesOfKind::kind);
    (found != groups.end() ? *found : groups.emplace_back(SizesOfKind{size.kind}))
        .sizes.push_back(size);
  }
  return groups;
}

std::string layoutName(const ProblemType& type) {
  return {type.a.transposed ? 'T' : 'N', type.b.transposed ? 'T' : 'N'};
}

std::string describe(const Kind& kind) {
  const ProblemType& type = kind.type;
  std::string text(nameOf(type.a.stored));
  if (type.b.stored != type.a.stored) text += fmt::format(" x {}", nameOf(type.b.stored));
  if (type.a.multiplied != type.a.stored) text += fmt::format(" as {}", nameOf(type.a.multiplied));
  if (type.output != type.a.stored) text += fmt::format(" to {}", nameOf(type.output));
  if (type.compute == F16) text += " in fp16";
  text += {' ', type.a.letter(), type.b.letter()};
  if (type.grouping == Grouping::PointerBatch) text += " pointers";
  const std::string words = featureWords(type, activationNamed(kind.activation));
  return words.empty() ? text : text + ' ' + words;
}

bool mostlyReadC(std::span<const RankedSize> sizes) {
  double lead = 0;
  for (const RankedSize& size : sizes) lead += size.readsC ? size.share : -size.share;
  return lead > 0;
}

std::string headerText(bool readsC) {
  return fmt::format(
      "GlobalParameters:\n"
      "  GemmtuneFormat: 1\n"
      "  DataInitTypeAlpha: 1\n"
      "  DataInitTypeBeta: {}\n"
      "  MaxWorkspaceSize: 268435456  # 256 MiB\n"
      "  CSVExportWinner: True\n",
      readsC ? 1 : 0);
}

std::string typeText(const ProblemType& type) {
  const TensileType data = dataTypeOf(type);
  const auto truth = [](bool value) { return value ? "True" : "False"; };
  return "BenchmarkProblems:\n  -\n    - OperationType: GEMM\n" + typeKey("DataType", spelt(data)) +
         typeKey("DestDataType", spelt({type.output})) +
         typeKey("ComputeDataType", spelt({type.compute})) +
         typeKey("HighPrecisionAccumulate", "True", bytesOf(data.a) < bytesOf(type.compute)) +
         typeKey("F32XdlMathOp", "X", type.a.multiplied == TF32) +
         typeKey("TripleTF32", "True", type.a.multiplied == TF32x3) +
         typeKey("DataTypeA", spelt({type.a.stored}),
                 type.a.stored != data.a && !isPacked(type.a.stored)) +
         typeKey("DataTypeB", spelt({type.b.stored}), type.b.stored != data.b) +
         // Only the dialect that has this key tells OCP floats from FNUZ.
         typeKey("MacDataTypeA", spelt({data.a}), hasEightBitFloats(type)) +
         typeKey("TransposeA", truth(type.a.transposed)) +
         typeKey("TransposeB", truth(type.b.transposed)) +
         typeKey("ComplexConjugateA", "True", type.a.conjugated) +
         typeKey("ComplexConjugateB", "True", type.b.conjugated) +
         typeKey("Batched", truth(type.grouping != Grouping::None)) +
         typeKey("StridedBatched", "False", type.grouping == Grouping::PointerBatch) +
         typeKey("PrepackedA", "True", type.a.prepacked) +
         typeKey("BatchInvariant", "True", type.batchInvariant) + epilogueKeys(type) +
         featureKeys(type);
}

std::string sizesText(const SizesOfKind& group, bool headerReadsC) {
  std::string text;
  for (const RankedSize& size : group.sizes) {
    text += fmt::format("          - Exact: {}  # {:.2f}%\n", exactText(size, headerReadsC),
                        100 * size.share);
  }
  if (group.kind.activation == "none") return text;
  return text + fmt::format("        - ActivationArgs: [[Enum: {}]]\n", group.kind.activation);
}

std::string configText(std::span<const RankedSize> sizes, std::string_view level) {
  const bool readsC = mostlyReadC(sizes);
  std::string text =
      fmt::format("{}  BuiltinSolutions: {}\n\nBenchmarkProblems:\n", headerText(readsC), level);
  for (const SizesOfKind& group : byKind(sizes)) {
    const std::string type = typeText(group.kind.type);
    text += fmt::format(
        "  # {}\n{}"
        "    - BenchmarkFinalParameters:\n"
        "        - ProblemSizes:\n{}\n",
        describe(group.kind), type.substr(type.find('\n') + 1), sizesText(group, readsC));
  }
  return text + "LibraryLogic:\n";
}

std::optional<std::string> whyUntunable(const ProblemType& type) {
  const auto refusal = [&] {
    return fmt::format("{} with {} arithmetic is not supported", describe(Kind{type}),
                       nameOf(type.compute));
  };
  if (const auto clash = whyFeaturesClash(type)) return *clash + " is not supported";
  if (!isNameable(dataTypeOf(type), Dialect::Lite5)) return refusal();
  // The config reader knows which types go together.
  try {
    const Problem read = readConfigText("", typeText(type)).problems.front();
    if (read.type != type || !read.groups.front().unsupported.empty()) return refusal();
  } catch (const InputError&) {
    return refusal();
  }
  const std::optional<std::string> feature = whyUnsupported(type);
  return feature ? std::optional(*feature + " is not supported") : std::nullopt;
}

}  // namespace gemmtune::logs
