#include "formats/model/quantization.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace gemmtune::model {
namespace {

constexpr int64_t kLeastScaledDepth = 32;

BlockScaling blocksOf(int64_t rows, int64_t depth, DataType type = DataType::F32) {
  const auto isSide = BlockScaling::isSide;
  if (!isSide(rows) || (depth != -1 && (!isSide(depth) || depth < kLeastScaledDepth))) {
    refuseQuantization(
        fmt::format("a scale for each {} x {} (the sides must be powers of two, with {} or more "
                    "along K)",
                    rows, depth, kLeastScaledDepth));
  }
  return BlockScaling::of(rows, depth == -1 ? kAllOfK : depth, type);
}

}  // namespace

ProblemType linearTypeOf(DataType dataType) {
  const DataType compute = dataType == DataType::F64 ? DataType::F64 : DataType::F32;
  return {{dataType, dataType, true}, {dataType, dataType}, dataType, compute};
}

ProblemType eightBitTypeOf(DataType dataType, DataType both, ScaleKind scales) {
  ProblemType type = linearTypeOf(both);
  type.output = dataType;
  type.setScales(scales);
  return type;
}

ProblemType blockFp8TypeOf(DataType dataType, int64_t rows, int64_t depth) {
  ProblemType type = eightBitTypeOf(dataType, DataType::F8, ScaleKind::None);
  type.a.blocks = blocksOf(rows, depth);
  type.b.blocks = blocksOf(1, depth);
  return type;
}

ProblemType fp8WeightTypeOf(DataType dataType, int64_t rows, int64_t depth) {
  ProblemType type = linearTypeOf(dataType);
  type.a.stored = DataType::F8;
  if (rows == 0) {
    type.setScales(ScaleKind::Scalar);
  } else {
    type.a.blocks = blocksOf(rows, depth);
  }
  return type;
}

ProblemType int4TypeOf(DataType dataType, int64_t depth, bool symmetric) {
  ProblemType type = linearTypeOf(dataType);
  type.a.stored = DataType::I4;
  type.a.blocks = blocksOf(1, depth, dataType);
  if (!symmetric) type.a.blocks.zeroPoint = ZeroPoint::Integer;
  return type;
}

ProblemType fp4TypeOf(DataType dataType, int64_t depth) {
  const bool nvfp4 = depth == 16;
  if (!nvfp4 && depth != 32) {
    refuseQuantization(fmt::format("4-bit floats in groups of {}", depth));
  }
  ProblemType type = linearTypeOf(dataType);
  type.a.stored = DataType::F4;
  type.a.blocks = BlockScaling::of(1, depth, nvfp4 ? DataType::F8 : DataType::E8);
  if (nvfp4) type.setScales(ScaleKind::Scalar);
  return type;
}

std::optional<ProblemType> Quantization::typeOf(std::span<const std::string> paths) const {
  for (const QuantizationRule& rule : rules) {
    const auto found = std::ranges::find_if(
        paths, [&](const std::string& path) { return rule.modules.matches(path); });
    if (found == paths.end()) continue;
    if (!rule.refusal.empty()) throw InputError("{}: {}", *found, rule.refusal);
    return rule.type;
  }
  return std::nullopt;
}

void refuseQuantization(const std::string& what) {
  throw InputError(
      "quantization with {} is not supported. With --dtype, the unquantized model is imported",
      what);
}

}  // namespace gemmtune::model
