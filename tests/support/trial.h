// One product, judged against fp64 arithmetic on the host. It shares no code with the kernels or
// with the engine's own checks.
#pragma once

#include <string>
#include <vector>

#include "support/reference.h"

namespace gemmtune::test {

// A case on a device, with a workspace that is dirty and of the size asked for.
class Trial {
 public:
  Trial(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit);

  const Call& call() const { return call_; }
  void run() const;

  // After the first run: empty if the outputs are right and nothing else was written.
  std::string fault();

  std::vector<std::byte> bytesOfD();
  std::vector<std::byte> bytesOfBias();

 private:
  const Gemm& gemm_;
  Operands operands_;
  Expected expected_;
  Call call_;
  Matrix workspace_;
};

std::string faultIn(const Platform& platform, const Gemm& gemm, const Case& subject, Fit fit);

// Each on one line. A case's leaves out its type.
std::string textOf(const ProblemType& type);
std::string textOf(const Case& subject);

}  // namespace gemmtune::test
