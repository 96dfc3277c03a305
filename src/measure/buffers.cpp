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

// A packed weight's scales are filled with their padding, which kernels may read.
BufferPlan blockScalesPlan(Operand operand, const Case& subject) {
  const InputOperand& input = operand == Operand::A ? subject.type.a : subject.type.b;
  if (!input.blocks.exists()) return {};
  const auto [rows, depth, strides, batches, elements] =
      scaleLayoutOf(operand, subject.type, subject.shape);
  const bool exact = subject.inputs.a.fill == Fill::Integers;
  BufferPlan plan{
      .present = true,
      .layout = {rows,
                 depth,
                 batches,
                 {strides.rowStride, strides.depthStride, strides.batchStride},
                 bitsOf(input.blocks.type)},
      .format = formatOf(input.blocks.type),
      .filling = readsAB(subject.inputs) ? Filling::BlockScales : Filling::Poison,
      .content = {exact ? Fill::Integers : Fill::Random, exact ? 2 : largestBlockScaleOf(input)},
      .zeroPoint = input.blocks.zeroPoint};
  MatrixLayout& layout = plan.layout;
  if (isPacked(input.stored)) {
    layout = {elements, 1, batches, {1, elements, strides.batchStride}, layout.elementBits};
  } else if (subject.inputs.transposedBlockScales) {
    const int64_t batch = strides.batchStride == 0 ? 0 : (rows + 1) * (depth + 1);
    layout.strides =
        input.blocks.rows() == 1 ? Strides{depth + 1, 1, batch} : Strides{1, rows + 1, batch};
    plan.offset = 1;
  }
  return plan;
}

// A scalar gets a layout with no strides.
MatrixLayout vectorLayout(const EpilogueOperand& operand, const Case& subject, int bits) {
  using Extent = EpilogueOperand::Extent;
  const ProblemType& type = subject.type;
  const auto side = operand.buffer == Buffer::Bias
                        ? biasSideOf(type.epilogue)
                        : static_cast<VectorSide>(type.settingOf(*operand.op));
  const bool alongN =
      side == VectorSide::N || (side == VectorSide::Either && subject.inputs.alongN);
  if ((operand.extent == Extent::Side && !alongN) ||
      (operand.extent == Extent::Rows && type.a.scale == ScaleKind::Vector)) {
    return {subject.shape.m, 1, 1, {1, 0, 0}, bits, type.grouping == Grouping::RaggedM};
  }
  if (operand.extent == Extent::Side ||
      (operand.extent == Extent::Columns && type.b.scale == ScaleKind::Vector)) {
    return {1, subject.shape.n, 1, {0, 1, 0}, bits, type.grouping == Grouping::RaggedN};
  }
  return {1, 1, 1, {0, 0, 0}, bits};
}

MatrixLayout epilogueLayout(const EpilogueOperand& operand, const Case& subject) {
  using Extent = EpilogueOperand::Extent;
  const Shape& shape = subject.shape;
  const int bits = bitsOf(typeOf(operand, subject));
  if (operand.extent != Extent::Matrix) {
    MatrixLayout layout = vectorLayout(operand, subject, bits);
    // Each group has its own vector, unless the groups divide one among them. Each batch has its
    // own bias gradient.
    if ((subject.type.isGrouped() && operand.extent != Extent::One && !layout.isDivided) ||
        (subject.type.epilogue.gradient && operand.buffer == Buffer::Bias)) {
      layout.batches = shape.batch;
      layout.strides.batch = layout.rows * layout.columns;
    }
    return layout;
  }
  MatrixLayout layout = layoutOf(Operand::D, subject.type, shape);
  layout.elementBits = bits;
  if (operand.buffer == Buffer::E) {
    // Where D is padded, E is padded differently.
    const int64_t padding = shape.d.ld == shape.m ? 0 : 3;
    const int64_t ld = shape.m + padding;
    layout.strides = {1, ld, layout.isDivided ? 0 : ld * shape.n + padding};
  }
  return layout;
}

BufferPlan epiloguePlan(const EpilogueOperand& operand, const Case& subject) {
  using Role = EpilogueOperand::Role;
  if (!subject.type.has(*operand.op)) return {};
  BufferPlan plan{.present = true,
                  .layout = epilogueLayout(operand, subject),
                  .format = formatOf(typeOf(operand, subject)),
                  .offset = isMatrix(operand.buffer) ? subject.inputs.offsets.back() : 0};
  const Role role = roleOf(operand, subject.type);
  if (role == Role::Addend || role == Role::Argument) return holding(plan, subject.inputs.c);
  if (role == Role::Result) {
    // amax starts at the largest number, since poison would lose to any magnitude and so hide a
    // kernel that does not zero it.
    return operand.buffer != Buffer::Amax ? plan
                                          : holding(plan, {Fill::Constant, plan.format.largest});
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
      return blockScalesPlan(Operand::A, subject);
    case Buffer::BlockScalesB:
      return blockScalesPlan(Operand::B, subject);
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
  const bool isOne = type.a.scale == ScaleKind::Scalar && !type.isGrouped();
  if (scale == Buffer::ScaleA && isOne) return 2;
  if (scale == Buffer::ScaleB && isOne) return -1;
  if (scale == Buffer::ScaleC && type.epilogue.scaleCD) return -2;
  if (scale == Buffer::ScaleD && type.epilogue.scaleCD) return isInteger(type.compute) ? -1 : 0.5;
  return 1;
}

double largestBlockScaleOf(const InputOperand& input) { return isPacked(input.stored) ? 0.125 : 1; }

DataType typeOf(const EpilogueOperand& operand, const Case& subject) {
  const bool isChosen = operand.element == EpilogueOperand::Element::Bias;
  return typesOf(operand, subject.type).at(isChosen ? subject.inputs.biasType : 0);
}

DataType typeOf(Operand operand, const ProblemType& type) {
  if (operand == Operand::A) return type.a.stored;
  return operand == Operand::B ? type.b.stored : type.output;
}

}  // namespace gemmtune
