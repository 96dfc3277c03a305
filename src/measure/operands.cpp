#include "measure/operands.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/rounding.h"

namespace gemmtune {
namespace {

using enum Operand;

constexpr int64_t kMostCopies = 1024;

// With beta 0 there is no C. In place, C only keeps what D held, for the reference.
MatrixLayout usedLayoutOf(Operand operand, const Case& subject) {
  MatrixLayout layout = layoutOf(operand, subject.type, subject.shape);
  if (operand == C && subject.inputs.inPlace) layout = layoutOf(D, subject.type, subject.shape);
  if (operand == C && subject.inputs.beta == 0) layout.batches = 0;
  return layout;
}

int64_t spanOf(const MatrixLayout& layout) { return static_cast<int64_t>(layout.spanBytes()); }

}  // namespace

long double bytesOf(const Case& subject) {
  long double bytes = 0;
  for (const Operand operand : {A, B, C, D}) bytes += usedLayoutOf(operand, subject).spanBytes();
  return bytes;
}

std::optional<std::string> whyNotMeasurable(const Case& subject, const DeviceInfo& device) {
  if (const long double bytes = bytesOf(subject); bytes > device.memoryBytes) {
    return fmt::format("its operands need {:.0f} bytes of memory, and the device has {}", bytes,
                       device.memoryBytes);
  }
  if (layoutOf(D, subject.type, subject.shape).overlaps()) {
    return "its strides make elements of D overlap";
  }
  return std::nullopt;
}

void Operands::load(const Case& subject, Rotation rotation) {
  subject_ = subject;
  const auto copiesToFill = [&](int64_t bytes) {
    const int64_t copies = ceilDiv(rotation.bytes, std::max<int64_t>(bytes, 1));
    return std::clamp<int64_t>(std::max(copies, rotation.leastCopies), 1, kMostCopies);
  };
  int64_t inputBytes = 0;
  for (const Operand operand : {A, B, C}) inputBytes += spanOf(usedLayoutOf(operand, subject));
  copies_ = copiesToFill(inputBytes);

  int64_t total = 0;
  for (const Operand operand : {A, B, C, D}) {
    const auto index = static_cast<size_t>(operand);
    Region& next = regions_[index];
    next.layout = usedLayoutOf(operand, subject);
    next.start = total;
    next.lead = kGuardBytes + subject.inputs.offsets[index] * next.layout.elementBytes;
    next.copyBytes = roundUp(next.lead + spanOf(next.layout) + kGuardBytes, kGuardBytes);
    // A large D beside small inputs would otherwise be copied hundreds of times.
    next.copies = std::min(copies_, copiesToFill(spanOf(next.layout)));
    total += next.copies * next.copyBytes;
  }
  arena_.reserve(total);
  device_.setBytes(arena_.data(), kPoisonByte, total);

  fill(A, A, subject.inputs.a);
  fill(B, B, subject.inputs.b);
  fill(C, C, subject.inputs.c);
  if (subject.inputs.inPlace && subject.inputs.beta != 0) fill(D, C, subject.inputs.c);
}

void Operands::fill(Operand operand, Operand contentOf, Content content) const {
  const Region& place = region(operand);
  probes_.fill({.matrix = storedView(operand),
                .copies = place.copies,
                .copyStride = place.copyBytes / place.layout.elementBytes,
                .fill = content.fill,
                .value = content.value,
                .seed = subject_.inputs.seed * 4 + static_cast<uint64_t>(contentOf)});
}

std::byte* Operands::address(Operand operand, int64_t turn) const {
  const Region& place = region(operand);
  return arena_.data() + place.start + turn % place.copies * place.copyBytes + place.lead;
}

Call Operands::call(int64_t turn) const {
  const Inputs& inputs = subject_.inputs;
  Call call{.shape = subject_.shape,
            .a = address(A, turn),
            .b = address(B, turn),
            .c = address(C, turn),
            .d = address(D, turn),
            .alpha = inputs.alpha,
            .beta = inputs.beta,
            .stream = device_.stream()};
  if (inputs.inPlace || inputs.beta == 0) {
    call.c = call.d;
    call.shape.c = call.shape.d;
  }
  return call;
}

MatrixView Operands::storedView(Operand operand) const {
  const MatrixLayout& layout = region(operand).layout;
  return {reinterpret_cast<float*>(address(operand, 0)),
          layout.rows,
          layout.columns,
          layout.batches,
          layout.strides.element,
          layout.strides.ld,
          layout.strides.batch};
}

MatrixView Operands::view(Operand operand) const {
  MatrixView view = storedView(operand);
  if ((operand == A && subject_.type.transposeA) || (operand == B && subject_.type.transposeB)) {
    std::swap(view.rows, view.columns);
    std::swap(view.rowStride, view.columnStride);
  }
  return view;
}

bool Operands::wroteOutsideD() const {
  const Region& place = region(D);
  const MatrixLayout& layout = place.layout;
  const std::byte* const start = arena_.data() + place.start;
  const int64_t span = spanOf(layout);
  if (span == layout.rows * layout.columns * layout.batches * layout.elementBytes) {
    return probes_.scan(start, place.lead) || probes_.scan(start + place.lead + span, kGuardBytes);
  }
  probes_.fill({.matrix = storedView(D), .copies = 1, .poison = true});
  return probes_.scan(start, place.copyBytes).has_value();
}

}  // namespace gemmtune
