#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "device/device.h"
#include "measure/source/probe_arguments.h"

namespace gemmtune {

std::string probeSource(Backend backend);

// The kernels of measure/source/probes.h, loaded on a device.
class Probes {
 public:
  Probes(Device& device, std::string_view binary);

  void fill(const FillArguments& what) const;
  void weigh(const WeighArguments& what) const;
  // The offset of a byte that is not poison, if there is one.
  std::optional<int64_t> scan(const void* memory, int64_t bytes) const;
  // An element that is out of tolerance, if there is one.
  std::optional<Finding> compare(CompareArguments what) const;

 private:
  void launch(const LoadedKernel& kernel, int64_t items, const void* arguments) const;
  Finding* newFinding() const;
  std::optional<Finding> readFinding() const;

  Device& device_;
  std::unique_ptr<LoadedKernel> fill_, scan_, weigh_, compare_;
  Memory finding_;
};

}  // namespace gemmtune
