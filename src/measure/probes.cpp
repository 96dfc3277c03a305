#include "measure/probes.h"

#include <fmt/core.h>

#include <algorithm>

namespace gemmtune {
namespace {

constexpr int64_t kGroupsPerUnit = 32;

int lanesOn(Backend backend) { return backend == Backend::Cpu ? 1 : 256; }

std::unique_ptr<LoadedKernel> loadProbe(Device& device, std::string_view binary,
                                        const char* entry) {
  const int lanes = lanesOn(device.info().target.backend);
  return device.load(binary, entry, {lanes, lanes * static_cast<int>(sizeof(double))});
}

int64_t elementsOf(const MatrixView& matrix) {
  return matrix.rows * matrix.columns * matrix.batches;
}

}  // namespace

std::string probeSource(Backend backend) {
  return fmt::format("constexpr int kProbeLanes = {};\n#include \"measure/source/probes.h\"\n",
                     lanesOn(backend));
}

Probes::Probes(Device& device, std::string_view binary)
    : device_(device),
      fill_(loadProbe(device, binary, "probe_fill")),
      scan_(loadProbe(device, binary, "probe_scan")),
      weigh_(loadProbe(device, binary, "probe_weigh")),
      compare_(loadProbe(device, binary, "probe_compare")),
      finding_(device.allocate(sizeof(Finding))) {}

void Probes::fill(const FillArguments& what) const {
  launch(*fill_, elementsOf(what.matrix) * what.copies, &what);
}

void Probes::weigh(const WeighArguments& what) const {
  launch(*weigh_, what.matrix.columns * what.matrix.batches, &what);
}

std::optional<int64_t> Probes::scan(const void* memory, int64_t bytes) const {
  const ScanArguments what{static_cast<const unsigned char*>(memory), bytes, newFinding()};
  launch(*scan_, bytes, &what);
  const auto finding = readFinding();
  return finding ? std::optional<int64_t>(finding->row) : std::nullopt;
}

std::optional<Finding> Probes::compare(CompareArguments what) const {
  what.finding = newFinding();
  launch(*compare_, elementsOf(what.d), &what);
  return readFinding();
}

void Probes::launch(const LoadedKernel& kernel, int64_t items, const void* arguments) const {
  if (items == 0) return;
  kernel.launch({std::min(items, device_.info().units * kGroupsPerUnit)}, arguments,
                device_.stream());
}

Finding* Probes::newFinding() const {
  device_.setBytes(finding_.get(), 0, sizeof(Finding));
  return reinterpret_cast<Finding*>(finding_.get());
}

std::optional<Finding> Probes::readFinding() const {
  Finding finding{};
  device_.read(&finding, finding_.get(), sizeof finding);
  return finding.count != 0 ? std::optional(finding) : std::nullopt;
}

}  // namespace gemmtune
