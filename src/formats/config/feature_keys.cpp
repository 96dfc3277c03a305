#include "formats/config/feature_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "formats/config/tensile_type.h"

namespace gemmtune {
namespace {

using enum DataType;
using yaml::Node;

// These name the groupings from Grouping::RaggedM on.
constexpr std::array kGroupingNames{"RaggedM", "RaggedN", "RaggedK", "Masked"};
constexpr int64_t kLongestScaledSide = 1 << 20;
// A block's depth if it takes in all of K, as GPTQ's group size has it.
constexpr int64_t kAllOfKInKeys = -1;

const char* groupingNameOf(const ProblemType& type) {
  return kGroupingNames.at(static_cast<size_t>(type.grouping) -
                           static_cast<size_t>(Grouping::RaggedM));
}

int64_t depthInKeys(const BlockScaling& blocks) {
  return blocks.depth() == kAllOfK ? kAllOfKInKeys : blocks.depth();
}

void readGrouping(const Node& node, ProblemType& type) {
  const auto* found =
      std::ranges::find(kGroupingNames, yaml::lowerCase(node.text), yaml::lowerCase);
  if (found == kGroupingNames.end()) {
    node.mustBe("Grouping", fmt::format("one of {}", fmt::join(kGroupingNames, ", ")));
  }
  if (type.grouping != Grouping::StridedBatch) {
    node.at.fail(
        "Grouping needs Batched: True and strided batches, since a size's batch counts the groups");
  }
  type.grouping =
      static_cast<Grouping>(static_cast<int>(Grouping::RaggedM) + (found - kGroupingNames.begin()));
}

bool isBlockSide(int64_t side) {
  return side > 0 && side <= kLongestScaledSide && std::has_single_bit<uint64_t>(side);
}

int64_t readBlockDepth(const Node& node, std::string_view key) {
  const int64_t depth = node.integer().value_or(0);
  if (depth == kAllOfKInKeys) return kAllOfK;
  if (depth == 1 || !isBlockSide(depth))
    node.mustBe(key, "a power of two such as 128, or -1 for all of K");
  return depth;
}

// Returns null if the key is absent, or says that there are no blocks.
const Node* takeBlockSize(Section& keys, std::string_view key) {
  const Node* node = keys.take(key);
  const bool isOn = node != nullptr && (node->isScalar() ? node->integer() != 0 && !node->isNull()
                                                         : !node->items.empty());
  return isOn ? node : nullptr;
}

// Returns nothing for a type that Tensile has and gemmtune lacks.
std::optional<DataType> takeScaleType(Section& keys, const std::string& key, Dialect dialect) {
  const Node* node = keys.take(key);
  const std::string word = node == nullptr ? "e8" : yaml::lowerCase(node->text);
  // Logic has the types' numbers.
  if (word == "e8" || word == "e8m0" || word == "22") return E8;
  if (word == "e5m3" || word == "23") return std::nullopt;
  return readTensileType(*node, key, dialect).a;
}

std::optional<std::string> readMxBlock(Section& keys, char side, Dialect dialect,
                                       InputOperand& input) {
  const std::string key = fmt::format("MXBlock{}", side);
  const Node* node = takeBlockSize(keys, key);
  if (node == nullptr) return std::nullopt;
  int64_t rows = 1;
  if (!node->isScalar()) {
    rows = node->items.size() == 2 ? node->items[0].integer().value_or(0) : 0;
    if (!isBlockSide(rows))
      node->mustBe(key, "a block's depth along K, or [rows, depth] in powers of two");
    node = &node->items[1];
  }
  const int64_t depth = readBlockDepth(*node, key);
  const std::string typeKey = fmt::format("DataTypeMXS{}", side);
  const std::optional<DataType> scale = takeScaleType(keys, typeKey, dialect);
  if (input.stored != F4 && !isEightBitFloat(input.stored)) {
    return fmt::format("block scaling of {} ({})", nameOf(input.stored), key);
  }
  if (!scale || (input.stored != F4 && scale != F32 && scale != E8)) {
    return fmt::format("block scales of that type ({}; 8-bit floats take {}: S or E8)", key,
                       typeKey);
  }
  input.blocks = BlockScaling::of(rows, depth, *scale);
  return std::nullopt;
}

ZeroPoint takeZeroPoint(Section& keys) {
  const Node* node = keys.take("ScaleZeroPointA");
  if (node == nullptr) return ZeroPoint::None;
  if (yaml::lowerCase(node->text) == "offset") return ZeroPoint::Offset;
  const auto isOn = yaml::booleanNamed(node->text);
  if (!isOn && node->integer() != 0 && node->integer() != 1)
    node->mustBe("ScaleZeroPointA", "False, True or Offset");
  return isOn.value_or(node->integer() == 1) ? ZeroPoint::Integer : ZeroPoint::None;
}

std::optional<std::string> readInt4Scales(Section& keys, InputOperand& a) {
  const Node* size = takeBlockSize(keys, "ScaleBlockSizeA");
  const ZeroPoint zeroPoint = takeZeroPoint(keys);
  if (a.stored != I4) {
    if (size == nullptr && zeroPoint == ZeroPoint::None) return std::nullopt;
    return fmt::format("{} without DataTypeA: I4",
                       size != nullptr ? "ScaleBlockSizeA" : "ScaleZeroPointA");
  }
  if (size == nullptr) return "int4 without scales (DataTypeA: I4 needs ScaleBlockSizeA)";
  a.blocks = BlockScaling::of(1, readBlockDepth(*size, "ScaleBlockSizeA"), a.multiplied, zeroPoint);
  return std::nullopt;
}

}  // namespace

std::optional<DataType> packedTypeIn(const Node& node) {
  const std::string word = yaml::lowerCase(node.text);
  if (word == "i4" || word == "int4") return I4;
  if (word == "f4" || word == "float4" || word == "21") return F4;
  return std::nullopt;
}

std::vector<std::string> readFeatureKeys(Section& keys, Dialect dialect, ProblemType& type) {
  if (const Node* grouping = keys.take("Grouping")) readGrouping(*grouping, type);
  std::vector<std::string> unsupported;
  for (const auto& feature :
       {readMxBlock(keys, 'A', dialect, type.a), readMxBlock(keys, 'B', dialect, type.b),
        readInt4Scales(keys, type.a)}) {
    if (feature) unsupported.push_back(*feature);
  }
  return unsupported;
}

std::vector<std::pair<std::string, std::string>> featureKeysOf(const ProblemType& type,
                                                               Dialect dialect) {
  std::vector<std::pair<std::string, std::string>> keys;
  if (type.isGrouped()) keys.emplace_back("Grouping", groupingNameOf(type));
  if (isPacked(type.a.stored)) keys.emplace_back("DataTypeA", lettersOf({type.a.stored}, dialect));
  for (const auto& [side, input] : {std::pair{'A', type.a}, {'B', type.b}}) {
    const BlockScaling& blocks = input.blocks;
    if (!blocks.exists()) continue;
    const std::string depth = std::to_string(depthInKeys(blocks));
    if (input.stored == I4) {
      if (input.scale == ScaleKind::None) keys.emplace_back("UseScaleAB", "Block");
      keys.emplace_back("ScaleBlockSizeA", depth);
      keys.emplace_back("ScaleZeroPointA", std::array{"False", "True", "Offset"}.at(
                                               static_cast<size_t>(blocks.zeroPoint)));
      continue;
    }
    keys.emplace_back(fmt::format("MXBlock{}", side),
                      blocks.rows() == 1 ? depth : fmt::format("[{}, {}]", blocks.rows(), depth));
    keys.emplace_back(fmt::format("DataTypeMXS{}", side), lettersOf({blocks.type}, dialect));
  }
  return keys;
}

std::string featureSuffix(const ProblemType& type, Dialect dialect) {
  std::string text = type.isGrouped() ? fmt::format("_{}", groupingNameOf(type)) : "";
  for (const auto& [side, blocks] : {std::pair{'A', type.a.blocks}, {'B', type.b.blocks}}) {
    if (!blocks.exists()) continue;
    text += fmt::format("_BS{}{}x{}{}{}", side, blocks.rows(),
                        blocks.depth() == kAllOfK ? "K" : std::to_string(blocks.depth()),
                        lettersOf({blocks.type}, dialect),
                        std::array{"", "_ZP", "_ZO"}.at(static_cast<size_t>(blocks.zeroPoint)));
  }
  return text;
}

}  // namespace gemmtune
