// A right GEMM whose calls are changed first.
#pragma once

#include <functional>

#include "runtime/loaded_recipe.h"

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

}  // namespace gemmtune::test
