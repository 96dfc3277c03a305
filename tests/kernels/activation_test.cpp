#include "gemm/activation.h"

#include "device/host.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

void expectEveryActivation(const Platform& platform, const Family& family) {
  using enum DataType;
  std::vector<Sample> samples;
  for (ProblemType type : {typeOf(F32, F32, F32), typeOf(F64, F64, F64), typeOf(F16, F16, F16),
                           typeOf(I8, I32, I32)}) {
    type.epilogue.activation = true;
    samples.push_back(sampleOf(family, {}, type, platform.target()));
  }
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (size_t function = 0; function < kActivationNames.size(); ++function) {
      // Where the functions bend, and far out where their exponentials overflow.
      for (const auto& [fill, alpha] :
           {std::pair{Fill::Random, 3.0}, {Fill::Integers, 1}, {Fill::Integers, 64}}) {
        const Case subject{sample.type,
                           denseShape(sample.type, 67, 19, 1, 3),
                           {.a = {fill},
                            .alpha = alpha,
                            .activation = static_cast<Activation>(function),
                            .activationP = fill == Fill::Random ? 0.7 : -1.5,
                            .activationQ = 2.5}};
        INFO(textOf(subject));
        CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Margins));
      }
    }
  }
}

TEST_CASE("every activation is right in every compute type on the CPU", "[general][blocked]") {
  const Platform platform = Platform::cpu(describeHost().target.architecture);
  expectEveryActivation(platform, generalFamily());
  expectEveryActivation(platform, blockedFamily());
}

TEST_CASE("every activation is right in every compute type on CUDA", "[gpu][general]") {
  if (const auto reason = whyNotOnCuda(generalFamily())) SKIP_BECAUSE(*reason);
  expectEveryActivation(Platform::cuda(), generalFamily());
}

}  // namespace
}  // namespace gemmtune::test
