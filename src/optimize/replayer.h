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

// It has one vendor's library loaded, and changes the process for good. Failures throw Error.
class Replayer {
 public:
  virtual ~Replayer() = default;
  virtual Judgement judgeCall(const ProgramCall& call) = 0;
};

struct ReplaySetup {
  DeviceId device;
  const RecordedCall& first;  // the others have its vendor's library and its threads
  std::filesystem::path library;
  std::string probes;  // their binary
};

std::unique_ptr<Replayer> openCpuReplayer(const ReplaySetup& setup);
std::unique_ptr<Replayer> openGpuReplayer(const ReplaySetup& setup);

// Calls of a BLAS routine, whose name tells its arguments: ?gemm, ?gemm_batch or
// ?gemm_batch_strided, of Fortran or CBLAS, with any prefix or suffix. Its integers may have either
// width.
std::unique_ptr<Gemm> blasCallOf(void* function, std::string_view name, const ProblemType& type,
                                 bool rowMajor);

// Calls of `function`, which is the operator's kernel or the shim's, on tensors as the recorded
// call had them. `libtorch` is dlopen's handle, and takes on that call's settings. Throws Error.
std::unique_ptr<Gemm> torchCallOf(void* function, const TorchOperator& called, void* libtorch,
                                  const ProblemType& type, const CallSample& sample);

}  // namespace gemmtune
