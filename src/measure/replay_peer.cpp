#include "measure/replay_peer.h"

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/shared_library.h"
#include "measure/replay.h"
#include "measure/torch_peer.h"
#include "runtime/shim/settings.h"
#include "runtime/shim/torch_gpu_operators.h"

namespace gemmtune {
namespace {

// Of a number that fp16 holds exactly.
int32_t bitsOfHalf(double value) {
  const double magnitude = std::abs(value);
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto significand = static_cast<int32_t>(std::lrint(std::ldexp(magnitude, 10 - exponent)));
  return (std::signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) + significand;
}

// A stream of one HIP runtime means nothing to another.
void requireOneHipRuntime(const SharedLibrary& library, const std::string& path) {
  const auto ours = loadedLibrary("libamdhip64");
  if (!ours || library.find("hipGetDevice") != SharedLibrary(*ours).find("hipGetDevice")) {
    throw Error("{} uses another HIP runtime than this process does", path);
  }
}

}  // namespace

void requireSuccess(int status, const std::string& function) {
  if (status != 0) throw Error("{} failed with status {}", function, status);
}

std::optional<int> rocblasNumberOf(DataType type) {
  using enum DataType;
  static const std::map<DataType, int> kNumbers{{F16, 150},        {F32, 151}, {F64, 152},
                                                {ComplexF32, 154}, {I8, 160},  {I32, 162},
                                                {ComplexF64, 155}, {BF16, 168}};
  const auto found = kNumbers.find(storageOf(type));
  return found != kNumbers.end() ? std::optional(found->second) : std::nullopt;
}

int operationNumberOf(const Route& route, const ProblemType& type, bool transposed,
                      bool conjugated) {
  const int plain = route.device.backend == Backend::Cuda ? 0 : 111;
  if (!transposed) return plain;
  return plain + (conjugated && isComplex(type.compute) ? 2 : 1);
}

Scalar vendorScalarOf(const ProblemType& type, double real, double imaginary) {
  if (type.compute == DataType::F16) return {.integer = bitsOfHalf(real)};
  return scalarOf(type.compute, real, imaginary);
}

bool hasVendorOperands(const Case& subject) {
  const ProblemType& type = subject.type;
  const Shape& shape = subject.shape;
  for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
    if (strides.element != 1) return false;
  }
  return flopsOf(shape) != 0 && !conjugatesAlone(type) && vendorNumberOf(type.a.stored) &&
         vendorNumberOf(type.b.stored) && vendorNumberOf(type.output) &&
         vendorNumberOf(type.compute);
}

void loadReplayedLibrary(const Route& route) { const SharedLibrary kept(route.vendor->object); }

std::unique_ptr<Peer> openReplayPeer(const Route& route, Device& device) {
  const auto& [function, object, id] = *route.vendor;
  if (route.device.backend == Backend::Cpu ||
      route.device.backend != device.info().target.backend) {
    throw Error("{} cannot be replayed on {}", function, device.info().name);
  }
  SharedLibrary library(object);
  if (isTorchOperator(function)) {
    return openTorchPeer(object, device, route.settings[gpu_setting::kFastAccumulation] != 0);
  }
  if (route.device.backend == Backend::Hip) requireOneHipRuntime(library, object);
  return (function.ends_with("LtMatmul") ? openLtReplay : openBlasReplay)(route,
                                                                          std::move(library));
}

}  // namespace gemmtune
