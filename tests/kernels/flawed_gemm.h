// A right GEMM whose calls are changed first.
#pragma once

#include <functional>
#include <string>

#include "runtime/loaded_recipe.h"
#include "support/feature_types.h"
#include "support/trial.h"

namespace gemmtune::test {

using Flaw = std::function<void(Call&)>;

class FlawedGemm : public Gemm {
 public:
  FlawedGemm(const Gemm& right, Flaw flaw) : right_(right), flaw_(std::move(flaw)) {}
  int64_t workspaceBytes(const Call& call) const override { return right_.workspaceBytes(call); }
  void run(const Call& given) const override {
    Call call = given;
    flaw_(call);
    right_.run(call);
  }

 private:
  const Gemm& right_;
  Flaw flaw_;
};

// What the tuner's edge cases for `type` find in the host's general kernel of `compiledAs`.
inline std::string faultInGeneral(const ProblemType& type, const Flaw& flaw,
                                  const ProblemType& compiledAs) {
  static const Platform platform = Platform::on(openDevice({}));
  static Bench bench = benchOn(platform);
  const Sample sample = sampleOf(generalFamily(), {}, compiledAs, platform.target());
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  const auto fault = bench.checkEdges(FlawedGemm(loaded, flaw), sample.recipe, type);
  bench.forget();
  return fault.value_or("no fault");
}

inline std::string faultInGeneral(const ProblemType& type, const Flaw& flaw) {
  return faultInGeneral(type, flaw, type);
}

}  // namespace gemmtune::test
