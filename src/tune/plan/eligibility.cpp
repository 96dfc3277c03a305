#include "tune/plan/eligibility.h"

#include <algorithm>

#include "select/launch_plan.h"

namespace gemmtune {

std::optional<std::string> whyNotCountable(const Shape& shape) {
  double product = 1;
  for (const int64_t side : {shape.m, shape.n, shape.batch, shape.k}) {
    product *= static_cast<double>(std::max<int64_t>(side, 1));
  }
  if (product <= 0x1p56) return std::nullopt;
  return "its sizes, other than 0, multiply to more than 2^56";
}

std::optional<std::string_view> whyNotEligible(const Recipe& recipe, const Case& subject,
                                               const Settings& settings, const DeviceInfo& device) {
  if (const auto reason = whyNotServed(recipe, subject.shape, device)) return reason;
  // A CPU's workspace is bounded by its cache blocks, so MaxWorkspaceSize does not apply.
  if (recipe.hasCpuTasks()) return std::nullopt;
  const auto shifted = [&](size_t operand, DataType type) {
    return reinterpret_cast<const void*>(subject.inputs.offsets[operand] * bytesOf(type));
  };
  const Call call{subject.shape, shifted(0, subject.type.a.stored),
                  shifted(1, subject.type.b.stored)};
  const bool isTf32x3 = subject.type.a.multiplied == DataType::TF32x3;
  if (workspaceBytes(recipe, call, device.units) >
      std::max(settings.maxWorkspaceBytes, isTf32x3 ? settings.maxWorkspaceBytesOfTf32x3 : 0)) {
    return "it needs more workspace than MaxWorkspaceSize";
  }
  return std::nullopt;
}

}  // namespace gemmtune
