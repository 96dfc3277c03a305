#include "support/cases.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/rounding.h"
#include "gemm/activation.h"
#include "select/launch_plan.h"
#include "select/tile_schedule.h"

namespace gemmtune::test {
namespace {

constexpr int64_t kUsualMultiplications = 3'000'000;

int64_t randomLength(Dice& dice, int64_t tile, int64_t mostTiles) {
  const int64_t whole = tile * dice.between(1, mostTiles);
  return std::max<int64_t>(
      1, dice.oneOf({whole, whole + dice.between(-4, 4), roundUp(dice.between(1, whole), 16),
                     dice.between(1, whole + tile)}));
}

Shape randomShape(Dice& dice, const ProblemType& type, const Recipe& recipe) {
  const auto [tileM, tileN, tileK] = recipe.multiply().tile;
  const Preconditions& needs = recipe.preconditions;
  // The largest tiles still get enough K tiles for 17 splits.
  const int64_t most = std::max(kUsualMultiplications, int64_t{tileM} * tileN * (24 * tileK + 256));
  for (int64_t tiles = 20;; tiles = std::max<int64_t>(tiles - 1, 0)) {
    const int64_t m =
        roundUp(randomLength(dice, tileM, 1 + tiles * 32 / (tileM + 32)), needs.multipleOfM);
    const int64_t n =
        roundUp(randomLength(dice, tileN, 1 + tiles * 32 / (tileN + 32)), needs.multipleOfN);
    const int64_t k =
        roundUp(randomLength(dice, tileK, dice.oneOf({3, 12, 50})), needs.multipleOfK);
    const int64_t batch = dice.oneOf({1, 1, 2, 3});
    if (roundUp(m, tileM) * roundUp(n, tileN) * (roundUp(k, tileK) + 32) * batch <= most) {
      return denseShape(type, m, n, batch, k);
    }
  }
}

Inputs randomInputs(Dice& dice, const ProblemType& type) {
  const bool exact = dice.oneIn(2);
  // Only random inputs have room for a scalar that its type has to round.
  const double awkward = exact ? -1.25 : 0.7;
  Inputs inputs{.a = {exact ? Fill::Integers : Fill::Random},
                .alpha = dice.oneOf<double>({1, 1, -1, 2, 2.5, awkward}),
                .beta = dice.oneOf<double>({0, 0, 0, 1, -1, 1.5, awkward}),
                .inPlace = dice.oneIn(4),
                .seed = static_cast<uint64_t>(dice.between(0, 1 << 30))};
  if (isComplex(type.compute)) {
    inputs.alphaImaginary = dice.oneOf<double>({0, 1, awkward});
    inputs.betaImaginary = dice.oneOf<double>({0, 0, -2, awkward});
    if (inputs.alphaImaginary != 0 && dice.oneIn(4)) inputs.alpha = 0;
  }
  const Epilogue& epilogue = type.epilogue;
  if (epilogue.activation) {
    inputs.activation = static_cast<Activation>(dice.between(0, kActivationNames.size() - 1));
    // What saturates would overflow when it is scaled.
    if (inputs.activation == Activation::Exp && isInteger(type.compute) && epilogue.scaleCD) {
      inputs.activation = Activation::Abs;
    }
    inputs.activationP = dice.oneOf<double>({2, -3, 1.5, awkward});
    inputs.activationQ = dice.oneOf<double>({2, 6, 20.5});
  }
  if (epilogue.bias != VectorSide::None) {
    inputs.biasType = static_cast<int>(dice.between(0, std::ssize(epilogue.biasTypes) - 1));
  }
  inputs.alongN = type.hasEpilogue() && dice.oneIn(2);
  return inputs;
}

// Operands are mostly all fit for vectors, since one that is not can hide a fast path.
void scatter(Dice& dice, Case& subject, bool unitElementStrides) {
  const bool mostlyAligned = dice.oneIn(2);
  Shape& shape = subject.shape;
  for (const auto& [operand, strides] : {std::pair{Operand::A, &shape.a},
                                         {Operand::B, &shape.b},
                                         {Operand::C, &shape.c},
                                         {Operand::D, &shape.d}}) {
    const MatrixLayout layout = layoutOf(operand, subject.type, shape);
    const int64_t vector = layout.elementsIn(kAlignedBytes);
    const auto awkward = [&] { return dice.oneIn(mostlyAligned ? 16 : 2); };
    const auto padded = [&](int64_t least) {
      return awkward() ? least + dice.between(0, 3)
                       : roundUp(least, vector) + vector * dice.between(0, 2);
    };
    const bool isFactor = operand == Operand::A || operand == Operand::B;
    const bool spreads = !(isFactor && unitElementStrides) && awkward() && dice.oneIn(2);
    if (spreads && dice.oneIn(2)) {
      *strides = {.element = padded(layout.columns), .ld = 1};  // row-major
    } else {
      strides->element = spreads ? 3 : 1;
      strides->ld = padded(layout.rows * strides->element);
    }
    const int64_t span = std::max(strides->element * layout.rows, strides->ld * layout.columns);
    strides->batch = isFactor && dice.oneIn(8) ? 0 : padded(span);
    if (awkward()) {
      subject.inputs.offsets[static_cast<size_t>(operand)] = dice.oneOf({1, 1, 2, 3, 4, 8});
    }
  }
}

// Its pointers are aligned as a trial's are, and point nowhere.
Call outlineOf(const Case& subject) {
  alignas(256) static std::array<char, 256> memory;
  const auto address = [&](Operand operand) {
    return memory.data() + subject.inputs.offsets[static_cast<size_t>(operand)] *
                               layoutOf(operand, subject.type, subject.shape).bytesOf(1);
  };
  return {.shape = subject.shape,
          .a = address(Operand::A),
          .b = address(Operand::B),
          .d = address(Operand::D)};
}

}  // namespace

Case randomCase(Dice& dice, const ProblemType& type, const Recipe& recipe) {
  Case subject{type, randomShape(dice, type, recipe), randomInputs(dice, type)};
  if (!dice.oneIn(4)) scatter(dice, subject, recipe.preconditions.unitElementStrides);
  return subject;
}

std::set<std::string> pathsOf(const Case& subject, const Recipe& recipe, int units) {
  constexpr std::array kReductions{"unsplit",      "AtomicToD",   "AtomicToWorkspace",
                                   "SecondKernel", "LastArrival", "Cluster"};
  const Shape& shape = subject.shape;
  const GpuSchedule& launch = recipe.gpu();
  const Pass& pass = recipe.multiply();
  const TileSchedule schedule = scheduleTiles(recipe, shape, units);
  const KernelArguments arguments = argumentsFor(recipe, outlineOf(subject), units);
  const auto tiles = static_cast<int64_t>(tileCountOf(recipe, shape));
  const bool loops = tiles * schedule.splits > schedule.blocks / schedule.cluster;
  const std::string reduction = kReductions[static_cast<size_t>(schedule.reduction)];

  std::set<std::string> paths{reduction, fmt::format("{} splits", schedule.splits)};
  const auto add = [&](bool taken, const std::string& path) {
    if (taken) paths.insert(path);
  };
  add(launch.adaptive, "adaptive " + reduction);
  add(launch.splitsToFill > 0 && schedule.splits > 1, "splits to fill");
  add(schedule.streamKTiles > 0 && !loops, "streams few tiles");
  // Modes 2 and 3 must have tiles that are not streamed, too.
  add(schedule.streamKTiles > 0 && loops &&
          (launch.streamK == 1 || schedule.streamKTiles < tiles) &&
          schedule.blocks > schedule.cluster,
      "streams many tiles");
  const bool persists =
      launch.streamK == 0 && loops && launch.reduction != SplitKReduction::Cluster;
  add(persists, "several tiles per group");
  add(arguments.repackedStridesA.ld != 0, "repacks A");
  add(arguments.repackedStridesB.ld != 0, "repacks B");
  add(arguments.repackedStridesA.ld == 0 && arguments.repackedStridesB.ld == 0, "repacks nothing");
  const bool bulk = arguments.tmaStoresD && subject.inputs.beta == 0 && reduction == "unsplit";
  add(bulk, "TMA stores");
  add(bulk && persists, "TMA stores of several tiles");
  add(schedule.cluster > 1 && (launch.cluster()[0] == 1 || shape.m > pass.tile[0]) &&
          (launch.cluster()[1] == 1 || shape.n > pass.tile[1]) &&
          launch.reduction != SplitKReduction::Cluster,
      "multicast");
  add(shape.d.ld < shape.d.element, "row-major D");
  return paths;
}

}  // namespace gemmtune::test
