#include "runtime/blas/torch_product.h"

#include <algorithm>
#include <cstdint>

namespace gemmtune {
namespace {

constexpr int64_t kTensorElementBytes = 2;

bool mayOverlap(const TensorView& one, const TensorView& other) {
  const auto beginOf = [](const TensorView& tensor) {
    return reinterpret_cast<uintptr_t>(tensor.data);
  };
  const auto endOf = [&](const TensorView& tensor) {
    int64_t elements = 1;
    for (size_t side = 0; side < tensor.sizes.size(); ++side) {
      elements += (tensor.sizes[side] - 1) * tensor.strides[side];
    }
    return beginOf(tensor) + elements * kTensorElementBytes;
  };
  return beginOf(one) < endOf(other) && beginOf(other) < endOf(one);
}

// `call` has all the rest, and D still has the op that matrix() gave it.
bool takeAddend(const TensorProduct& product, const TensorView& addend, gemmtune_call& call) {
  const TensorSide columns = addend.side(0);
  const TensorSide rows = addend.side(1);
  if (addend.type != call.d.type || addend.sizes.size() > 2 || columns.size != call.n) return false;
  if (rows.size != 1 && rows.size != call.m) return false;
  const bool inPlace = addend.data == product.result.data &&
                       std::ranges::equal(addend.sizes, product.result.sizes) &&
                       std::ranges::equal(addend.strides, product.result.strides);
  if (!inPlace && mayOverlap(addend, product.result)) return false;
  if (product.beta == 0) return true;

  // A single row counts as C only if it has two dimensions, so a layer's bias is one at every M.
  const bool isRow = rows.stride == 0 || rows.size != call.m;
  if (isRow) {
    call.bias = addend.data;
    call.bias_side = GEMMTUNE_ALONG_N;
    return columns.stride == 1 && product.beta == 1;
  }
  const auto c = addend.matrix();
  if (!c || c->op != call.d.op) return false;
  call.c = *c;
  call.c.op = GEMMTUNE_AS_IS;
  call.beta = product.beta;
  return true;
}

}  // namespace

std::optional<gemmtune_call> callOf(const TensorProduct& product) {
  const auto a = product.left.matrix();
  const auto b = product.right.matrix();
  const auto d = product.result.matrix();
  if (!a || !b || !d || b->type != a->type || d->type != a->type ||
      mayOverlap(product.left, product.result) || mayOverlap(product.right, product.result)) {
    return std::nullopt;
  }
  gemmtune_call call = gemmtune_default_call();
  call.order = GEMMTUNE_ROW_MAJOR;
  call.m = product.left.side(1).size;
  call.n = product.right.side(0).size;
  call.k = product.left.side(0).size;
  call.batch = product.result.side(2).size;
  call.a = *a;
  call.b = *b;
  call.d = *d;
  call.alpha = product.alpha;
  if (product.addend && !takeAddend(product, *product.addend, call)) return std::nullopt;
  if (call.d.op == GEMMTUNE_TRANSPOSE) {
    call.order = GEMMTUNE_COLUMN_MAJOR;
    for (gemmtune_matrix* matrix : {&call.a, &call.b, &call.d}) matrix->op ^= GEMMTUNE_TRANSPOSE;
  }
  return call;
}

}  // namespace gemmtune
