#include "runtime/cublas/torch_products.h"

#include "gemm/recipe.h"
#include "runtime/shim/torch_gpu_operators.h"

namespace gemmtune {
namespace {

constexpr PassOnReason kOtherTensors = "its tensors' types, sizes or strides are not ours";

bool isAligned(const gemmtune_matrix& matrix, int64_t elementBytes) {
  return (reinterpret_cast<uintptr_t>(matrix.data) | matrix.ld * elementBytes) % kAlignedBytes == 0;
}

// With scales the inputs are 8-bit floats that run along K, and else they are bf16.
bool takeMatrices(const GpuProduct& product, gemmtune_call& call) {
  const TensorView& left = *product.left;
  const TensorView& right = *product.right;
  const TensorView& result = *product.result;
  const auto a = left.matrix();
  const auto b = right.matrix();
  const auto d = result.matrix();
  if (!a || !b || !d) return false;
  call.order = GEMMTUNE_ROW_MAJOR;
  call.m = left.side(1).size, call.n = right.side(0).size, call.k = left.side(0).size;
  call.a = *a, call.b = *b, call.d = *d;
  const bool areInputs =
      product.leftScales ? (a->type == GEMMTUNE_F8 || a->type == GEMMTUNE_BF8) &&
                               b->type == GEMMTUNE_F8 && a->op == GEMMTUNE_AS_IS &&
                               b->op == GEMMTUNE_TRANSPOSE && isAligned(*a, 1) && isAligned(*b, 1)
                         : a->type == GEMMTUNE_BF16 && b->type == GEMMTUNE_BF16;
  return areInputs && right.side(1).size == call.k && result.side(1).size == call.m &&
         result.side(0).size == call.n && d->type == GEMMTUNE_BF16 && d->op == GEMMTUNE_AS_IS &&
         isAligned(*d, 2);
}

bool takeScales(const GpuProduct& product, gemmtune_call& call) {
  call.scale_mode = GEMMTUNE_VECTORS;
  call.scale_a = product.leftScales->data;
  call.scale_b = product.rightScales->data;
  return product.leftScales->type == GEMMTUNE_F32 && product.rightScales->type == GEMMTUNE_F32;
}

}  // namespace

PassOnReason describeGrouped(const GpuProduct& product, gemmtune_call& call) {
  if (!product.ends) return "it has no offsets";
  const TensorView& ends = *product.ends;
  call.groups = static_cast<const int32_t*>(ends.data);
  call.batch = ends.side(0).size;
  const bool dividesK = product.right->sizes.size() == 2;
  call.batch_mode = dividesK ? GEMMTUNE_RAGGED_K : GEMMTUNE_RAGGED_M;
  if (!takeMatrices(product, call) || product.bias || ends.type != GEMMTUNE_I32 ||
      !ends.isDense({call.batch}) || call.batch > kMostTorchGroups) {
    return kOtherTensors;
  }
  // PyTorch then wants groups of whole 16 bytes, so the routings that we draw could not time it.
  if (product.left->sizes.size() != 2 ||
      (dividesK ? call.a.op != GEMMTUNE_TRANSPOSE || call.b.op != GEMMTUNE_AS_IS
                : call.a.op != GEMMTUNE_AS_IS)) {
    return "its groups divide a contiguous side";
  }
  if ((dividesK ? product.result : product.right)->side(2).size != call.batch) return kOtherTensors;
  if (!product.leftScales) return nullptr;

  const TensorView& ofGroups = *product.rightScales;
  call.scale_b_stride = ofGroups.side(1).stride;
  const bool fits = takeScales(product, call) && product.leftScales->isDense({call.m}) &&
                    ofGroups.side(1).size == call.batch && ofGroups.side(0).size == call.n &&
                    ofGroups.side(0).stride == 1;
  return fits ? nullptr : kOtherTensors;
}

PassOnReason describeRowWise(const GpuProduct& product, gemmtune_call& call) {
  if (!takeMatrices(product, call) || !takeScales(product, call) ||
      !product.leftScales->isDense({call.m, 1}) || !product.rightScales->isDense({1, call.n})) {
    return kOtherTensors;
  }
  if (!product.bias) return nullptr;
  call.bias = product.bias->data;
  call.bias_side = GEMMTUNE_ALONG_N;
  return product.bias->type == GEMMTUNE_BF16 && product.bias->isDense({call.n}) ? nullptr
                                                                                : kOtherTensors;
}

PassOnReason describeInt4(const GpuProduct& product, int64_t groupSize, gemmtune_call& call) {
  const TensorView& left = *product.left;
  const TensorView& weight = *product.right;
  const TensorView& scales = *product.rightScales;
  if (weight.side(0).size != kTorchInt4Words) return "its weight does not have 8 inner K tiles";
  const int64_t m = left.side(1).size;
  const int64_t n = weight.side(3).size * kPackedRows;
  const int64_t k = left.side(0).size;
  if (!isTorchGroupSize(groupSize) || k % kPackedDepth != 0 || k % groupSize != 0 ||
      left.type != GEMMTUNE_BF16 || !left.isDense({m, k}) || weight.type != GEMMTUNE_I32 ||
      !weight.isDense({n / kPackedRows, k / kPackedDepth, kTorchInt4Lanes, kTorchInt4Words}) ||
      scales.type != GEMMTUNE_BF16 || !scales.isDense({k / groupSize, n, 2})) {
    return kOtherTensors;
  }
  call.order = GEMMTUNE_ROW_MAJOR;
  call.m = m, call.n = n, call.k = k;
  call.a = {left.data, GEMMTUNE_BF16, GEMMTUNE_AS_IS, k};
  call.b = {weight.data, GEMMTUNE_I4, GEMMTUNE_TRANSPOSE, k};
  call.d = {nullptr, GEMMTUNE_BF16, GEMMTUNE_AS_IS, n};
  call.block_scales_b = {.data = scales.data,
                         .type = GEMMTUNE_BF16,
                         .zero_point = GEMMTUNE_OFFSET_ZERO_POINT,
                         .block_rows = 1,
                         .block_k = groupSize,
                         .rows = n,
                         .columns = k / groupSize};
  return nullptr;
}

}  // namespace gemmtune
