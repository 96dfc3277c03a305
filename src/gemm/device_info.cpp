#include "gemm/device_info.h"

#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "gemm/architecture.h"

namespace gemmtune {
namespace {

std::optional<int> numberAfter(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto number = parseNumber<int>(text.substr(prefix.size()));
  return number >= 0 ? number : std::nullopt;
}

Target nvidiaTarget(std::string name, int capability) {
  const NvidiaArchitecture row = nvidiaArchitecture(capability);
  return {.backend = Backend::Cuda,
          .architecture = std::move(name),
          .waveSize = 32,
          .maxSharedBytes = row.sharedKiB * 1024,
          .maxThreadsPerUnit = row.threadsPerSm,
          .asynchronousCopies = row.has(NvidiaFeature::CpAsync),
          .computeCapability = capability};
}

Target amdTarget(std::string name, const AmdArchitecture& row) {
  return {.backend = Backend::Hip,
          .architecture = std::move(name),
          .waveSize = row.simd.waveSize,
          .maxSharedBytes = row.ldsKiB * 1024,
          .maxThreadsPerUnit = 2048};
}

}  // namespace

std::string_view nameOf(Backend backend) {
  return backend == Backend::Cpu ? "cpu" : backend == Backend::Cuda ? "cuda" : "hip";
}

DeviceId DeviceId::parse(std::string_view text) {
  if (text == "cpu") return {};
  if (const auto index = numberAfter("cuda:", text)) return {Backend::Cuda, *index};
  if (const auto index = numberAfter("hip:", text)) return {Backend::Hip, *index};
  throw InputError("'{}' is not a device; a device is cpu, cuda:N or hip:N", text);
}

std::string DeviceId::text() const {
  return backend == Backend::Cpu ? "cpu" : fmt::format("{}:{}", nameOf(backend), index);
}

Target Target::named(std::string_view architecture) {
  // ROCm prints features after an AMD GPU's name. Our code objects load under any.
  const std::string name(architecture.starts_with("gfx")
                             ? architecture.substr(0, architecture.find(':'))
                             : architecture);
  if (name == "avx512") return {Backend::Cpu, name, 64, 32};
  if (name == "avx2") return {Backend::Cpu, name, 32, 16};
  if (name == "neon") return {Backend::Cpu, name, 16, 32};
  if (name == "plain") return {Backend::Cpu, name, 16, 16};
  if (const auto number = numberAfter("sm_", name); number >= 50)
    return nvidiaTarget(name, *number);
  if (const auto row = amdArchitecture(name)) return amdTarget(name, *row);
  throw InputError(
      "'{}' is not an architecture; valid are avx512, avx2, neon, plain, and GPUs named like "
      "sm_90 or gfx942",
      name);
}

}  // namespace gemmtune
