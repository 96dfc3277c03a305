#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "compile/kernel_cache.h"
#include "gemm/measurement.h"
#include "measure/protocol.h"

namespace gemmtune {

struct WorkerOptions {
  std::filesystem::path engine;  // the gemmtune program, which workers and NVRTC run in
  std::filesystem::path cache;
  Seconds patience{30};  // before a small launch counts as hung; larger ones get more
};

struct PeerAlgorithms {
  std::string name;
  std::vector<Implementation> algorithms;
};

// A device as the parent process sees it. The work is done in a worker process, which is replaced
// after a fault; an implementation's fault is its result. Functions throw OutOfMemory if a case
// does not fit, and Error if the device cannot be used.
class WorkerClient {
 public:
  WorkerClient(DeviceId device, WorkerOptions options);

  DeviceId device() const { return device_; }
  const DeviceInfo& info() const { return info_; }
  Seconds patience() const { return options_.patience; }

  // Finds the compiler on first use.
  const KernelCache& cache();

  // For a batch-invariant type, these two also compare bits. The first does so only with random
  // inputs.
  Measurement check(const Implementation& implementation, const Case& subject, CheckInputs inputs);
  Measurement checkEdges(const Implementation& implementation, const ProblemType& type);
  // Checks with each kind of input, and stops at the first that fails.
  Measurement check(const Implementation& implementation, const Case& subject);
  // Takes `samples` of each implementation, in alternation.
  std::vector<Measurement> time(const std::vector<Implementation>& implementations,
                                const Case& subject, const TimingDemands& demands, int64_t samples,
                                SampleKind kind);
  // An empty `library` is the device's usual peer.
  PeerAlgorithms algorithmsOf(const std::string& library, const Case& subject);

 private:
  struct Answer {
    Status status = Status::Ok;
    std::string text;
    double number = 0;
  };

  DeviceInfo startWorker();
  Answer receive(Seconds limit);
  Answer ask(Request request);
  Measurement checkBits(const Implementation& implementation, const Case& subject);

  DeviceId device_;
  WorkerOptions options_;
  std::unique_ptr<ChildProcess> process_;
  DeviceInfo info_;
  std::optional<KernelCache> cache_;
  std::string probes_;
};

// Returns the compiler's message, if one of the recipe's kernels failed.
std::optional<std::string> whyNotCompiled(const Recipe& recipe, const CompiledKernels& kernels);

// Returns a recipe whose kernels all compiled, ready for a WorkerClient.
Implementation implementationOf(const Recipe& recipe, const CompiledKernels& kernels);

}  // namespace gemmtune
