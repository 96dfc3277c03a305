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

// Where D is padded, E is padded differently.
BufferPlan planOfE(const Case& subject) {
  const Shape& shape = subject.shape;
  const DataType type = subject.type.epilogue.typeE;
  const int64_t padding = shape.d.ld == shape.m ? 0 : 3;
  const int64_t ld = shape.m + padding;
  return {.present = true,
          .layout = {shape.m, shape.n, shape.batch, {1, ld, ld * shape.n + padding}, bytesOf(type)},
          .format = formatOf(type),
          .offset = subject.inputs.offsets.back()};
}

// With no side it is one value.
BufferPlan vectorPlan(VectorSide side, DataType type, const Case& subject) {
  BufferPlan plan{.present = true,
                  .layout = {1, 1, 1, {0, 0, 0}, bytesOf(type)},
                  .format = formatOf(type),
                  .filling = Filling::Scales};
  if (side == VectorSide::N || (side == VectorSide::Either && subject.inputs.alongN)) {
    plan.layout.columns = subject.shape.n;
    plan.layout.strides.ld = 1;
  } else if (side != VectorSide::None) {
    plan.layout.rows = subject.shape.m;
    plan.layout.strides.element = 1;
  }
  return plan;
}

BufferPlan scalarPlan(double value, const Case& subject) {
  return holding(vectorPlan(VectorSide::None, subject.type.compute, subject),
                 {Fill::Constant, value});
}

}  // namespace

BufferPlan planOf(Buffer buffer, const Case& subject) {
  const ProblemType& type = subject.type;
  const Epilogue& epilogue = type.epilogue;
  const Inputs& inputs = subject.inputs;
  switch (buffer) {
    case Buffer::A:
      return factorPlan(Operand::A, type.multiplyA, inputs.a, subject);
    case Buffer::B:
      return factorPlan(Operand::B, type.multiplyB, inputs.b, subject);
    case Buffer::C:
      if (!readsC(inputs)) return {};
      // In place, C only keeps what D held, for the reference.
      return holding(matrixPlan(inputs.inPlace ? Operand::D : Operand::C, subject), inputs.c);
    case Buffer::D:
      if (inputs.inPlace && readsC(inputs)) return planOf(Buffer::C, subject);
      return matrixPlan(Operand::D, subject);
    case Buffer::E:
      return epilogue.outputE ? planOfE(subject) : BufferPlan{};
    case Buffer::ScaleA:
    case Buffer::ScaleB:
      if (epilogue.scaleAB == ScaleKind::None) return {};
      if (epilogue.scaleAB == ScaleKind::Scalar) {
        return scalarPlan(scalarScaleOf(buffer, type), subject);
      }
      return vectorPlan(buffer == Buffer::ScaleA ? VectorSide::M : VectorSide::N, type.compute,
                        subject);
    case Buffer::ScaleC:
    case Buffer::ScaleD:
      return epilogue.scaleCD ? scalarPlan(scalarScaleOf(buffer, type), subject) : BufferPlan{};
    case Buffer::AlphaVector:
      if (epilogue.alphaVector == VectorSide::None) return {};
      return vectorPlan(epilogue.alphaVector, type.compute, subject);
    case Buffer::Bias:
      if (epilogue.bias == VectorSide::None) return {};
      return holding(vectorPlan(epilogue.bias, epilogue.biasTypes.at(inputs.biasType), subject),
                     inputs.c);
    case Buffer::Amax:
      // Poison would lose to any magnitude, and so hide that amax was not zeroed.
      return epilogue.amax ? scalarPlan(formatOf(type.compute).largest, subject) : BufferPlan{};
  }
  return {};
}

double scalarScaleOf(Buffer scale, const ProblemType& type) {
  if (scale == Buffer::ScaleA || scale == Buffer::ScaleB) {
    if (type.epilogue.scaleAB != ScaleKind::Scalar) return 1;
    return scale == Buffer::ScaleA ? 2 : -1;
  }
  if (!type.epilogue.scaleCD) return 1;
  if (scale == Buffer::ScaleC) return -2;
  return isInteger(type.compute) ? -1 : 0.5;
}

DataType typeOf(Operand operand, const ProblemType& type) {
  if (operand == Operand::A) return type.a;
  return operand == Operand::B ? type.b : type.output;
}

}  // namespace gemmtune
