#include "measure/probes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>

#include "base/error.h"
#include "base/rounding.h"

namespace gemmtune {
namespace {

constexpr int64_t kBlocksPerSm = 32;

int threadsOn(Backend backend) { return backend == Backend::Cpu ? 1 : 256; }

std::unique_ptr<LoadedKernel> loadProbe(Device& device, std::string_view binary,
                                        const char* entry) {
  const int threads = threadsOn(device.info().target.backend);
  return device.load(binary, entry, {threads, threads * static_cast<int>(sizeof(double))});
}

int64_t elementsOf(const MatrixView& matrix) {
  return matrix.rows * matrix.columns * matrix.batches;
}

}  // namespace

std::string probeSource(Backend backend) {
  return fmt::format("{}constexpr int kProbeThreads = {};\n#include \"measure/source/probes.h\"\n",
                     backend == Backend::Cpu ? "#define GEMMTUNE_PROBES_ON_CPU\n" : "",
                     threadsOn(backend));
}

NumberFormat formatOf(DataType type) {
  if (type == DataType::I64) throw Error("{} operands cannot be measured", nameOf(type));
  // The probes include no header of the host's, so they have an enumeration of their own.
  using Kind = NumberEncoding::Kind;
  static_assert(static_cast<NumberKind>(Kind::Exponent) == NumberKind::Exponent);
  const NumberEncoding& encoding = traitsOf(type).encoding;
  return {.kind = static_cast<NumberKind>(encoding.kind),
          .bytes = encoding.bits / 8,
          .parts = traitsOf(type).parts,
          .mantissaBits = encoding.mantissaBits,
          .bias = encoding.exponentBias,
          .saturates = isInteger(type) || isEightBitFloat(type),
          .largest = encoding.largest};
}

MatrixView transposed(MatrixView view) {
  std::swap(view.rows, view.columns);
  std::swap(view.rowStride, view.columnStride);
  return view;
}

Probes::Probes(Device& device, std::string_view binary)
    : device_(device),
      fill_(loadProbe(device, binary, "probe_fill")),
      scan_(loadProbe(device, binary, "probe_scan")),
      weigh_(loadProbe(device, binary, "probe_weigh")),
      decode_(loadProbe(device, binary, "probe_decode")),
      multiply_(loadProbe(device, binary, "probe_multiply")),
      judge_(loadProbe(device, binary, "probe_judge")),
      spacer_(device.load(binary, "probe_spacer", {threadsOn(device.info().target.backend)})),
      finding_(device.allocate(sizeof(Finding))) {
  const int64_t bytes = sizeof(float) * kSpacerBlocks * threadsOn(device.info().target.backend);
  spaced_ = device.allocate(bytes);
  device.setBytes(spaced_.get(), 0, bytes);
}

void Probes::space() const {
  const SpacerArguments what{reinterpret_cast<float*>(spaced_.get())};
  spacer_->launch({kSpacerBlocks}, &what, device_.stream());
}

void Probes::fill(const FillArguments& what) const {
  launch(*fill_, elementsOf(what.matrix) * what.copies, &what);
}

void Probes::weigh(const WeighArguments& what) const {
  launch(*weigh_, what.matrix.columns * what.matrix.batches, &what);
}

std::optional<int64_t> Probes::scan(const void* memory, int64_t bytes) const {
  const ScanArguments what{static_cast<const unsigned char*>(memory), bytes, newFinding()};
  launch(*scan_, bytes, &what);
  const Finding finding = readFinding();
  return finding.count != 0 ? std::optional<int64_t>(finding.row) : std::nullopt;
}

const ReferenceTiling& Probes::tiling() const {
  return device_.info().target.backend == Backend::Cpu ? kCpuTiling : kGpuTiling;
}

void Probes::decode(const DecodeArguments& what) const {
  const int64_t tiles = ceilDiv(what.rows.count, tiling().columns) * what.batches.count;
  launch(*decode_, tiles * ceilDiv(what.depth.count, kStepsDecodedTogether), &what);
}

void Probes::multiply(const MultiplyArguments& what) const {
  const int64_t tiles =
      ceilDiv(what.rows, tiling().rows) * ceilDiv(what.columns, tiling().columns) * what.batches;
  launch(*multiply_, tiles * ceilDiv(what.depth, tiling().depthPerItem), &what);
}

void Probes::judge(const JudgeArguments& what) const {
  launch(*judge_, what.columns.count * what.batches.count, &what);
}

void Probes::launch(const LoadedKernel& kernel, int64_t items, const void* arguments) const {
  if (items == 0) return;
  kernel.launch({std::min(items, device_.info().units * kBlocksPerSm)}, arguments,
                device_.stream());
}

Finding* Probes::newFinding() const {
  device_.setBytes(finding_.get(), 0, sizeof(Finding));
  return reinterpret_cast<Finding*>(finding_.get());
}

Finding Probes::readFinding() const {
  Finding finding{};
  device_.read(&finding, finding_.get(), sizeof finding);
  return finding;
}

}  // namespace gemmtune
