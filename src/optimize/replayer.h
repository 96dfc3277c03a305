#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "gemm/statistics.h"
#include "optimize/program_call.h"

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

}  // namespace gemmtune
