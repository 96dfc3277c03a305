#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "device/device.h"
#include "gemm/data_type.h"
#include "measure/source/probe_judge.h"

namespace gemmtune {

std::string probeSource(Backend backend);

NumberFormat formatOf(DataType type);

MatrixView transposed(MatrixView view);

// The kernels of measure/source/probes.h, loaded on a device.
class Probes {
 public:
  Probes(Device& device, std::string_view binary);

  void fill(const FillArguments& what) const;
  void weigh(const WeighArguments& what) const;
  // Returns the offset of a byte that is not poison, if there is one.
  std::optional<int64_t> scan(const void* memory, int64_t bytes) const;

  // Launches a small, ordinary kernel, such as a program runs between its GEMMs.
  void space() const;

  // Returns the steps of the reference.
  const ReferenceTiling& tiling() const;
  void decode(const DecodeArguments& what) const;
  void multiply(const MultiplyArguments& what) const;
  void judge(const JudgeArguments& what) const;

  // There is one Finding at a time, which this resets.
  Finding* newFinding() const;
  Finding readFinding() const;

 private:
  void launch(const LoadedKernel& kernel, int64_t items, const void* arguments) const;

  Device& device_;
  std::unique_ptr<LoadedKernel> fill_, scan_, weigh_, decode_, multiply_, judge_, spacer_;
  Memory finding_, spaced_;
};

}  // namespace gemmtune
