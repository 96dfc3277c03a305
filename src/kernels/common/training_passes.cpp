#include "kernels/common/training_passes.h"

#include "kernels/common/kernel_text.h"

namespace gemmtune {
namespace {

int bytesOfArithmetic(const ProblemType& type) { return type.compute == DataType::F64 ? 8 : 4; }

RoundedCopy roundedCopyOf(const ProblemType& type, const InputOperand& input, bool isKMajor) {
  if (!type.isRoundedAtRandom(input)) return {};
  return {.exists = true, .isKMajor = isKMajor, .takesScale = input.isScaledFirst()};
}

void addRoundingPass(Recipe& recipe, const ProblemType& type, const Target& target) {
  constexpr int kWidth = 8;
  const bool cpu = target.backend == Backend::Cpu;
  const int threads = cpu ? 1 : 256;
  const int run = cpu ? 1 << 14 : threads * kWidth;
  recipe.passes.insert(
      recipe.passes.begin(),
      {.kind = PassKind::Round,
       .kernel = KernelText("common/round_operands.cuh", type)
                     .constants({{"kThreads", threads}, {"kWidth", kWidth}, {"kRun", run}})
                     .instantiate("RoundOperands", threads),
       .grid = GridRule::TileLoop,
       .tile = {run, 1, 1},
       .threads = threads});
  // A copy's lines are padded to whole vectors.
  Preconditions& needs = recipe.preconditions;
  if (recipe.roundedA.exists && needs.maxLdA != 0) needs.maxLdA -= kAlignedBytes;
  if (recipe.roundedB.exists && needs.maxLdB != 0) needs.maxLdB -= kAlignedBytes;
}

}  // namespace

bool sumsUnroundedD(const ProblemType& type) {
  return type.hasBiasGradient() && type.epilogue.biasSource == BiasSource::D &&
         bytesOf(type.output) < bytesOfArithmetic(type);
}

ProblemType withoutBiasPass(const ProblemType& type) {
  if (!type.hasBiasGradient() || sumsUnroundedD(type)) return type;
  ProblemType product = type;
  Epilogue& epilogue = product.epilogue;
  epilogue.bias = VectorSide::None;
  epilogue.biasTypes = {};
  epilogue.biasSource = BiasSource::D;
  epilogue.gradient = epilogue.activation;
  return product;
}

void addBiasPass(Recipe& recipe, const ProblemType& type, const Target& target) {
  constexpr int kParts = 32;
  const bool cpu = target.backend == Backend::Cpu;
  const int lines = cpu ? 64 : 16;
  const int threads = cpu ? 1 : lines * kParts;
  const BiasSource source = type.epilogue.biasSource;
  recipe.passes.push_back({.kind = PassKind::SumBias,
                           .kernel = KernelText("common/sum_bias.cuh", type)
                                         .constants({{"kThreads", threads},
                                                     {"kLines", lines},
                                                     {"kParts", kParts},
                                                     {"kOfA", source == BiasSource::A},
                                                     {"kOfB", source == BiasSource::B}})
                                         .instantiate("SumBias", threads),
                           .grid = GridRule::TileLoop,
                           .tile = {lines, 1, 1},
                           .threads = threads,
                           .sharedBytes = cpu ? 0 : threads * bytesOfArithmetic(type)});
  if (sumsUnroundedD(type)) recipe.unroundedBytes = bytesOfArithmetic(type);
}

ProblemType productTypeOf(const ProblemType& type) {
  ProblemType product = withoutBiasPass(type);
  for (InputOperand* input : {&product.a, &product.b}) {
    if (type.isRoundedAtRandom(*input)) input->stored = input->multiplied;
  }
  if (!isEightBitFloat(type.output)) product.epilogue.stochasticRounding = false;
  return product;
}

void addTrainingPasses(Recipe& recipe, const ProblemType& type, const Target& target) {
  recipe.roundedA = roundedCopyOf(type, type.a, type.a.transposed);
  recipe.roundedB = roundedCopyOf(type, type.b, !type.b.transposed);
  if (recipe.roundedA.exists || recipe.roundedB.exists) addRoundingPass(recipe, type, target);
  if (type.hasBiasGradient()) addBiasPass(recipe, type, target);
}

}  // namespace gemmtune
