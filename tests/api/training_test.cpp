// Gradient epilogues and stochastic rounding through the C API.
#include <functional>

#include "api/libraries.h"
#include "support/catch.h"
#include "support/training_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

const std::vector<Sample>& samplesOfTraining() {
  static const std::vector<Sample> samples = [] {
    Dice dice(21);
    return trainingSamples(dice, blockedFamily(), hostPlatform().target());
  }();
  return samples;
}

const LibraryHandle& libraryOfTraining() {
  static const LibraryHandle library =
      openLibrary(fileOf(libraryOf(hostPlatform(), samplesOfTraining())));
  return library;
}

class WithoutWorkspace : public ApiGemm {
 public:
  using ApiGemm::ApiGemm;
  int64_t workspaceBytes(const Call& /*call*/) const override { return 0; }
};

TEST_CASE("gradients and roundings are right in both orders, and without workspace", "[training]") {
  for (const Sample& sample : samplesOfTraining()) {
    for (const Case& subject : sample.cases) {
      INFO(textOf(sample) << '\n' << textOf(subject));
      for (const gemmtune_order order : {GEMMTUNE_COLUMN_MAJOR, GEMMTUNE_ROW_MAJOR}) {
        const ApiGemm gemm(libraryOfTraining(), sample.type, order);
        CHECK_NO_FAULT(faultIn(hostPlatform(), gemm, subject, Fit::Margins));
      }
      const WithoutWorkspace general(libraryOfTraining(), sample.type);
      CHECK_NO_FAULT(faultIn(hostPlatform(), general, subject, Fit::Exact));
    }
  }
}

TEST_CASE("a bad gradient or rounding gets an error that names it", "[training]") {
  using C = gemmtune_call;
  const ProblemType& type = trainingTypes().at(0);
  const Case subject{type, denseShape(type, 8, 8, 1, 8), {.activation = Activation::DGelu}};
  const Operands operands(hostPlatform(), subject, Fit::Margins);
  const auto refused = [&](const std::string& words, const std::function<void(C&)>& spoil,
                           gemmtune_status status = GEMMTUNE_INVALID_ARGUMENT) {
    C call = publicCall(type, operands.callFor(subject));
    spoil(call);
    CHECK(gemmtune_gemm(libraryOfTraining().get(), &call, nullptr, 0, nullptr) == status);
    CHECK_THAT(gemmtune_last_error(), containing(words));
  };
  refused("gradient is 2", [](C& call) { call.gradient = 2; });
  refused("bias_source is 3", [](C& call) { call.bias_source = 3; });
  refused("an activation's gradient needs E", [](C& call) { call.e.data = nullptr; });
  refused("a gradient needs E or a bias",
          [](C& call) { call.bias = call.e.data = nullptr, call.activation = 0; });
  refused("bias_source needs gradient",
          [](C& call) { call.gradient = 0, call.bias_source = GEMMTUNE_SUM_OF_A; });
  refused("E must not be D", [](C& call) { call.e.data = call.d.data; });
  refused("a gradient in integers", [](C& call) { call.bias_type = GEMMTUNE_I32; });
  refused("nothing is converted to an 8-bit float", [](C& call) {
    call.multiply_a = call.multiply_b = call.c.type = call.d.type = GEMMTUNE_F16;
  });
  refused("has no kernel", [](C& call) { call.gradient = 0; }, GEMMTUNE_NO_KERNEL);
  refused("has no kernel", [](C& call) { call.stochastic_rounding = 0; }, GEMMTUNE_NO_KERNEL);
  refused(
      "bias along N, bf16 E, activation, gradient, scales of C and D, bias source (B)",
      [](C& call) { call.bias_source = GEMMTUNE_SUM_OF_B; }, GEMMTUNE_NO_KERNEL);
}

}  // namespace
}  // namespace gemmtune::test
