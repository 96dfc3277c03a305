#include "measure/buffers.h"

#include "measure/probes.h"

namespace gemmtune {
namespace {

constexpr int kTf32MantissaBits = 10;

BufferPlan matrixPlan(Operand operand, const Case& subject) {
  return {.present = true,
          .layout = layoutOf(operand, subject.type, subject.shape),
          .format = formatOf(typeOf(operand, subject.type)),
          .offset = subject.inputs.offsets.at(static_cast<size_t>(operand))};
}

BufferPlan holding(BufferPlan plan, Content content) {
  plan.filling = Filling::Content;
  plan.content = content;
  return plan;
}

BufferPlan factorPlan(Operand operand, DataType multiplied, Content content, const Case& subject) {
  BufferPlan plan = holding(matrixPlan(operand, subject), content);
  // Vendors may round to TF32 where we truncate.
  if (multiplied == DataType::TF32 && plan.format.mantissaBits > kTf32MantissaBits) {
    plan.format.mantissaBits = kTf32MantissaBits;
  }
  return plan;
}

MatrixLayout epilogueLayout(const EpilogueOperand& operand, const Case& subject) {
  using Extent = EpilogueOperand::Extent;
  const Shape& shape = subject.shape;
  const int bits = bitsOf(typeOf(operand, subject));
  if (operand.buffer == Buffer::E) {
    // Where D is padded, E is padded differently.
    const int64_t padding = shape.d.ld == shape.m ? 0 : 3;
    const int64_t ld = shape.m + padding;
    return {shape.m, shape.n, shape.batch, {1, ld, ld * shape.n + padding}, bits};
  }
  if (operand.extent == Extent::Matrix) return {shape.m, shape.n, shape.batch, shape.d, bits};
  const ProblemType& type = subject.type;
  const auto side = static_cast<VectorSide>(type.settingOf(*operand.op));
  const bool alongN =
      side == VectorSide::N || (side == VectorSide::Either && subject.inputs.alongN);
  if ((operand.extent == Extent::Side && !alongN) ||
      (operand.extent == Extent::Rows && type.a.scale == ScaleKind::Vector)) {
    return {shape.m, 1, 1, {1, 0, 0}, bits};
  }
  if (operand.extent == Extent::Side ||
      (operand.extent == Extent::Columns && type.b.scale == ScaleKind::Vector)) {
    return {1, shape.n, 1, {0, 1, 0}, bits};
  }
  return {1, 1, 1, {0, 0, 0}, bits};
}

BufferPlan epiloguePlan(const EpilogueOperand& operand, const Case& subject) {
  using Role = EpilogueOperand::Role;
  if (!subject.type.has(*operand.op)) return {};
  BufferPlan plan{.present = true,
                  .layout = epilogueLayout(operand, subject),
                  .format = formatOf(typeOf(operand, subject)),
                  .offset = isMatrix(operand.buffer) ? subject.inputs.offsets.back() : 0};
  if (operand.role == Role::Addend) return holding(plan, subject.inputs.c);
  if (operand.role == Role::Result) {
    // Poison would lose to any magnitude, and so hide that a maximum was not zeroed.
    return isMatrix(operand.buffer) ? plan : holding(plan, {Fill::Constant, plan.format.largest});
  }
  if (const double scale = scalarScaleOf(operand.buffer, subject.type); scale != 1) {
    return holding(plan, {Fill::Constant, scale});
  }
  plan.filling = Filling::Scales;
  return plan;
}

}  // namespace

BufferPlan planOf(Buffer buffer, const Case& subject) {
  const ProblemType& type = subject.type;
  const Inputs& inputs = subject.inputs;
  switch (buffer) {
    case Buffer::A:
      return factorPlan(Operand::A, type.a.multiplied, inputs.a, subject);
    case Buffer::B:
      return factorPlan(Operand::B, type.b.multiplied, inputs.b, subject);
    case Buffer::BlockScalesA:
    case Buffer::BlockScalesB:
      return {};
    case Buffer::C:
      if (!readsC(inputs)) return {};
      // In place, C only keeps what D held, for the reference.
      return holding(matrixPlan(inputs.inPlace ? Operand::D : Operand::C, subject), inputs.c);
    case Buffer::D:
      if (inputs.inPlace && readsC(inputs)) return planOf(Buffer::C, subject);
      return matrixPlan(Operand::D, subject);
    default:
      return epiloguePlan(kEpilogueOperands.at(positionInEpilogue(buffer)), subject);
  }
}

double scalarScaleOf(Buffer scale, const ProblemType& type) {
  if (scale == Buffer::ScaleA && type.a.scale == ScaleKind::Scalar) return 2;
  if (scale == Buffer::ScaleB && type.b.scale == ScaleKind::Scalar) return -1;
  if (scale == Buffer::ScaleC && type.epilogue.scaleCD) return -2;
  if (scale == Buffer::ScaleD && type.epilogue.scaleCD) return isInteger(type.compute) ? -1 : 0.5;
  return 1;
}

DataType typeOf(const EpilogueOperand& operand, const Case& subject) {
  const bool isChosen = operand.element == EpilogueOperand::Element::Bias;
  return typesOf(operand, subject.type).at(isChosen ? subject.inputs.biasType : 0);
}

DataType typeOf(Operand operand, const ProblemType& type) {
  if (operand == Operand::A) return type.a.stored;
  return operand == Operand::B ? type.b.stored : type.output;
}

}  // namespace gemmtune
