// The accuracy of fp32 that is multiplied as three TF32 products.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "measure/peer.h"
#include "simulator/amx_model.h"
#include "support/catch.h"
#include "support/platform.h"

namespace gemmtune::test {
namespace {

constexpr double kPromisedError = 3e-7;
const ProblemType kTriple{.a = {.multiplied = DataType::TF32x3, .transposed = true},
                          .b = {.multiplied = DataType::TF32x3}};

enum class Spread { Uniform, Positive, Wide };
constexpr std::array kSpreads{Spread::Uniform, Spread::Positive, Spread::Wide};
constexpr std::array kSpreadNames{"uniform", "positive", "wide"};

// Wide ones have exponents from -30 to 30.
std::vector<float> drawn(Spread spread, int64_t count, unsigned seed) {
  std::mt19937 bits(seed);
  std::uniform_real_distribution<double> uniform(spread == Spread::Positive ? 0 : -1, 1);
  std::vector<float> values(count);
  for (float& value : values) {
    value = static_cast<float>(uniform(bits));
    if (spread == Spread::Wide) value = std::ldexp(value, static_cast<int>(bits() % 61) - 30);
  }
  return values;
}

// Operands on the device, and their product in fp64.
class KnownProduct {
 public:
  KnownProduct(Device& device, const Shape& shape, const std::vector<float>& a,
               const std::vector<float>& b)
      : device_(device), shape_(shape), a_(uploaded(a)), b_(uploaded(b)) {
    for (int64_t j = 0; j < shape.n; ++j) {
      for (int64_t i = 0; i < shape.m; ++i) {
        const float* const row = &a[i * shape.k];
        const float* const column = &b[j * shape.k];
        double sum = 0;
        for (int64_t k = 0; k < shape.k; ++k) sum += double{row[k]} * column[k];
        exact_.push_back(sum);
      }
    }
  }

  std::vector<float> resultOf(const Gemm& gemm) const {
    std::vector<float> d(exact_.size());
    const Memory output = uploaded(d);
    Call call{shape_, a_.get(), b_.get(), output.get(), output.get()};
    call.workspaceBytes = gemm.workspaceBytes(call);
    const Memory workspace = device_.allocate(call.workspaceBytes + 1);
    call.workspace = workspace.get();
    call.stream = device_.stream();
    gemm.run(call);
    device_.read(d.data(), output.get(), 4 * std::ssize(d));
    return d;
  }

  // Relative, in the Frobenius norm.
  double errorOf(const Gemm& gemm) const {
    const std::vector<float> d = resultOf(gemm);
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < d.size(); ++i) {
      errors += std::pow(d[i] - exact_[i], 2);
      squares += std::pow(exact_[i], 2);
    }
    return std::sqrt(errors / squares);
  }

 private:
  Memory uploaded(const std::vector<float>& values) const {
    Memory memory = device_.allocate(4 * std::ssize(values));
    device_.write(memory.get(), values.data(), 4 * std::ssize(values));
    return memory;
  }

  Device& device_;
  Shape shape_;
  Memory a_, b_;
  std::vector<double> exact_;
};

KnownProduct productOf(Device& device, const Shape& shape, Spread spread) {
  return {device, shape, drawn(spread, shape.m * shape.k, 1), drawn(spread, shape.n * shape.k, 2)};
}

std::vector<LoadedRecipe> tripleKernels(const Platform& platform,
                                        const std::vector<Parameters>& solutions) {
  std::vector<Sample> samples;
  samples.reserve(solutions.size());
  for (const Parameters& parameters : solutions) {
    samples.push_back(sampleOf(familyFor(parameters, kTriple, platform.target()), parameters,
                               kTriple, platform.target()));
  }
  const CompiledKernels kernels = platform.compile(samples);
  std::vector<LoadedRecipe> loaded;
  loaded.reserve(samples.size());
  for (const Sample& sample : samples) loaded.push_back(platform.load(sample, kernels));
  return loaded;
}

// Row i of A is special value i and then ones; B is ones.
void checkSpecialValues(Device& device, const Gemm& gemm, float ofDenormal = 0x1p-130F) {
  const KnownProduct product(device, denseShape(kTriple, 5, 1, 1, 2),
                             {INFINITY, 1, NAN, 1, 3e38F, 3e38F, 0x1.002p-130F, 0, 2, 1}, {1, 1});
  const std::vector<float> d = product.resultOf(gemm);
  CHECK(std::isnan(d[0]));
  CHECK(std::isnan(d[1]));
  CHECK_FALSE(std::isfinite(d[2]));
  CHECK(d[3] == ofDenormal);
  CHECK(d[4] == 3);
}

const Parameters kOneBlock{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 1, 1, 1, 1}},
                           {"WavefrontSize", 32}};

TEST_CASE("three TF32 products keep their accuracy over a long K in the simulator", "[triple]") {
  const Platform platform = Platform::simulator("sm_90");
  const auto kernels = tripleKernels(platform, {kOneBlock});
  for (const Spread spread : kSpreads) {
    const auto product =
        productOf(platform.device(), denseShape(kTriple, 16, 16, 1, 20001), spread);
    CHECK(product.errorOf(kernels[0]) < kPromisedError);
  }
  checkSpecialValues(platform.device(), kernels[0]);
}

TEST_CASE("fp32 that is split into bf16 keeps the same accuracy on AMX", "[triple][amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  const Platform platform = Platform::withAmx();
  const auto kernels =
      tripleKernels(platform, {{{"AmxInterleave", "B"}, {"CacheBlock", IntList{32, 32, 1 << 20}}}});
  for (const int64_t k : {1, 100, 512, amx.isModelled() ? 20001 : 500000}) {
    for (const Spread spread : kSpreads) {
      const double error = productOf(platform.device(), denseShape(kTriple, 16, 16, 1, k), spread)
                               .errorOf(kernels[0]);
      fmt::print("K {}, {}: {:.2e}\n", k, kSpreadNames.at(static_cast<size_t>(spread)), error);
      CHECK(error < kPromisedError);
    }
  }
  checkSpecialValues(platform.device(), kernels[0], 0);
}

TEST_CASE("three TF32 products are as accurate as cuBLASLt's fp32", "[gpu][triple]") {
  if (const auto reason = whyNotOnCuda(mmaFamily())) SKIP_BECAUSE(*reason);
  std::vector<Parameters> solutions{kOneBlock};
  if (!whyNotOnCuda(hopperFamily())) {
    for (const char* operand : {"A", "B"}) {
      solutions.push_back({{"WarpGroupTile", IntList{64, 64}}, {"RegisterOperand", operand}});
    }
    solutions.push_back(solutions.back());
    solutions.back().insert(
        {{"DepthU", 64}, {"GlobalSplitU", -1}, {"GlobalSplitUAlgorithm", "MultipleBuffer"}});
  }
  const Platform platform = Platform::cuda();
  const auto kernels = tripleKernels(platform, solutions);
  const auto peer = openCublasLt("");
  for (const int64_t k : {1, 8, 32, 100, 512, 4096, 500000}) {
    const Shape shape =
        k > 4096 ? denseShape(kTriple, 32, 16, 1, k) : denseShape(kTriple, 128, 128, 1, k);
    const auto algorithms = peer->algorithmsFor({{.a = {.transposed = true}}, shape});
    REQUIRE_FALSE(algorithms.empty());
    for (const Spread spread : kSpreads) {
      const KnownProduct product = productOf(platform.device(), shape, spread);
      const double ofPeer = product.errorOf(*algorithms.front());
      std::string line = fmt::format("K {}, {}: cuBLASLt {:.2e}, ours", k,
                                     kSpreadNames.at(static_cast<size_t>(spread)), ofPeer);
      for (const LoadedRecipe& kernel : kernels) {
        const double error = product.errorOf(kernel);
        CHECK(error <= std::max(ofPeer, kPromisedError));
        line += fmt::format(" {:.2e}", error);
      }
      fmt::print("{}\n", line);
    }
  }
  for (const LoadedRecipe& kernel : kernels) checkSpecialValues(platform.device(), kernel);
}

}  // namespace
}  // namespace gemmtune::test
