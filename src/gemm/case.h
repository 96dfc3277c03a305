#pragma once

#include <array>
#include <cstdint>

#include "gemm/fill.h"
#include "gemm/kernel_arguments.h"
#include "gemm/problem_type.h"
#include "gemm/shape.h"

namespace gemmtune {

struct Content {
  Fill fill = Fill::Random;
  double value = 0;  // for Constant, where it may be NaN or infinite, and for Integers
};

// How the lengths of a grouped GEMM's groups are drawn.
enum class GroupLengths {
  InTurn,   // Launches take even and skewed routings in turn.
  Even,     // as a router that has no favourites draws them, so still ragged
  Skewed,   // A few groups get most.
  Sparse,   // Most groups are empty, and the last ends early.
  Invalid,  // out of order, and out of range on both sides
};

// The operands of a measurement, apart from their shape.
struct Inputs {
  Content a, b, c;
  double alpha = 1;
  double beta = 0;
  bool inPlace = false;              // C and D are one buffer
  std::array<int64_t, 4> offsets{};  // elements past an aligned address, in the order of Operand
  uint64_t seed = 0;
  double alphaImaginary = 0;
  double betaImaginary = 0;
  // These are the choices among a problem type's epilogue features.
  Activation activation = Activation::None;
  double activationP = 2;
  double activationQ = 2;
  int biasType = 0;  // a position among the problem type's
  bool alongN = false;
  GateFunction gate = GateFunction::SwiGlu;
  GroupLengths lengths = GroupLengths::InTurn;
  bool transposedBlockScales =
      false;  // The other side than usual is contiguous, where they may choose.
};

// All that a measurement depends on, apart from the solution, the device and the method.
struct Case {
  ProblemType type;
  Shape shape;
  Inputs inputs;
};

inline double flopsOf(const Case& subject) { return flopsOf(subject.type, subject.shape); }

// A config's demands on timing. They are minimums: the method may do more.
struct TimingDemands {
  int64_t warmups = 0;
  int64_t samples = 1;
  int64_t launchesPerSample = 1;
  double flopsPerSample = 0;
  int64_t rotationBytes = 0;
  int64_t rotationCopies = 1;
  // On a GPU, this runs each launch between two ordinary kernels, whose time is subtracted.
  bool betweenKernels = false;
};

}  // namespace gemmtune
