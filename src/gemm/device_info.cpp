#include "gemm/device_info.h"

#include <charconv>
#include <optional>

#include "base/error.h"

namespace gemmtune {
namespace {

std::optional<int> numberAfter(std::string_view prefix, std::string_view text, int base = 10) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end() || number < 0) return std::nullopt;
  return number;
}

// From the compute capability tables of the CUDA programming guide. A device's own figures
// replace these.
Target nvidiaTarget(std::string name, int capability) {
  int sharedKiB = 99;
  if (capability < 80) sharedKiB = capability == 75 ? 64 : capability >= 70 ? 96 : 48;
  if (capability == 80 || capability == 87) sharedKiB = 163;
  if (capability >= 90 && capability < 120) sharedKiB = 227;
  return {.backend = Backend::Cuda,
          .architecture = std::move(name),
          .waveSize = 32,
          .maxSharedBytes = sharedKiB * 1024,
          .maxThreadsPerUnit = capability == 75  ? 1024
                               : sharedKiB == 99 ? 1536
                                                 : 2048,
          .asynchronousCopies = capability >= 80,
          .computeCapability = capability};
}

Target amdTarget(std::string name, int number) {
  return {.backend = Backend::Hip,
          .architecture = std::move(name),
          .waveSize = number < 0x1000 ? 64 : 32,
          .maxSharedBytes = (number == 0x950 ? 160 : 64) * 1024,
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
  const std::string name(architecture);
  if (name == "avx512") return {Backend::Cpu, name, 64, 32};
  if (name == "avx2") return {Backend::Cpu, name, 32, 16};
  if (name == "neon") return {Backend::Cpu, name, 16, 32};
  if (name == "plain") return {Backend::Cpu, name, 16, 16};
  if (const auto number = numberAfter("sm_", name); number >= 50)
    return nvidiaTarget(name, *number);
  if (const auto number = numberAfter("gfx", name, 16); number >= 0x800) {
    return amdTarget(name, *number);
  }
  throw InputError(
      "'{}' is not an architecture; valid are avx512, avx2, neon, plain, and GPUs named like "
      "sm_90 or gfx942",
      name);
}

}  // namespace gemmtune
