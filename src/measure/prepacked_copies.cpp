#include "measure/prepacked_copies.h"

#include <algorithm>
#include <cstring>

#include "base/rounding.h"
#include "gemm/prepacking.h"
#include "measure/peer.h"

namespace gemmtune {

PrepackedCopies::Copies PrepackedCopies::of(const Gemm& gemm, const Operands& operands) {
  // oneMKL asks for megabytes even for a small weight.
  constexpr int64_t kMostBytes = int64_t{1} << 30;
  const InputOperand& a = operands.subject().type.a;
  if (!a.prepacked) return {};
  const auto* const vendors = dynamic_cast<const CpuAlgorithm*>(&gemm);
  if (const auto known = forms_.find(vendors); known != forms_.end()) return known->second.copies;

  const Call call = operands.call(0);
  const PrepackedSizes sizes = prepackedSizesOf(a.stored, call.shape);
  const int64_t bytes =
      roundUp(vendors != nullptr ? vendors->packedBytes(call) : prepackedBytes(sizes), kGuardBytes);
  if (bytes == 0) return {};
  const int64_t count = std::clamp<int64_t>(kMostBytes / bytes, 1, operands.copies());
  const Memory memory = device_.allocate(count * bytes + kGuardBytes);
  std::memset(memory.get() + count * bytes, kPoisonByte, kGuardBytes);
  for (int64_t copy = 0; copy < count; ++copy) {
    std::byte* const to = memory.get() + copy * bytes;
    // A vendor's packed form may depend on its address.
    if (vendors != nullptr) {
      vendors->pack(call, to);
    } else if (copy == 0) {
      prepack(sizes, call.a, call.shape.a, a.transposed, to);
    } else {
      std::memcpy(to, memory.get(), bytes);
    }
  }
  return (forms_[vendors] = {memory, {memory.get(), bytes, count}}).copies;
}

}  // namespace gemmtune
