// Making a program's recorded calls again, outside the program.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "gemm/problem_type.h"
#include "gemm/statistics.h"
#include "optimize/program_call.h"
#include "runtime/loaded_recipe.h"
#include "runtime/shim/recording.h"
#include "runtime/shim/torch_operators.h"

namespace gemmtune {

// A replayer loads one vendor's library, and cannot unload it, so a process has only one. Failures
// throw Error.
class Replayer {
 public:
  virtual ~Replayer() = default;
  virtual Judgement judgeCall(const ProgramCall& call) = 0;
};

struct ReplaySetup {
  DeviceId device;
  const RecordedCall& first;  // all the calls share its vendor's library and threads
  std::filesystem::path library;
  std::string probes;  // the binary of the kernels that fill and check operands
};

std::unique_ptr<Replayer> openCpuReplayer(const ReplaySetup& setup);
std::unique_ptr<Replayer> openGpuReplayer(const ReplaySetup& setup);

// Wraps a BLAS routine, whose name tells its arguments: ?gemm, ?gemm_batch or ?gemm_batch_strided,
// of Fortran or CBLAS, with any prefix or suffix. Its integers may have either width.
std::unique_ptr<Gemm> blasCallOf(void* function, std::string_view name, const ProblemType& type,
                                 bool rowMajor);

// Wraps `function`, which is PyTorch's kernel for the operator or the shim's. Its tensors are laid
// out as in the recorded call. `libtorch` is dlopen's handle, and is given that call's settings.
// Throws Error.
std::unique_ptr<Gemm> torchCallOf(void* function, const TorchOperator& called, void* libtorch,
                                  const ProblemType& type, const CallSample& sample);

}  // namespace gemmtune
