#include "runtime/api/model_features.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "gemm/recipe.h"
#include "runtime/api/fields.h"

namespace gemmtune {
namespace {

// No product of sizes and strides within this overflows.
constexpr int64_t kLongestFeatureExtent = int64_t{1} << 40;

static_assert(static_cast<int>(GateFunction::GptOss) == GEMMTUNE_GPT_OSS - GEMMTUNE_SWIGLU);
static_assert(static_cast<int>(ZeroPoint::Offset) == GEMMTUNE_OFFSET_ZERO_POINT);

void readGate(const gemmtune_call& given, ProblemType& type, Call& call) {
  if (within(given.gate, 0, GEMMTUNE_GPT_OSS, "gate") == GEMMTUNE_NO_GATE) return;
  type.epilogue.gate =
      isSet(given.gate_layout, "gate_layout") ? GateLayout::Interleaved : GateLayout::Halves;
  call.epilogue.gate = static_cast<GateFunction>(given.gate - GEMMTUNE_SWIGLU);
  if (given.gate == GEMMTUNE_GPT_OSS && !(given.activation_p > 0 && given.activation_q > 0)) {
    invalid(
        "GEMMTUNE_GPT_OSS needs activation_p and activation_q above 0, such as 1.702 and 7, not {} "
        "and {}",
        given.activation_p, given.activation_q);
  }
}

void readGroups(const gemmtune_call& given, bool rowMajor, ProblemType& type, Call& call) {
  if (!type.isGrouped() && given.groups != nullptr)
    invalid("groups needs a batch_mode that is ragged or masked");
  if (rowMajor && (type.grouping == Grouping::RaggedM || type.grouping == Grouping::RaggedN)) {
    type.grouping = type.grouping == Grouping::RaggedM ? Grouping::RaggedN : Grouping::RaggedM;
  }
  const auto strideOf = [&](const void* operand, int64_t stride, const char* field) {
    if (within(stride, 0, kLongestFeatureExtent, field) != 0 &&
        (!type.isGrouped() || operand == nullptr)) {
      invalid("{} is {}, but the call has {}", field, stride,
              operand == nullptr ? "no such operand" : "no groups");
    }
    return stride;
  };
  call.groups = {given.groups, strideOf(given.scale_a, given.scale_a_stride, "scale_a_stride"),
                 strideOf(given.scale_b, given.scale_b_stride, "scale_b_stride"),
                 strideOf(given.alpha_vector, given.alpha_vector_stride, "alpha_vector_stride"),
                 strideOf(given.bias, given.bias_stride, "bias_stride")};
  if (rowMajor) std::swap(call.groups.scaleAStride, call.groups.scaleBStride);
  if (type.grouping == Grouping::Masked) {
    call.expectedColumns =
        std::min(within(given.expected_count, 0, INT64_MAX, "expected_count"), call.shape.n);
  }
}

BlockScaling blockScalingIn(const gemmtune_block_scales& given, const char* name) {
  const auto isSide = BlockScaling::isSide;
  const bool allOfK = given.block_k == GEMMTUNE_ALL_OF_K;
  if (!isSide(given.block_rows) || (!allOfK && (!isSide(given.block_k) || given.block_k == 1))) {
    invalid(
        "{} has blocks of {} x {}; block_rows and block_k must be powers of two, such as 1 and "
        "128, or block_k GEMMTUNE_ALL_OF_K",
        name, given.block_rows, given.block_k);
  }
  return BlockScaling::of(given.block_rows, allOfK ? kAllOfK : given.block_k,
                          typeIn(given.type, GEMMTUNE_F32, "the type of block scales"),
                          static_cast<ZeroPoint>(within(given.zero_point, 0,
                                                        GEMMTUNE_OFFSET_ZERO_POINT, "zero_point")));
}

// `sizes` has the given K, even where alpha is 0.
BlockScales readBlockScales(const gemmtune_block_scales& given, const char* name, Operand operand,
                            const Shape& sizes, ProblemType& type) {
  if (given.data == nullptr && given.block_k == 0) return {};
  InputOperand& input = operand == Operand::A ? type.a : type.b;
  input.blocks = blockScalingIn(given, name);
  const ScaleLayout layout = scaleLayoutOf(operand, type, sizes);
  if (given.rows != layout.rows || given.columns != layout.depth) {
    invalid("{} has {} x {} scales, but {} x {} elements make {} x {} such blocks", name,
            given.rows, given.columns, operand == Operand::A ? sizes.m : sizes.n, sizes.k,
            layout.rows, layout.depth);
  }
  for (const int64_t stride : {given.row_stride, given.column_stride, given.batch_stride}) {
    within(stride, 0, kLongestFeatureExtent, "a stride of block scales");
  }
  const int64_t batchStride = layout.batches > 1 ? given.batch_stride : 0;
  if (!isPacked(input.stored)) {
    if ((given.rows > 1 && given.row_stride == 0) ||
        (given.columns > 1 && given.column_stride == 0)) {
      invalid("{} needs a row_stride and a column_stride", name);
    }
    return {given.data, given.row_stride, given.column_stride, batchStride};
  }
  if (given.row_stride != 0 || given.column_stride != 0) {
    invalid(
        "{} is of a packed weight, whose layout is fixed, so its row_stride and column_stride must "
        "be 0",
        name);
  }
  if (batchStride != 0 && (batchStride < layout.elements ||
                           batchStride * bytesOf(input.blocks.type) % kAlignedBytes != 0)) {
    invalid("{}'s batch_stride is {}; it must be at least {}, and a multiple of {} bytes", name,
            batchStride, layout.elements, kAlignedBytes);
  }
  return {given.data, layout.strides.rowStride, layout.strides.depthStride, batchStride};
}

// Padding, gates and groups change the matrices' sizes, and which of them have a batch stride.
void rereadStrides(const gemmtune_call& given, Translation& translation) {
  auto& [problemKey, call, rowMajor, tunedOnly] = translation;
  const auto stridesIn = [&key = problemKey, &shape = call.shape](const gemmtune_matrix& matrix,
                                                                  Operand operand) {
    const MatrixLayout layout = layoutOf(operand, key.type, shape);
    Strides strides =
        stridesOf(matrix, layout.rows, layout.columns, key.batched && !key.byPointers());
    if (layout.isDivided) strides.batch = 0;
    return strides;
  };
  call.shape.a = stridesIn(rowMajor ? given.b : given.a, Operand::A);
  call.shape.b = stridesIn(rowMajor ? given.a : given.b, Operand::B);
  call.shape.c = stridesIn(problemKey.readsC ? given.c : given.d, Operand::C);
  call.shape.d = stridesIn(given.d, Operand::D);
  if (problemKey.type.epilogue.outputE)
    call.epilogue.stridesE.batch = stridesIn(given.e, Operand::D).batch;
}

void requireAligned(const void* pointer, int bytes, std::string_view name) {
  if (pointer == nullptr) invalid("{} is null", name);
  if (reinterpret_cast<uintptr_t>(pointer) % bytes != 0)
    invalid("{} must be aligned to {} bytes", name, bytes);
}

const char* nameOfBlockScales(Operand operand, bool rowMajor) {
  return (operand == Operand::A) != rowMajor ? "block_scales_a" : "block_scales_b";
}

}  // namespace

[[gnu::noinline]] void readModelFeatures(const gemmtune_call& given, Translation& translation) {
  auto& [problemKey, call, rowMajor, tunedOnly] = translation;
  ProblemType& type = problemKey.type;
  if (std::max({given.m, given.n, given.k}) > kLongestFeatureExtent ||
      static_cast<double>(std::max(given.m, given.n)) * static_cast<double>(given.k) > 0x1p60) {
    invalid("A or B is larger than any memory");
  }
  const bool isMultipliedAsGiven =
      (rowMajor ? given.multiply_b : given.multiply_a) != GEMMTUNE_DEFAULT_TYPE;
  if (isPacked(type.a.stored) && !isMultipliedAsGiven) type.a.multiplied = type.b.stored;
  readGate(given, type, call);
  readGroups(given, rowMajor, type, call);
  const Shape sizes{call.shape.m, call.shape.n, given.batch, given.k};
  call.blockScalesA =
      readBlockScales(rowMajor ? given.block_scales_b : given.block_scales_a,
                      nameOfBlockScales(Operand::A, rowMajor), Operand::A, sizes, type);
  call.blockScalesB =
      readBlockScales(rowMajor ? given.block_scales_a : given.block_scales_b,
                      nameOfBlockScales(Operand::B, rowMajor), Operand::B, sizes, type);
  rereadStrides(given, translation);
}

void checkPointersOfFeatures(const Translation& translation) {
  const auto& [problemKey, call, rowMajor, tunedOnly] = translation;
  const ProblemType& type = problemKey.type;
  if (type.isGrouped()) requireAligned(call.groups.ends, sizeof(int32_t), "groups");
  if (call.shape.k == 0) return;
  const bool packed = isPacked(type.a.stored);
  if (packed && !problemKey.byPointers()) requireAligned(call.a, kAlignedBytes, "a packed weight");
  if (type.a.blocks.exists()) {
    requireAligned(call.blockScalesA.data, packed ? kAlignedBytes : bytesOf(type.a.blocks.type),
                   nameOfBlockScales(Operand::A, rowMajor));
  }
  if (type.b.blocks.exists()) {
    requireAligned(call.blockScalesB.data, bytesOf(type.b.blocks.type),
                   nameOfBlockScales(Operand::B, rowMajor));
  }
}

}  // namespace gemmtune
