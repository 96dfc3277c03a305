#include "measure/invariance_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace gemmtune {
namespace {

// The reference takes milliseconds for these.
constexpr double kSmallCpuFlops = 1e7;
constexpr double kSmallGpuFlops = 2e9;

struct ColumnRange {
  int64_t first, count;
};

std::vector<ColumnRange> rangesOf(const Case& subject, Backend backend) {
  const int64_t n = subject.shape.n;
  std::vector<ColumnRange> ranges{{0, 1}, {n - 1, 1}, {n / 3, std::min<int64_t>(n - n / 3, 7)}};
  if (flopsOf(subject.shape) <= (backend == Backend::Cpu ? kSmallCpuFlops : kSmallGpuFlops))
    ranges.insert(ranges.end(), {{n / 2, n - n / 2}, {0, n}});
  // With arrays of pointers, a range can start only at the first column.
  if (subject.type.grouping == Grouping::PointerBatch) {
    for (ColumnRange& range : ranges) range.first = 0;
  }
  return ranges;
}

// Returns the call that a program with only those columns would make. Outputs other than D receive
// them at their start.
Call callOfColumns(Call call, const Case& subject, ColumnRange range) {
  const auto advance = [&](const void* data, Buffer buffer) -> const void* {
    if (data == nullptr) return nullptr;
    const MatrixLayout layout = planOf(buffer, subject).layout;
    const bool turned = buffer == Buffer::B && subject.type.b.transposed;
    const int64_t stride = turned ? layout.strides.element : layout.strides.ld;
    return static_cast<const std::byte*>(data) + layout.bytesOf(range.first * stride);
  };
  call.shape.n = range.count;
  call.b = advance(call.b, Buffer::B);
  call.c = advance(call.c, readsC(subject.inputs) ? Buffer::C : Buffer::D);
  call.d = const_cast<void*>(advance(call.d, Buffer::D));
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    if (operand.role == EpilogueOperand::Role::Result) continue;
    call.epilogue[operand.buffer] = advance(call.epilogue[operand.buffer], operand.buffer);
  }
  return call;
}

// Reads those columns of the last batch into contiguous memory.
std::vector<std::byte> readColumns(Device& device, const MatrixView& d, int64_t elementBytes,
                                   ColumnRange range) {
  const int64_t start = (d.batches - 1) * d.batchStride + range.first * d.columnStride;
  const int64_t span = (d.rows - 1) * d.rowStride + (range.count - 1) * d.columnStride + 1;
  std::vector<std::byte> stored(span * elementBytes);
  device.read(stored.data(), d.data + start * elementBytes, std::ssize(stored));
  if (d.rowStride == 1 && d.columnStride == d.rows) return stored;
  std::vector<std::byte> dense(d.rows * range.count * elementBytes);
  for (int64_t index = 0; index < d.rows * range.count; ++index) {
    const int64_t place = index % d.rows * d.rowStride + index / d.rows * d.columnStride;
    std::memcpy(&dense[index * elementBytes], &stored[place * elementBytes], elementBytes);
  }
  return dense;
}

}  // namespace

Case withRoundingInputs(Case subject) {
  Inputs& inputs = subject.inputs;
  inputs.a = inputs.b = inputs.c = Content{};
  inputs.inPlace = false;
  const bool whole = isInteger(subject.type.compute);
  if (inputs.alpha != 1) inputs.alpha = whole ? 3 : 1.1;
  if (inputs.beta != 0) inputs.beta = whole ? -2 : -0.7;
  inputs.alphaImaginary = isComplex(subject.type.compute) ? 0.3 : 0;
  inputs.betaImaginary = inputs.beta != 0 ? inputs.alphaImaginary : 0;
  return subject;
}

std::vector<Case> invarianceCasesOf(const ProblemType& type, const DeviceInfo& device) {
  const bool cpu = device.target.backend == Backend::Cpu;
  const int64_t m = cpu ? 80 : 336;
  const int64_t n = cpu ? 29 : 304;
  const int64_t k = 1104;
  const Activation activation = type.epilogue.activation ? Activation::Gelu : Activation::None;
  const Inputs rounding{.alpha = 2, .beta = type.useBeta ? 2.0 : 0.0, .activation = activation};
  const auto caseOf = [&](const Shape& shape, const Inputs& inputs) {
    return withRoundingInputs({type, shape, inputs});
  };
  std::vector cases{caseOf(denseShape(type, m, n, 1, k), {}),
                    caseOf(denseShape(type, m, n, 1, k / 2), rounding),
                    caseOf(denseShape(type, m - 13, n - 3, 2, k / 2 + 3), rounding),
                    caseOf(denseShape(type, m - 13, n - 3, 1, 48), {})};
  cases[2].inputs.offsets = {1, 1, 1, 1};
  cases[2].inputs.alongN = true;
  // Zeros, as of padding, have a sign too.
  cases[3].inputs.b = {Fill::Constant, 0};
  cases[3].inputs.alpha = -1;
  // Each workgroup that loops takes several tiles.
  if (!cpu) cases.push_back(caseOf(denseShape(type, 528, 80 * int64_t{device.units}, 1, 144), {}));
  return cases;
}

std::optional<std::string> findChangedBits(const Gemm& gemm, const Gemm& reference,
                                           const Case& subject, const Operands& operands,
                                           Arena& workspace, Device& device) {
  const Shape& shape = subject.shape;
  if (shape.m == 0 || shape.n == 0 || shape.batch == 0) return std::nullopt;
  const MatrixView d = operands.view(Buffer::D);
  const MatrixLayout layout = planOf(Buffer::D, subject).layout;
  const int64_t elementBytes = layout.bytesOf(1);
  const auto run = [&](const Gemm& runner, ColumnRange range) {
    // Batches that come by pointers lie in reverse.
    device.setBytes(d.data + std::min<int64_t>((d.batches - 1) * d.batchStride, 0) * elementBytes,
                    kPoisonByte, static_cast<int64_t>(layout.spanBytes()));
    Call call = callOfColumns(operands.call(0), subject, range);
    call.workspaceBytes = runner.workspaceBytes(call);
    workspace.reserve(call.workspaceBytes);
    call.workspace = workspace.data();
    device.record([&] { runner.run(call); })();
  };

  const std::vector<ColumnRange> ranges = rangesOf(subject, device.info().target.backend);
  run(gemm, {0, shape.n});
  std::vector<std::vector<std::byte>> whole;
  whole.reserve(ranges.size());
  for (const ColumnRange range : ranges) {
    whole.push_back(readColumns(device, d, elementBytes, range));
  }
  for (const Gemm* const runner : {&gemm, &reference}) {
    for (size_t index = 0; index < ranges.size(); ++index) {
      const ColumnRange range = ranges[index];
      run(*runner, range);
      const std::vector<std::byte> alone = readColumns(device, d, elementBytes, range);
      if (std::memcmp(alone.data(), whole[index].data(), alone.size()) == 0) continue;
      const int64_t element =
          (std::ranges::mismatch(alone, whole[index]).in1 - alone.begin()) / elementBytes;
      return fmt::format("it is not batch-invariant: D[{}, {}] has other bits {} with N = {}",
                         element % shape.m, range.first + element / shape.m,
                         runner == &gemm ? "in a call" : "from the reference solution",
                         range.count);
    }
  }
  return std::nullopt;
}

}  // namespace gemmtune
