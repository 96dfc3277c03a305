#include "support/problem_types.h"

namespace gemmtune::test {
namespace {

using enum DataType;

ProblemType mixed(DataType a, DataType b, DataType output) { return {{a, a}, {b, b}, output, F32}; }

ProblemType storedAs(DataType a, DataType b, ProblemType type) {
  type.a.stored = a;
  type.b.stored = b;
  return type;
}

void drawEpilogue(ProblemType& type, Dice& dice) {
  const auto side = [&] {
    using enum VectorSide;
    return dice.oneOf<VectorSide>({None, M, N, Either});
  };
  const bool complex = isComplex(type.compute);
  std::vector<DataType> others{type.compute};
  if (!complex) others.insert(others.end(), {type.output, F32});
  if (type.compute == F32) others.insert(others.end(), {F16, BF16});

  type.setScales(dice.oneOf<ScaleKind>({ScaleKind::None, ScaleKind::Scalar, ScaleKind::Vector}));
  Epilogue& epilogue = type.epilogue;
  epilogue = {.scaleCD = dice.oneIn(2),
              .alphaVector = side(),
              .bias = side(),
              .activation = !complex && !dice.oneIn(4),
              .outputE = dice.oneIn(2),
              .amax = !complex && type.compute != F16 && dice.oneIn(2)};
  // Only a scalar scale comes before narrowing.
  if (bytesOf(type.a.stored) + bytesOf(type.b.stored) > 2 * bytesOf(type.a.multiplied) &&
      !dice.oneIn(3)) {
    type.setScales(ScaleKind::Scalar);
  }
  if (epilogue.bias != VectorSide::None) {
    for (auto count = dice.between(1, 3); count > 0; --count)
      epilogue.biasTypes.add(dice.oneOf(others));
  }
  if (epilogue.outputE) epilogue.typeE = dice.oneOf(others);
}

}  // namespace

ProblemType typeOf(DataType data, DataType output, DataType compute) {
  return {{data, data}, {data, data}, output, compute};
}

const std::vector<ProblemType>& everyArithmetic() {
  static const std::vector<ProblemType> types{
      typeOf(F32, F32, F32),
      typeOf(F64, F64, F64),
      typeOf(ComplexF32, ComplexF32, ComplexF32),
      typeOf(ComplexF64, ComplexF64, ComplexF64),
      storedAs(F32, F32, typeOf(TF32, F32, F32)),
      storedAs(F32, F32, typeOf(TF32x3, F32, F32)),
      typeOf(F16, F16, F32),
      typeOf(F16, F32, F32),
      typeOf(F16, F16, F16),
      typeOf(BF16, BF16, F32),
      typeOf(BF16, F32, F32),
      typeOf(I8, I32, I32),
      typeOf(I8, I8, I32),
      typeOf(I8, I8, F32),
      typeOf(I8, BF16, F32),
      typeOf(I8x4, I32, I32),
      typeOf(F8, F8, F32),
      typeOf(F8, F32, F32),
      mixed(BF8, F8, BF8),
      mixed(F8, BF8, F16),
      mixed(F8Fnuz, BF8Fnuz, BF8Fnuz),
      mixed(BF8Fnuz, F8Fnuz, F8Fnuz),
      storedAs(F8Fnuz, F16, typeOf(F16, F16, F32)),
      storedAs(F16, F8, typeOf(F8, F16, F32)),
      storedAs(BF16, F32, typeOf(BF16, F32, F32)),
  };
  return types;
}

ProblemType inLayout(ProblemType type, size_t number) {
  type.a.transposed = number % 2 == 1;
  type.b.transposed = number % 4 >= 2;
  return type;
}

ProblemType withDrawnFeatures(ProblemType type, Dice& dice) {
  type.a.conjugated = isComplex(type.a.stored) && dice.oneIn(2);
  type.b.conjugated = isComplex(type.b.stored) && dice.oneIn(2);
  if (dice.oneIn(5)) type.grouping = Grouping::PointerBatch;
  if (dice.oneIn(2)) drawEpilogue(type, dice);
  return type;
}

}  // namespace gemmtune::test
