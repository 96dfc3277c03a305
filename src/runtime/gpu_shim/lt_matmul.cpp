#include "runtime/gpu_shim/lt_matmul.h"

#include <optional>
#include <utility>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// Bits of an epilogue. The GELU is the tanh form.
constexpr int32_t kRelu = 2;
constexpr int32_t kBias = 4;
constexpr int32_t kGelu = 32;

constexpr int32_t kScalarScale = 0;
constexpr int32_t kVectorScale = 3;
constexpr int32_t kScalePer1x128 = 4;
constexpr int32_t kScalePer128x128 = 5;

constexpr PassOnReason kMismatch = "its layouts do not fit together";
constexpr PassOnReason kUnknownScaleMode = "its scale mode is not one of ours";

gemmtune_matrix matrixOf(const void* data, const LtLayout& layout) {
  return {.data = data,
          .type = typeNumbered(layout.type),
          .ld = layout.ld,
          .batch_stride = layout.batchStride};
}

// Returns the rows and columns that take part in the product.
std::pair<int64_t, int64_t> sidesOf(const LtLayout& layout, gemmtune_op op) {
  if ((op & GEMMTUNE_TRANSPOSE) != 0) return {layout.columns, layout.rows};
  return {layout.rows, layout.columns};
}

PassOnReason setShape(gemmtune_call& call, const LtDescriptors& descriptors) {
  const auto& [operation, a, b, c, d] = descriptors;
  for (const LtLayout* layout : {&a, &b, &c, &d}) {
    if (layout->order != GEMMTUNE_COLUMN_MAJOR && layout->order != GEMMTUNE_ROW_MAJOR) {
      return "a matrix is in a tiled order";
    }
    if (layout->batch != d.batch) return kMismatch;
  }
  call.order = d.order;
  call.m = d.rows, call.n = d.columns, call.batch = d.batch;
  call.k = sidesOf(a, call.a.op).second;
  if (sidesOf(a, call.a.op).first != call.m || sidesOf(b, call.b.op) != std::pair{call.k, call.n} ||
      c.rows != call.m || c.columns != call.n) {
    return kMismatch;
  }
  if (readsC(call) && c.order != d.order) return "its C and D have different orders";
  // In the other order, a matrix is its own transpose.
  if (a.order != d.order) call.a.op ^= GEMMTUNE_TRANSPOSE;
  if (b.order != d.order) call.b.op ^= GEMMTUNE_TRANSPOSE;
  return checkLeadingDimensions(call);
}

PassOnReason setBias(gemmtune_call& call, const LtOperation& operation) {
  call.bias = operation.bias;
  if (call.bias == nullptr) return "its bias is null";
  const bool isGiven = operation.biasType != kLtTypeOfD;
  call.bias_type = isGiven ? typeNumbered(operation.biasType) : call.d.type;
  // Only a product of 8-bit floats can choose the bias's type, which defaults to D's only if that
  // has 16 bits.
  const bool isSure = isEightBitFloat(call.a.type)
                          ? call.bias_type == GEMMTUNE_F16 || call.bias_type == GEMMTUNE_BF16
                          : call.bias_type == call.d.type;
  return isSure ? nullptr : "the type of its bias is not one of ours";
}

PassOnReason setEpilogue(gemmtune_call& call, const LtOperation& operation) {
  if (operation.epilogue == kLtNoEpilogue) return nullptr;
  const int32_t activation = operation.epilogue & ~kBias;
  const bool isReal = call.compute_type == GEMMTUNE_F32 || call.compute_type == GEMMTUNE_F16 ||
                      call.compute_type == GEMMTUNE_F64;
  if ((operation.epilogue != kBias && activation != kRelu && activation != kGelu) || !isReal ||
      call.order != GEMMTUNE_COLUMN_MAJOR) {
    return "its epilogue is not one of ours";
  }
  if (activation != 0) call.activation = activation == kRelu ? GEMMTUNE_RELU : GEMMTUNE_GELU;
  return (operation.epilogue & kBias) != 0 ? setBias(call, operation) : nullptr;
}

// The scales are in cuBLASLt's layouts, which pad each column to a multiple of 16 bytes. `rows` is
// M or N.
std::optional<gemmtune_block_scales> blockScalesOf(const void* data, int32_t mode, int64_t rows,
                                                   int64_t k) {
  constexpr int64_t kBlock = 128;
  constexpr int64_t kAlignedScales = 4;
  const int64_t depth = ceilDiv(k, kBlock);
  gemmtune_block_scales scales{.data = data, .block_k = kBlock, .columns = depth};
  if (mode == kScalePer1x128 && rows % kAlignedScales == 0) {
    scales.block_rows = scales.row_stride = 1;
    scales.rows = scales.column_stride = rows;
  } else if (mode == kScalePer128x128) {
    scales.block_rows = kBlock;
    scales.rows = ceilDiv(rows, kBlock);
    scales.row_stride = roundUp(depth, kAlignedScales);
    scales.column_stride = 1;
  }
  return data != nullptr && scales.block_rows != 0 ? std::optional(scales) : std::nullopt;
}

PassOnReason setBlockScales(gemmtune_call& call, const LtOperation& operation) {
  const auto ofA = blockScalesOf(operation.scaleA, operation.scaleModeA, call.m, call.k);
  const auto ofB = blockScalesOf(operation.scaleB, operation.scaleModeB, call.n, call.k);
  if (!ofA || !ofB || (ofA->block_rows > 1 && ofB->block_rows > 1)) return kUnknownScaleMode;
  if (call.order != GEMMTUNE_COLUMN_MAJOR || call.a.op != GEMMTUNE_TRANSPOSE ||
      call.b.op != GEMMTUNE_AS_IS || call.batch != 1 || !isEightBitFloat(call.a.type) ||
      isEightBitFloat(call.d.type) || operation.scaleC != nullptr || operation.scaleD != nullptr ||
      operation.fastAccumulation != 0) {
    return "its block scales are not of one TN product of 8-bit floats, summed in fp32";
  }
  call.block_scales_a = *ofA;
  call.block_scales_b = *ofB;
  return nullptr;
}

PassOnReason setScales(gemmtune_call& call, const LtOperation& operation) {
  if (operation.scaleModeA == kScalePer1x128 || operation.scaleModeA == kScalePer128x128) {
    return setBlockScales(call, operation);
  }
  call.scale_a = operation.scaleA;
  call.scale_b = operation.scaleB;
  call.scale_d = operation.scaleD;
  const bool vectors = operation.scaleModeA == kVectorScale && call.scale_a != nullptr &&
                       call.scale_b != nullptr && call.order == GEMMTUNE_COLUMN_MAJOR;
  call.scale_mode = vectors ? GEMMTUNE_VECTORS : GEMMTUNE_SCALARS;
  const int32_t mode = vectors ? kVectorScale : kScalarScale;
  if (operation.scaleModeA != mode || operation.scaleModeB != mode) return kUnknownScaleMode;
  // What the scale of a wider matrix does is not documented.
  const bool scalesInputs = call.scale_a != nullptr || call.scale_b != nullptr;
  if ((scalesInputs && !isEightBitFloat(call.a.type)) ||
      (call.scale_d != nullptr && !isEightBitFloat(call.d.type)) ||
      (operation.scaleC != nullptr && readsC(call))) {
    return "it scales C, or a matrix of more than 8 bits";
  }
  return nullptr;
}

}  // namespace

PassOnReason describe(const LtArguments& arguments, const LtDescriptors& descriptors, int plain,
                      Compute compute, gemmtune_call& call) {
  const LtOperation& operation = descriptors.operation;
  if (operation.pointerMode != 0) return kScalarsOnGpu;
  call.a = matrixOf(arguments.a, descriptors.a);
  call.b = matrixOf(arguments.b, descriptors.b);
  call.c = matrixOf(arguments.c, descriptors.c);
  call.d = matrixOf(arguments.d, descriptors.d);
  // The scalars must not be read as a wider type than they have.
  const gemmtune_type scaleType = typeNumbered(operation.scaleType);
  if (scaleType == GEMMTUNE_DEFAULT_TYPE ||
      scaleType != scalarTypeOf(call.a.type, call.b.type, call.d.type, compute)) {
    return kUnknownTypes;
  }
  PassOnReason passOnReason = setArithmetic(call, compute, arguments.alpha, arguments.beta);
  if (passOnReason == nullptr)
    passOnReason = setOperations(call, plain, operation.opA, operation.opB);
  if (passOnReason == nullptr) passOnReason = setShape(call, descriptors);
  if (passOnReason == nullptr) passOnReason = setEpilogue(call, operation);
  if (passOnReason == nullptr) passOnReason = setScales(call, operation);
  return passOnReason;
}

}  // namespace gemmtune
