#include "gemm/features.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "gemm/prepacking.h"

namespace gemmtune {
namespace {

using enum DataType;

constexpr int64_t kLeastBlockDepth = 32;
constexpr int64_t kNvfp4BlockDepth = 16;

bool hasMxBlocks(const InputOperand& input) {
  return input.blocks == BlockScaling::of(1, kLeastBlockDepth, E8);
}

bool isOcpEightBitFloat(DataType type) { return type == F8 || type == BF8; }

std::string wordsForBlocks(const BlockScaling& blocks) {
  const std::string depth = blocks.depth() == kAllOfK ? "K" : std::to_string(blocks.depth());
  const auto zero = std::array{"", " and zero points", " and offsets"};
  return fmt::format("{} scales{} per {} x {}", nameOf(blocks.type),
                     zero.at(static_cast<size_t>(blocks.zeroPoint)), blocks.rows(), depth);
}

bool suitsItsBlocks(const InputOperand& input) {
  const BlockScaling& blocks = input.blocks;
  const bool deepEnough = blocks.depth() >= kLeastBlockDepth;
  if (input.stored == I4)
    return blocks.rows() == 1 && deepEnough && blocks.type == input.multiplied;
  if (input.stored == F4) {
    return hasMxBlocks(input) || blocks == BlockScaling::of(1, kNvfp4BlockDepth, F8);
  }
  if (isOcpEightBitFloat(input.stored) && hasMxBlocks(input)) return true;
  return isEightBitFloat(input.stored) && deepEnough && blocks.type == F32 &&
         blocks.zeroPoint == ZeroPoint::None;
}

std::optional<std::string> whyOperandClashes(const InputOperand& input) {
  if (input.stored == E8 || input.multiplied == E8 || isPacked(input.multiplied)) {
    return fmt::format("multiplying in {}", nameOf(input.stored == E8 ? E8 : input.multiplied));
  }
  if (!input.blocks.exists()) {
    if (!isPacked(input.stored)) return std::nullopt;
    return fmt::format("{} without block scales", nameOf(input.stored));
  }
  if (suitsItsBlocks(input)) return std::nullopt;
  const char* const valid =
      input.stored == I4   ? "int4 takes B's type per 1 x 32, 64, 128, ... or all of K"
      : input.stored == F4 ? "fp4 takes e8m0 per 1 x 32, or fp8 per 1 x 16"
                           : "only 8-bit floats take them, in fp32, per 32 or more of K; OCP's "
                             "also take e8m0 per 1 x 32";
  return fmt::format("{} with {} ({})", nameOf(input.stored), wordsForBlocks(input.blocks), valid);
}

// A 4-bit weight is either dequantized to B's 16 bits, or is multiplied as it is with MXFP8.
std::optional<std::string> whyOperandsClash(const ProblemType& type) {
  const auto& [a, b] = std::tie(type.a, type.b);
  if (isPacked(a.stored) && !a.transposed)
    return "a 4-bit weight that is not transposed, so K-major";
  if (isMicroscaled(type) || (hasMxBlocks(a) && !isPacked(a.stored))) {
    const bool asStored = a.multiplied == (a.stored == F4 ? b.stored : a.stored);
    if (hasMxBlocks(a) && hasMxBlocks(b) && asStored && b.multiplied == b.stored)
      return std::nullopt;
    return "MXFP8 with anything but MXFP8 or an MXFP4 weight (both operands need e8m0 scales)";
  }
  if (isPacked(a.stored) && ((b.stored != F16 && b.stored != BF16) || a.multiplied != b.stored ||
                             b.multiplied != b.stored)) {
    return "a 4-bit weight that is not multiplied as the fp16 or bf16 of B, or as MXFP4 with MXFP8";
  }
  return std::nullopt;
}

std::optional<std::string> whyTrainingClashes(const ProblemType& type) {
  const Epilogue& epilogue = type.epilogue;
  if (!epilogue.gradient && !epilogue.stochasticRounding) return std::nullopt;
  const char* const name = epilogue.gradient ? "a gradient" : "stochastic rounding";
  if (hasFeatures(type)) return fmt::format("{} with {}", name, nameOf(featuresOf(type).front()));
  if (type.batchInvariant) return fmt::format("batch invariance with {}", name);
  if (epilogue.stochasticRounding && !type.convertsToEightBitFloats()) {
    return "stochastic rounding where nothing is converted to an 8-bit float";
  }
  const bool hasIntegers = isInteger(type.compute) || isInteger(type.output) ||
                           isInteger(epilogue.typeE) ||
                           std::ranges::any_of(epilogue.biasTypes, isInteger);
  if (epilogue.gradient && hasIntegers) return "a gradient in integers";
  return std::nullopt;
}

}  // namespace

std::vector<Feature> featuresOf(const ProblemType& type) {
  std::vector<Feature> features;
  if (type.isGrouped()) features.push_back(Feature::Groups);
  if (scalesSums(type.a) || scalesSums(type.b))
    features.push_back(isMicroscaled(type) ? Feature::Microscaling : Feature::ScaledSums);
  if (isPacked(type.a.stored) || isPacked(type.b.stored)) features.push_back(Feature::PackedWeight);
  if (type.isGated()) features.push_back(Feature::Gate);
  if (type.a.prepacked || type.b.prepacked) features.push_back(Feature::Prepacked);
  return features;
}

std::string_view nameOf(Feature feature) {
  return std::array{"grouped GEMMs",   "block scales",      "4-bit weights",
                    "gated epilogues", "prepacked weights", "MXFP8"}
      .at(static_cast<size_t>(feature));
}

std::vector<std::string> featurePhrases(const ProblemType& type) {
  std::vector<std::string> phrases;
  if (type.isGrouped()) {
    phrases.emplace_back(
        std::array{"groups along M", "groups along N", "groups along K", "masked groups"}.at(
            static_cast<size_t>(type.grouping) - static_cast<size_t>(Grouping::RaggedM)));
  }
  if (type.a.blocks.exists()) phrases.push_back(wordsForBlocks(type.a.blocks) + " of A");
  if (type.b.blocks.exists()) phrases.push_back(wordsForBlocks(type.b.blocks) + " of B");
  if (type.a.prepacked) phrases.emplace_back("a prepacked A");
  return phrases;
}

std::optional<std::string> whyFeaturesClash(const ProblemType& type) {
  if (isPacked(type.b.stored)) return "a 4-bit B (the packed weight is A)";
  for (const InputOperand& input : {type.a, type.b}) {
    if (auto reason = whyOperandClashes(input)) return reason;
  }
  if (auto reason = whyOperandsClash(type)) return reason;
  if (auto reason = whyNotPrepackable(type)) return reason;
  for (const Feature feature : featuresOf(type)) {
    const std::string_view name = nameOf(feature);
    if (type.batchInvariant) return fmt::format("batch invariance with {}", name);
    if (type.a.isScaledFirst() || type.b.isScaledFirst()) {
      return fmt::format("{} with an operand that is scaled and then narrowed", name);
    }
    if (feature != Feature::Groups && feature != Feature::Prepacked &&
        (type.compute != F32 || sumTypeOf(type) != F32)) {
      return fmt::format("{} with other sums or arithmetic than fp32", name);
    }
  }
  if (auto reason = whyTrainingClashes(type)) return reason;
  if (type.isGated() && type.epilogue.activation) return "an activation beside a gate";
  if (type.isGated() && type.epilogue.outputE) return "E beside a gate";
  if (type.isGated() && type.grouping == Grouping::RaggedM) return "a gate with groups along M";
  return std::nullopt;
}

std::optional<std::string> whyShapeClashes(const ProblemType& type, const Shape& shape) {
  // This many 4-bit elements make a 16-byte vector.
  constexpr int64_t kPackedVector = 32;
  if (type.isGated() && shape.m % 2 != 0) {
    return fmt::format("a gate needs an even number of the weight's rows, not {}", shape.m);
  }
  const int64_t grouped = type.grouping == Grouping::RaggedM   ? shape.m
                          : type.grouping == Grouping::RaggedK ? shape.k
                                                               : shape.n;
  if (type.isGrouped() && grouped > INT32_MAX) {
    return fmt::format("groups end at 32-bit numbers, and so cannot reach {}", grouped);
  }
  if (!isPacked(type.a.stored)) return std::nullopt;
  const auto [element, ld, batch] = shape.a;
  if (element != 1 || ld % kPackedDepth != 0 || batch % kPackedVector != 0) {
    return fmt::format(
        "a packed weight needs an element stride of 1, an ld that is a multiple of {} and a batch "
        "stride that is one of {}, not {}, {} and {}",
        kPackedDepth, kPackedVector, element, ld, batch);
  }
  return std::nullopt;
}

}  // namespace gemmtune
