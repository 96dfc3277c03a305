#include "support/operands.h"

#include <array>
#include <random>

namespace gemmtune::test {
namespace {

class Filler {
 public:
  explicit Filler(const Inputs& inputs)
      : bits_(inputs.seed), exact_(inputs.a.fill == Fill::Integers) {}

  // `usedAs` is the type that its values end up in.
  void fill(Matrix& matrix, DataType usedAs) {
    const double range = isInteger(usedAs) || isInteger(matrix.partType()) ? 128 : 1;
    matrix.forEach([&](Spot spot) {
      matrix.set(spot, exact_ ? static_cast<double>(bits_() % 9) - 4 : range * fraction());
    });
  }

  // None is 0, which would hide the product.
  void fillWithScales(Matrix& matrix) {
    const bool whole = isInteger(matrix.partType());
    const std::array<double, 5> choices{2, -1, 3, -2, whole ? 1 : 0.5};
    matrix.forEach([&](Spot spot) {
      matrix.set(spot, choices[bits_() % choices.size()] + (exact_ || whole ? 0 : fraction() / 4));
    });
  }

 private:
  double fraction() { return static_cast<double>(static_cast<int64_t>(bits_())) * 0x1p-63; }

  std::mt19937_64 bits_;
  bool exact_;
};

Matrix matrixOf(const Platform& platform, const Case& subject, Operand operand, DataType type,
                Fit fit) {
  return {platform,
          type,
          layoutOf(operand, subject.type, subject.shape),
          {fit, subject.inputs.offsets[static_cast<size_t>(operand)],
           subject.type.grouping == Grouping::PointerBatch}};
}

void* addressOf(const std::optional<Matrix>& matrix) {
  return matrix ? matrix->address() : nullptr;
}

}  // namespace

bool runsAlongN(VectorSide side, const Inputs& inputs) {
  return side == VectorSide::N || (side == VectorSide::Either && inputs.alongN);
}

Operands::Operands(const Platform& platform, const Case& subject, Fit fit)
    : a(matrixOf(platform, subject, Operand::A, subject.type.a.stored, fit)),
      b(matrixOf(platform, subject, Operand::B, subject.type.b.stored, fit)),
      d(matrixOf(platform, subject, Operand::D, subject.type.output, fit)) {
  const auto& [type, shape, inputs] = subject;
  const Epilogue& epilogue = type.epilogue;
  Filler filler(inputs);
  filler.fill(a, type.a.multiplied);
  filler.fill(b, type.b.multiplied);
  if (!inputs.inPlace) ownC.emplace(matrixOf(platform, subject, Operand::C, type.output, fit));
  if (inputs.beta != 0 || inputs.betaImaginary != 0) filler.fill(ownC ? *ownC : d, type.compute);

  const auto vectorOf = [&](DataType element, int64_t length) {
    return Matrix(platform, element, {length, 1, 1}, {fit});
  };
  const auto addScales = [&](std::optional<Matrix>& scales, int64_t length) {
    filler.fillWithScales(scales.emplace(vectorOf(subject.type.compute, length)));
  };
  const auto lengthOf = [&](VectorSide side) {
    return runsAlongN(side, subject.inputs) ? subject.shape.n : subject.shape.m;
  };
  if (type.a.scale != ScaleKind::None) {
    addScales(scaleA, type.a.scale == ScaleKind::Vector ? shape.m : 1);
    addScales(scaleB, type.a.scale == ScaleKind::Vector ? shape.n : 1);
  }
  if (epilogue.scaleCD) {
    addScales(scaleC, 1);
    addScales(scaleD, 1);
  }
  if (epilogue.alphaVector != VectorSide::None) {
    addScales(alphaVector, lengthOf(epilogue.alphaVector));
  }
  if (type.hasBiasGradient()) {
    const int64_t length = epilogue.biasSource == BiasSource::D   ? lengthOf(epilogue.bias)
                           : epilogue.biasSource == BiasSource::A ? shape.m
                                                                  : shape.n;
    bias.emplace(vectorOf(epilogue.biasTypes.at(inputs.biasType), length * shape.batch));
  } else if (epilogue.bias != VectorSide::None) {
    bias.emplace(vectorOf(epilogue.biasTypes.at(inputs.biasType), lengthOf(epilogue.bias)));
    filler.fill(*bias, type.compute);
  }
  // E has C's strides, which are mostly not D's.
  if (epilogue.outputE) e.emplace(matrixOf(platform, subject, Operand::C, epilogue.typeE, fit));
  if (e && epilogue.gradient) filler.fill(*e, type.compute);
  if (epilogue.amax) {
    // NaN's bits would count as less than any magnitude.
    amax.emplace(vectorOf(type.compute, 1)).set({}, 1e30);
  }

  for (Matrix* matrix : {&a, &b, &d}) matrix->upload();
  for (auto* matrix : {&ownC, &scaleA, &scaleB, &scaleC, &scaleD, &alphaVector, &bias, &e, &amax}) {
    if (*matrix) (*matrix)->upload();
  }
}

Call Operands::callFor(const Case& subject) const {
  const Inputs& inputs = subject.inputs;
  const Strides& ofE = subject.shape.c;
  const bool multiplies = inputs.alpha != 0 || inputs.alphaImaginary != 0;
  Call call{.shape = subject.shape,
            .a = multiplies ? a.address() : nullptr,
            .b = multiplies ? b.address() : nullptr,
            .c = c().address(),
            .d = d.address(),
            .alpha = inputs.alpha,
            .beta = inputs.beta,
            .alphaImaginary = inputs.alphaImaginary,
            .betaImaginary = inputs.betaImaginary,
            .epilogue = {.biasType = inputs.biasType,
                         .alongN = inputs.alongN,
                         .activation = inputs.activation,
                         .activationP = inputs.activationP,
                         .activationQ = inputs.activationQ,
                         .stridesE = {ofE.element, ofE.ld, ofE.batch},
                         .roundingSeed = inputs.seed}};
  call.epilogue[Buffer::ScaleA] = addressOf(scaleA);
  call.epilogue[Buffer::ScaleB] = addressOf(scaleB);
  call.epilogue[Buffer::ScaleC] = addressOf(scaleC);
  call.epilogue[Buffer::ScaleD] = addressOf(scaleD);
  call.epilogue[Buffer::AlphaVector] = addressOf(alphaVector);
  call.epilogue[Buffer::Bias] = addressOf(bias);
  call.epilogue[Buffer::E] = addressOf(e);
  call.epilogue[Buffer::Amax] = addressOf(amax);
  if (inputs.inPlace) call.shape.c = call.shape.d;
  return call;
}

}  // namespace gemmtune::test
