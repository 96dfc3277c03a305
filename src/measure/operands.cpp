#include "measure/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/rounding.h"
#include "measure/routing.h"

namespace gemmtune {
namespace {

using enum Buffer;

constexpr int64_t kMostCopies = 1024;
constexpr int64_t kPointerBytes = sizeof(void*);

int64_t spanOf(const MatrixLayout& layout) { return static_cast<int64_t>(layout.spanBytes()); }

int64_t bytesOfGroups(const Case& subject) {
  return subject.type.isGrouped()
             ? roundUp(subject.shape.batch * int64_t{sizeof(int32_t)}, kGuardBytes)
             : 0;
}

// Views a packed weight as bytes, each of which is two valid codes. A column of the view holds
// kPackedRows of the weight's columns.
MatrixView bytesOfPacked(const MatrixView& weight) {
  constexpr int kBytesPerStep = kPackedRows / 2;
  return {weight.data,
          formatOf(DataType::I8),
          weight.rows * kBytesPerStep,
          weight.columns / kPackedRows,
          weight.batches,
          1,
          weight.columnStride * kBytesPerStep,
          weight.batchStride / 2};
}

}  // namespace

long double bytesOf(const Case& subject) {
  const Case called = withCapacity(subject);
  long double bytes = bytesOfGroups(subject);
  for (const Buffer buffer : kBuffers) bytes += planOf(buffer, called).layout.spanBytes();
  return bytes;
}

std::optional<std::string> whyNotMeasurable(const Case& subject, const DeviceInfo& device) {
  if (const long double bytes = bytesOf(subject); bytes > device.memoryBytes) {
    return fmt::format("its operands need {:.0f} bytes of memory, and the device has {}", bytes,
                       device.memoryBytes);
  }
  if (layoutOf(Operand::D, subject.type, subject.shape).overlaps()) {
    return "its strides make elements of D overlap";
  }
  return std::nullopt;
}

void Operands::load(const Case& given, Rotation rotation) {
  const Case& subject = subject_ = withCapacity(given);
  const auto copiesToFill = [&](int64_t bytes) {
    const int64_t copies = ceilDiv(rotation.bytes, std::max<int64_t>(bytes, 1));
    return std::clamp<int64_t>(std::max(copies, rotation.leastCopies), 1, kMostCopies);
  };
  int64_t inputBytes = 0;
  for (const Buffer buffer : {A, B, C}) inputBytes += spanOf(planOf(buffer, subject).layout);
  routings_ = routingCountOf(given, rotation.bytes);
  copies_ = roundUp(copiesToFill(inputBytes), routings_);

  int64_t total = 0;
  for (const Buffer buffer : kBuffers) {
    Region& next = regions_[static_cast<size_t>(buffer)];
    next.plan = planOf(buffer, subject);
    const MatrixLayout& layout = next.plan.layout;
    next.start = total;
    next.lead = kGuardBytes + layout.bytesOf(next.plan.offset);
    next.copyBytes = roundUp(next.lead + spanOf(layout) + kGuardBytes, kGuardBytes);
    // A large D beside small inputs would otherwise be copied hundreds of times.
    const bool rotates = (isMatrix(buffer) || isBlockScales(buffer)) && next.plan.present;
    next.copies = rotates ? std::min(copies_, copiesToFill(spanOf(layout))) : 1;
    total += next.copies * next.copyBytes;
    next.tables = total;
    if (hasTables(buffer)) {
      total += roundUp(next.copies * layout.batches * kPointerBytes, kGuardBytes);
    }
  }
  groupsStart_ = total;
  total += routings_ * bytesOfGroups(subject);
  arena_.reserve(total);
  if (!copiesOnHost()) device_.setBytes(arena_.data(), kPoisonByte, total);
  for (const Buffer buffer : kBuffers) {
    const Region& place = region(buffer);
    std::byte* const first = arena_.data() + place.start;
    if (copiesOnHost()) device_.setBytes(first, kPoisonByte, place.copyBytes);
    if (place.plan.filling != Filling::Poison) fill(buffer);
    for (int64_t copy = 1; copiesOnHost() && copy < place.copies; ++copy) {
      device_.write(first + copy * place.copyBytes, first, place.copyBytes);
    }
    if (hasTables(buffer)) writeTables(buffer);
  }
  writeGroups(given);
}

void Operands::writeGroups(const Case& given) {
  groups_.clear();
  if (bytesOfGroups(given) == 0) return;
  for (int64_t routing = routings_ - 1; routing >= 0; --routing) {
    groups_ = drawGroups(given, routing);
    device_.write(arena_.data() + groupsStart_ + routing * bytesOfGroups(given), groups_.data(),
                  std::ssize(groups_) * int64_t{sizeof(int32_t)});
  }
}

// All copies are alike, and a CPU copies one much sooner than it makes another. The few copies of a
// large size are each made, since its first launches are timed, and copying leaves the cache
// cleaner.
bool Operands::copiesOnHost() const {
  constexpr int64_t kManyCopies = 16;
  return device_.info().target.backend == Backend::Cpu && copies_ >= kManyCopies;
}

void Operands::fill(Buffer buffer) const {
  const Region& place = region(buffer);
  const Buffer contentOf = buffer == D ? C : buffer;
  const bool packed = buffer == A && isPacked(subject_.type.a.stored);
  probes_.fill({.matrix = packed ? bytesOfPacked(storedView(buffer)) : storedView(buffer),
                .copies = copiesOnHost() ? 1 : place.copies,
                .copyBytes = place.copyBytes,
                .filling = place.plan.filling,
                .fill = packed ? Fill::Random : place.plan.content.fill,
                .value = place.plan.content.value,
                .seed = subject_.inputs.seed * kBuffers.size() + static_cast<uint64_t>(contentOf),
                .zeroPoint = place.plan.zeroPoint});
}

bool Operands::hasTables(Buffer buffer) const {
  return subject_.type.grouping == Grouping::PointerBatch && isMatrix(buffer) &&
         region(buffer).plan.layout.batches > 0;
}

void Operands::writeTables(Buffer buffer) const {
  const Region& place = region(buffer);
  const MatrixView first = storedView(buffer);
  std::vector<const void*> pointers;
  for (int64_t copy = 0; copy < place.copies; ++copy) {
    for (int64_t batch = 0; batch < first.batches; ++batch) {
      pointers.push_back(first.data + copy * place.copyBytes +
                         place.plan.layout.bytesOf(batch * first.batchStride));
    }
  }
  device_.write(arena_.data() + place.tables, static_cast<const void*>(pointers.data()),
                std::ssize(pointers) * kPointerBytes);
}

std::byte* Operands::address(Buffer buffer, int64_t turn) const {
  const Region& place = region(buffer);
  if (!place.plan.present) return nullptr;
  return arena_.data() + place.start + turn % place.copies * place.copyBytes + place.lead;
}

void* Operands::argument(Buffer buffer, int64_t turn) const {
  if (!hasTables(buffer)) return address(buffer, turn);
  const Region& place = region(buffer);
  return arena_.data() + place.tables +
         turn % place.copies * place.plan.layout.batches * kPointerBytes;
}

BlockScales Operands::blockScales(Buffer buffer, int64_t turn) const {
  const BufferPlan& plan = region(buffer).plan;
  const auto [element, ld, batch] = plan.layout.strides;
  if (!plan.present) return {};
  BlockScales scales = buffer == BlockScalesA && isPacked(subject_.type.a.stored)
                           ? scaleLayoutOf(Operand::A, subject_.type, subject_.shape).strides
                           : BlockScales{nullptr, element, ld, batch};
  scales.data = address(buffer, turn);
  return scales;
}

Call Operands::call(int64_t turn) const {
  const Inputs& inputs = subject_.inputs;
  const Strides& e = region(E).plan.layout.strides;
  Call call{.shape = subject_.shape,
            .a = argument(A, turn),
            .b = argument(B, turn),
            .c = argument(C, turn),
            .d = argument(D, turn),
            .alpha = inputs.alpha,
            .beta = inputs.beta,
            .alphaImaginary = inputs.alphaImaginary,
            .betaImaginary = inputs.betaImaginary,
            .epilogue = {.biasType = inputs.biasType,
                         .alongN = inputs.alongN,
                         .activation = inputs.activation,
                         .activationP = inputs.activationP,
                         .activationQ = inputs.activationQ,
                         .stridesE = {e.element, e.ld, e.batch},
                         .gate = inputs.gate,
                         .roundingSeed = roundingSeedOf(inputs)},
            .stream = device_.stream(),
            .blockScalesA = blockScales(BlockScalesA, turn),
            .blockScalesB = blockScales(BlockScalesB, turn)};
  if (subject_.type.isGrouped()) {
    const auto strideOf = [&](Buffer buffer) { return region(buffer).plan.layout.strides.batch; };
    const std::byte* const groups =
        arena_.data() + groupsStart_ + turn % routings_ * bytesOfGroups(subject_);
    call.groups = {reinterpret_cast<const int*>(groups), strideOf(ScaleA), strideOf(ScaleB),
                   strideOf(AlphaVector), strideOf(Bias)};
  }
  for (const EpilogueOperand& operand : kEpilogueOperands) {
    call.epilogue[operand.buffer] = argument(operand.buffer, turn);
  }
  if (inputs.inPlace || !readsC(inputs)) {
    call.c = call.d;
    call.shape.c = call.shape.d;
  }
  return call;
}

MatrixView Operands::storedView(Buffer buffer) const {
  const BufferPlan& plan = region(buffer).plan;
  const MatrixLayout& layout = plan.layout;
  MatrixView view{reinterpret_cast<unsigned char*>(address(buffer, 0)),
                  plan.format,
                  layout.rows,
                  layout.columns,
                  layout.batches,
                  layout.strides.element,
                  layout.strides.ld,
                  layout.strides.batch};
  // Batches that come by pointers lie in reverse, so that a kernel cannot go by the stride.
  if (hasTables(buffer) && spanOf(layout) > 0) {
    view.data += layout.bytesOf((view.batches - 1) * view.batchStride);
    view.batchStride = -view.batchStride;
  }
  return view;
}

MatrixView Operands::view(Buffer buffer) const {
  const MatrixView view = storedView(buffer);
  const ProblemType& type = subject_.type;
  const bool turned = (buffer == A && type.a.transposed) || (buffer == B && type.b.transposed);
  return turned ? transposed(view) : view;
}

bool Operands::wroteOutside(Buffer output) const {
  const Region& place = region(output);
  if (!place.plan.present) return false;
  const MatrixLayout& layout = place.plan.layout;
  const std::byte* const start = arena_.data() + place.start;
  const int64_t span = spanOf(layout);
  if (span == layout.bytesOf(layout.rows * layout.columns * layout.batches)) {
    return probes_.scan(start, place.lead) || probes_.scan(start + place.lead + span, kGuardBytes);
  }
  probes_.fill({.matrix = storedView(output), .copies = 1, .filling = Filling::Poison});
  return probes_.scan(start, place.copyBytes).has_value();
}

}  // namespace gemmtune
