#include "runtime/api/prepacked_weight.h"

#include <fmt/core.h>

#include <memory>

#include "runtime/api/fields.h"

namespace gemmtune {
namespace {

std::string wordsForPrepacked(const PrepackedSizes& sizes) {
  return fmt::format("{} weight(s) of {} with {} outputs and {} inputs", sizes.batches,
                     nameOf(sizes.type), sizes.m, sizes.k);
}

}  // namespace

WeightToPrepack::WeightToPrepack(const gemmtune_call& given) {
  const bool rowMajor = isSet(given.order, "order");
  matrix_ = rowMajor ? given.b : given.a;
  if (matrix_.op == GEMMTUNE_PREPACKED) invalid("the weight is prepacked already");
  if (matrix_.type == GEMMTUNE_I4 || matrix_.type == GEMMTUNE_F4) {
    invalid("a 4-bit weight is packed by gemmtune_pack_weight() instead");
  }
  // The rest of the call need not be set, so the weight gets one of its own, with one token.
  gemmtune_call own = gemmtune_default_call();
  own.order = given.order;
  own.batch_mode = given.batch_mode;
  own.m = rowMajor ? 1 : given.m;
  own.n = rowMajor ? given.n : 1;
  own.k = given.k;
  own.batch = given.batch;
  own.a = own.b = {.type = matrix_.type, .ld = given.k};
  own.d = {.type = matrix_.type, .batch_stride = std::max(own.m, own.n)};
  (rowMajor ? own.b : own.a) = matrix_;
  Translation translation = translate(own);
  ProblemType& type = translation.problemKey.type;
  const Shape& shape = translation.call.shape;
  checkStrides(translation);
  transposed_ = type.a.transposed;
  strides_ = shape.a;
  sizes_ = prepackedSizesOf(type.a.stored, shape);
  type.a.prepacked = type.a.transposed = true;
  if (const auto reason = whyNotPrepackable(type)) invalid("{} is not supported", *reason);
  const auto padded = [](int64_t side) { return static_cast<double>(side) + kStripLineBytes; };
  if (padded(sizes_.m) * padded(sizes_.k) * static_cast<double>(sizes_.batches) > 0x1p56) {
    invalid("the weight is larger than any memory");
  }
  if (shape.m == 0 || shape.k == 0 || shape.batch == 0) invalid("the weight is empty");
}

size_t WeightToPrepack::bytes() const { return prepackedBytes(sizes_) + kStripLineBytes; }

gemmtune_matrix WeightToPrepack::prepackInto(void* memory, size_t bytes) const {
  if (matrix_.data == nullptr) invalid("the weight's data is null");
  if (memory == nullptr) invalid("memory is null");
  if (bytes < this->bytes()) {
    invalid("the prepacked weight needs {} bytes, and has {}", this->bytes(), bytes);
  }
  const MatrixLayout source{transposed_ ? sizes_.k : sizes_.m, transposed_ ? sizes_.m : sizes_.k,
                            sizes_.batches, strides_, bitsOf(sizes_.type)};
  const auto from = reinterpret_cast<uintptr_t>(matrix_.data);
  const auto to = reinterpret_cast<uintptr_t>(memory);
  if (from < to + this->bytes() && to < from + static_cast<uintptr_t>(source.spanBytes())) {
    invalid("memory overlaps the weight");
  }
  std::align(kStripLineBytes, 1, memory, bytes);
  prepack(sizes_, matrix_.data, strides_, transposed_, memory);
  // Kernels are chosen as for a dense weight with these strides.
  return {memory, matrix_.type, GEMMTUNE_PREPACKED, sizes_.k,
          sizes_.batches > 1 ? sizes_.m * sizes_.k : 0};
}

void checkPrepackedWeight(const Translation& translation, const OpenLibrary& library) {
  if (!translation.problemKey.type.a.prepacked) return;
  if (library.deviceInfo().target.backend != Backend::Cpu) {
    invalid("prepacked weights are only for CPUs, and this library is a GPU's");
  }
  const Call& call = translation.call;
  // A null weight is either not read, or is reported with the other null operands.
  if (call.a == nullptr) return;
  const auto held = sizesInHeader(call.a);
  if (!held)
    invalid("the weight's op is GEMMTUNE_PREPACKED, but gemmtune_prepack() did not write its data");
  const PrepackedSizes needed = prepackedSizesOf(translation.problemKey.type.a.stored, call.shape);
  if (*held != needed) {
    invalid("the call needs {}, but {} were prepacked", wordsForPrepacked(needed),
            wordsForPrepacked(*held));
  }
}

}  // namespace gemmtune
