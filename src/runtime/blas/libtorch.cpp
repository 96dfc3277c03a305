#include "runtime/blas/libtorch.h"

#include <array>
#include <bit>

#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

// This leaves room for a release whose scalars are larger.
using RoomyScalar = std::array<TorchScalar, 4>;
using NegateScalar = RoomyScalar (*)(const RoomyScalar* scalar);

// A scalar's accessors are inline, so only its behaviour can confirm its layout.
bool hasOurScalars(NegateScalar negate) {
  const RoomyScalar integer{{{TorchScalar::kInteger, 3}}};
  const RoomyScalar real{{{TorchScalar::kReal, std::bit_cast<int64_t>(0.5)}}};
  return valueOf(negate(&integer).front()) == -3 && valueOf(negate(&real).front()) == -0.5;
}

}  // namespace

std::optional<double> valueOf(const TorchScalar& scalar) {
  if (scalar.kind == TorchScalar::kReal) return std::bit_cast<double>(scalar.bits);
  if (scalar.kind == TorchScalar::kInteger) return static_cast<double>(scalar.bits);
  return std::nullopt;
}

LibTorch::LibTorch(const void* address)
    : tensors_([&](const char* name) { return functionNear(address, name); }) {
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(functionNear(address, name));
    return function != nullptr;
  };
  NegateScalar negate = nullptr;
  isKnown_ = tensors_.isKnown() && find(context_, kTorchContext) &&
             find(usesOneDnn_, kTorchUsesOneDnn) && find(negate, "_ZNK3c106ScalarngEv") &&
             hasOurScalars(negate);
}

}  // namespace gemmtune
