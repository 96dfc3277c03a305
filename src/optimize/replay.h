// Timing winners beside the very calls that a program made. A vendor's library brings its own
// threads and may crash, so each is loaded into a process of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "gemm/statistics.h"
#include "measure/worker_client.h"
#include "optimize/program_call.h"
#include "runtime/library_file.h"

namespace gemmtune {

struct Replayed {
  SamplePair times;
  bool wins = false;
  std::string failure;   // why there are no times, if there are none
  bool crowded = false;  // other work often kept the CPU's threads from a core
};

// `library` must have a winning verdict for each call, which names the solution to time. The calls
// must be for the worker's device, and on a CPU have the same thread count. Throws Interrupted and
// OutOfTime.
void replayCalls(std::span<const ProgramCall> calls, const PackedLibrary& library,
                 WorkerClient& worker, const std::filesystem::path& engine,
                 const std::function<void(size_t call, const Replayed&)>& done);

// This is the child's side. It answers with a line for each call in the folder, and stops at the
// first failure, which may have left a GPU unusable.
void serveReplays(DeviceId device, const std::filesystem::path& folder,
                  const std::function<void(const std::string& line)>& answer);

}  // namespace gemmtune
