// An epilogue is given as words joined by +, or as a field for each feature.
#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "formats/logs/meaning.h"
#include "formats/logs/words.h"
#include "gemm/activation.h"

namespace gemmtune::logs {
namespace {

// Returns whether the word names an activation.
bool setActivation(const std::string& word, Kind& kind) {
  const auto* found = std::ranges::find(kActivationNames, word);
  if (found == kActivationNames.end()) return false;
  if (word == "none") return true;
  if (kind.activation != "none" && kind.activation != word) {
    throw Unreadable("there are two activations, {} and {}", kind.activation, word);
  }
  kind.activation = *found;
  kind.type.epilogue.activation = true;
  return true;
}

void addOp(const EpilogueOp& op, int setting, ProblemType& type) {
  if (op.form == EpilogueOp::Form::Side && type.has(op) && type.settingOf(op) != setting) {
    throw Unreadable("a vector cannot run along both M and N");
  }
  type.set(op, setting);
}

// Parses "128x128" or "1xk". The scales' type follows from the operand's.
bool setBlocks(std::string_view sides, InputOperand& input) {
  constexpr int64_t kNvfp4Depth = 16;
  const size_t cross = std::min(sides.find('x'), sides.size());
  const std::string_view alongK = sides.substr(std::min(cross + 1, sides.size()));
  const int64_t rows = integerIn(sides.substr(0, cross)).value_or(0);
  const int64_t depth = alongK == "k" ? kAllOfK : integerIn(alongK).value_or(0);
  if (!std::has_single_bit<uint64_t>(rows) || depth < 2 || depth > kAllOfK ||
      !std::has_single_bit<uint64_t>(depth))
    return false;
  DataType scales = input.stored == DataType::I4 ? input.multiplied : DataType::F32;
  if (input.stored == DataType::F4) scales = depth == kNvfp4Depth ? DataType::F8 : DataType::E8;
  input.blocks = BlockScaling::of(rows, depth, scales, input.blocks.zeroPoint);
  return true;
}

// Handles the words for groups and block scales.
bool setModelFeature(std::string_view word, ProblemType& type) {
  constexpr std::array<std::string_view, 4> kGroupings{"raggedm", "raggedn", "raggedk", "masked"};
  if (const auto* found = std::ranges::find(kGroupings, word); found != kGroupings.end()) {
    if (type.grouping == Grouping::PointerBatch) throw Unreadable("groups cannot come by pointers");
    type.grouping =
        static_cast<Grouping>(static_cast<int>(Grouping::RaggedM) + (found - kGroupings.begin()));
    return true;
  }
  if (word == "zeropoint" || word == "zerooffset") {
    type.a.blocks.zeroPoint = word == "zeropoint" ? ZeroPoint::Integer : ZeroPoint::Offset;
    return true;
  }
  if (word == "mx") {
    constexpr int64_t kMxDepth = 32;
    type.a.blocks = type.b.blocks = BlockScaling::of(1, kMxDepth, DataType::E8);
    return true;
  }
  constexpr std::string_view kOfA = "blocksa", kOfB = "blocksb";
  if (word.starts_with(kOfA)) return setBlocks(word.substr(kOfA.size()), type.a);
  return word.starts_with(kOfB) && setBlocks(word.substr(kOfB.size()), type.b);
}

void addFeature(std::string_view text, Kind& kind) {
  const std::string word = folded(text);
  // Most rows of a long log have no epilogue.
  if (word.empty() || word == "none") return;
  for (const EpilogueOp& op : kEpilogueOps) {
    if (&op == kActivationOp) continue;
    for (int setting = 1; setting <= (op.form == EpilogueOp::Form::Flag ? 1 : 2); ++setting) {
      if (word == folded(wordFor(op, setting))) return addOp(op, setting, kind.type);
    }
  }
  if (word == "batchinvariant") {
    kind.type.batchInvariant = true;
  } else if (word == "prepacked") {
    kind.type.a.prepacked = true;
  } else if (!setModelFeature(word, kind.type) && !setActivation(word, kind)) {
    throw Unreadable("the epilogue '{}' is not supported", printable(text));
  }
}

ScaleKind scaleIn(const Record& record, Field field) {
  const std::string word = folded(record[field]);
  if (word == "v" || word == "2" || word == "vector") return ScaleKind::Vector;
  if (word == "s" || word == "scalar") return ScaleKind::Scalar;
  if (integerIn(word) > 2) throw Unreadable("block scaling is not supported");
  return record.isOn(field) ? ScaleKind::Scalar : ScaleKind::None;
}

// hipBLASLt names the forward function, and a source whether or not there is a gradient.
void readGradient(const Record& record, Kind& kind) {
  Epilogue& epilogue = kind.type.epilogue;
  if (record.isOn(Field::Gradient)) {
    epilogue.gradient = true;
    if (kind.activation == "gelu") kind.activation = "dgelu";
    if (kind.activation == "relu") kind.activation = "drelu";
  }
  if (kind.type.hasBiasGradient() && record.has(Field::BiasSource)) {
    const std::string source = folded(record[Field::BiasSource]);
    const size_t position = std::string_view("dab").find(source);
    if (source.size() != 1 || position == std::string_view::npos) {
      throw Unreadable("the bias's source '{}' is not a, b or d",
                       printable(record[Field::BiasSource]));
    }
    epilogue.biasSource = static_cast<BiasSource>(position);
  }
  if (epilogue.gradient && epilogue.bias == VectorSide::None && !epilogue.activation) {
    throw Unreadable("a gradient needs a bias or an activation");
  }
  if (epilogue.biasSource != BiasSource::D) {
    if (!kind.type.hasBiasGradient())
      throw Unreadable("a bias's source needs a bias and a gradient");
    epilogue.bias = VectorSide::M;
  }
  epilogue.outputE |= epilogue.gradient && epilogue.activation;
}

}  // namespace

void readEpilogue(const Record& record, AmdFloats& amd, Kind& kind) {
  Epilogue& epilogue = kind.type.epilogue;
  for (const std::string_view word : wordsOf(record[Field::Epilogue], "+, ")) {
    addFeature(word, kind);
  }
  if (record.has(Field::Activation) && !setActivation(folded(record[Field::Activation]), kind)) {
    throw Unreadable("the activation '{}' is not supported", printable(record[Field::Activation]));
  }
  if (record.isOn(Field::Bias)) addOp(*epilogueOp("bias"), 1, kind.type);
  if (record.isOn(Field::AlphaVector)) addOp(*epilogueOp("alpha_vector"), 1, kind.type);
  kind.type.setScales(std::max(
      {kind.type.a.scale, scaleIn(record, Field::ScaleA), scaleIn(record, Field::ScaleB)}));
  epilogue.scaleCD |= record.isOn(Field::ScaleC) || record.isOn(Field::ScaleD);
  epilogue.outputE |= record.isOn(Field::UseE);
  epilogue.amax |= record.isOn(Field::Amax);
  // A config has no E without an activation, which may be "none".
  epilogue.activation |= epilogue.outputE;
  readGradient(record, kind);

  const auto typeIn = [&](Field field) {
    // hipblaslt-bench takes "default", and prints "non-supported type" for it.
    const std::string_view name = record[field];
    const bool isDefault = name.empty() || name == "default" || name.starts_with("non-supported");
    return isDefault ? kind.type.output : typeNamed(name, amd);
  };
  if (epilogue.bias != VectorSide::None) epilogue.biasTypes = {typeIn(Field::BiasType)};
  if (epilogue.outputE) epilogue.typeE = typeIn(Field::TypeE);
}

}  // namespace gemmtune::logs
