#include "support/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "gemm/activation.h"
#include "simulator/simulator.h"

namespace gemmtune::test {
namespace {

// Host memory is placed by its end, and a workspace must start on 256 bytes. The type only gives
// the poison, which is 0xFF.
Matrix workspaceOf(const Platform& platform, int64_t bytes, Fit fit) {
  const bool endsExactly = !platform.usesHostMemory() || bytes % 256 == 0;
  return {platform, DataType::F8, {bytes, 1, 1}, {endsExactly ? fit : Fit::Margins}};
}

// The simulator's wgmma shortens its sums of 8-bit floats, as a GPU's does.
bool hasShortSums(const Platform& platform) {
  return !platform.usesHostMemory() || platform.target().computeCapability == 90;
}

std::string faultInOutput(std::string_view name, Matrix& output,
                          const std::vector<Range>& expected) {
  output.download();
  std::string first;
  int64_t wrong = 0;
  auto next = expected.begin();
  output.forEach([&](Spot spot) {
    const auto [least, most] = *next++;
    const double found = output.at(spot);
    if ((found >= least && found <= most) || wrong++ > 0) return;
    first = fmt::format("{}[{}, {}]{} of batch {} is {}, not {}{}", name, spot.row, spot.column,
                        spot.part == 1 ? ".imaginary" : "", spot.batch, found, least,
                        most == least ? "" : fmt::format(" to {}", most));
  });
  if (wrong > 0) return fmt::format("{} ({} of {} are wrong)", first, wrong, expected.size());
  if (output.isPoisonBetweenElements()) return "";
  return fmt::format("it wrote outside the elements of {}", name);
}

std::string_view nameOf(VectorSide side) {
  return side == VectorSide::Either ? "M or N" : side == VectorSide::M ? "M" : "N";
}

}  // namespace

Trial::Trial(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit)
    : gemm_(gemm),
      operands_(platform, subject, fit),
      expected_(expectedOf(subject, operands_, hasShortSums(platform))),
      call_(operands_.callFor(subject)),
      workspace_(workspaceOf(platform, gemm.workspaceBytes(call_), fit)) {
  workspace_.upload();
  call_.workspaceBytes = gemm.workspaceBytes(call_);
  if (call_.workspaceBytes > 0) call_.workspace = workspace_.address();
  call_.stream = platform.device().stream();
}

void Trial::run() const {
  const std::array matrices{&operands_.a, &operands_.b, &operands_.c(), &operands_.d};
  for (const Matrix* matrix : matrices) matrix->setGapsAddressable(false);
  gemm_.run(call_);
  for (const Matrix* matrix : matrices) matrix->setGapsAddressable(true);
}

std::string Trial::fault() {
  std::string fault = takeSimulatorFault();
  if (fault.empty()) fault = faultInOutput("D", operands_.d, expected_.d);
  if (fault.empty() && operands_.e) fault = faultInOutput("E", *operands_.e, expected_.e);
  if (fault.empty() && operands_.amax) {
    fault = faultInOutput("amax", *operands_.amax, expected_.amax);
  }
  if (fault.empty() && !expected_.biasGradient.empty()) {
    fault = faultInOutput("the bias's gradient", *operands_.bias, expected_.biasGradient);
  }
  if (!fault.empty()) return fault;
  workspace_.download();
  return workspace_.isPoisonBetweenElements() ? "" : "it wrote outside its workspace";
}

std::vector<std::byte> Trial::bytesOfD() {
  operands_.d.download();
  return operands_.d.bytes();
}

std::vector<std::byte> Trial::bytesOfBias() {
  operands_.bias.value().download();
  return operands_.bias->bytes();
}

std::string faultIn(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit) {
  Trial trial(platform, gemm, subject, fit);
  trial.run();
  return trial.fault();
}

std::string textOf(const ProblemType& type) {
  const auto factor = [](DataType stored, DataType multiplied, bool conjugate) {
    return fmt::format("{}{}{}{}", conjugate ? "conjugate " : "", nameOf(stored),
                       stored == multiplied ? "" : " as ",
                       stored == multiplied ? "" : nameOf(multiplied));
  };
  std::string text = fmt::format("{}{} {} x {} to {} in {}", type.a.transposed ? 'T' : 'N',
                                 type.b.transposed ? 'T' : 'N',
                                 factor(type.a.stored, type.a.multiplied, type.a.conjugated),
                                 factor(type.b.stored, type.b.multiplied, type.b.conjugated),
                                 nameOf(type.output), nameOf(type.compute));
  const auto add = [&](bool present, std::string_view what, std::string_view detail = "") {
    if (present) text += fmt::format(", {}{}", what, detail);
  };
  const Epilogue& epilogue = type.epilogue;
  add(type.grouping == Grouping::PointerBatch, "pointer batches");
  add(type.a.scale == ScaleKind::Scalar, "scalar scales");
  add(type.a.scale == ScaleKind::Vector, "vector scales");
  add(epilogue.scaleCD, "scales of C and D");
  add(epilogue.alphaVector != VectorSide::None, "alpha along ", nameOf(epilogue.alphaVector));
  add(epilogue.bias != VectorSide::None, "bias along ", nameOf(epilogue.bias));
  add(epilogue.activation, "activation");
  add(epilogue.outputE, "E in ", nameOf(epilogue.typeE));
  add(epilogue.amax, "amax");
  add(epilogue.gradient, "gradient");
  add(epilogue.biasSource != BiasSource::D, "sum of ",
      epilogue.biasSource == BiasSource::A ? "A" : "B");
  add(epilogue.stochasticRounding, "stochastic rounding");
  return text;
}

std::string textOf(const Case& subject) {
  const auto& [type, shape, inputs] = subject;
  const auto scalar = [](double real, double imaginary) {
    return imaginary == 0 ? fmt::format("{}", real) : fmt::format("{}{:+}i", real, imaginary);
  };
  std::string text = fmt::format(
      "{}, {}, alpha {}, beta {}{}, shifts {}, strides of A B C D", describe(shape),
      inputs.a.fill == Fill::Integers ? "exact" : "random",
      scalar(inputs.alpha, inputs.alphaImaginary), scalar(inputs.beta, inputs.betaImaginary),
      inputs.inPlace ? ", in place" : "", fmt::join(inputs.offsets, " "));
  for (const Strides& strides : {shape.a, shape.b, shape.c, shape.d}) {
    text += fmt::format(" {}/{}/{}", strides.element, strides.ld, strides.batch);
  }
  if (type.epilogue.activation) {
    text += fmt::format(", {}({}, {})", kActivationNames[static_cast<size_t>(inputs.activation)],
                        inputs.activationP, inputs.activationQ);
  }
  if (type.epilogue.bias != VectorSide::None) {
    text += fmt::format(", {} bias", nameOf(type.epilogue.biasTypes.at(inputs.biasType)));
  }
  return inputs.alongN ? text + ", along N" : text;
}

}  // namespace gemmtune::test
