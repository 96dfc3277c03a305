#include "measure/worker_client.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "gemm/encoding.h"
#include "kernels/invariance.h"
#include "measure/invariance_check.h"
#include "measure/routing.h"
#include "select/launch_plan.h"

namespace gemmtune {
namespace {

using Action = Request::Action;

constexpr Seconds kStartLimit(120);
// These rates set the time-outs. They are slower than any kernel that makes progress, and than
// preparing its operands.
constexpr double kSlowestFlopsPerCpuThread = 2e8;
constexpr double kSlowestFlopsPerGpuUnit = 1e9;
constexpr double kSlowestBytesPerSecond = 2e7;
// These are several times what any matrix unit reaches, in its narrowest type.
constexpr double kFastestFlopsPerCpuThread = 2e13;
constexpr double kFastestFlopsPerGpuUnit = 5e14;

Seconds allowanceFor(const Request& request, const DeviceInfo& device) {
  const double rate =
      device.units *
      (device.target.backend == Backend::Cpu ? kSlowestFlopsPerCpuThread : kSlowestFlopsPerGpuUnit);
  const TimingDemands& demands = request.demands;
  // A sample goes through every routing.
  const int64_t perSample = std::max(
      demands.launchesPerSample, routingCountOf(request.subject, 2 * device.lastLevelCacheBytes));
  const auto launches = static_cast<double>(1 + demands.warmups + 2 * perSample);
  return Seconds((flopsOf(request.subject) * launches + demands.flopsPerSample) / rate +
                 static_cast<double>(bytesOf(request.subject)) / kSlowestBytesPerSecond);
}

std::optional<std::string> whyImpossible(double microseconds, const Case& subject,
                                         const DeviceInfo& device) {
  if (!std::isfinite(microseconds) || microseconds <= 0) return "the timer gave no time";
  const double rate =
      device.units *
      (device.target.backend == Backend::Cpu ? kFastestFlopsPerCpuThread : kFastestFlopsPerGpuUnit);
  if (subject.inputs.alpha != 0 && microseconds < flopsOf(subject) / rate * 1e6) {
    return fmt::format("{:.3g} us is less than any such device needs", microseconds);
  }
  return std::nullopt;
}

}  // namespace

WorkerClient::WorkerClient(DeviceId device, WorkerOptions options)
    : device_(device), options_(std::move(options)), info_(startWorker()) {}

DeviceInfo WorkerClient::startWorker() {
  process_ = std::make_unique<ChildProcess>(Command{options_.engine, "worker", device_.text()},
                                            ChildProcess::Errors::Inherit);
  const Answer hello = receive(kStartLimit);
  if (hello.status != Status::Ok) throw Error("{} cannot be used: {}", device_.text(), hello.text);
  return decode<DeviceInfo>(hello.text);
}

const KernelCache& WorkerClient::cache() {
  if (!cache_) {
    cache_.emplace(findToolchain(info_, options_.engine),
                   options_.cache.empty() ? defaultCacheFolder() : options_.cache);
  }
  if (probes_.empty()) probes_ = cache_->require(probeSource(device_.backend)).binary;
  return *cache_;
}

WorkerClient::Answer WorkerClient::receive(Seconds limit) {
  // The worker ends with this function, unless its reply shows that it is still sound.
  std::unique_ptr<ChildProcess> process = std::move(process_);
  std::string line;
  switch (process->readLine(line, limit)) {
    case ChildProcess::Event::TimedOut:
      return {Status::TimedOut, fmt::format("no result in {:.0f} s", limit.count())};
    case ChildProcess::Event::Closed: {
      const std::string ending = process->wait().value_or("the worker ended");
      // No kernel causes this signal, so it must not be held against one.
      if (ending == strsignal(SIGKILL)) {
        throw OutOfMemory("the worker was killed, as happens when the system runs out of memory");
      }
      return {Status::Crashed, ending};
    }
    case ChildProcess::Event::Line:
      break;
  }
  const Reply reply = replyFrom(line);
  if (reply.outcome == Reply::Outcome::CacheChanged) throw Error("{}", reply.text);
  if (reply.outcome == Reply::Outcome::Failed) return {Status::Crashed, reply.text};
  if (reply.outcome == Reply::Outcome::Wrong) return {Status::Wrong, reply.text};
  process_ = std::move(process);
  if (reply.outcome == Reply::Outcome::OutOfMemory) throw OutOfMemory("{}", reply.text);
  return {Status::Ok, reply.text, reply.number};
}

WorkerClient::Answer WorkerClient::ask(Request request) {
  cache();
  request.probes = probes_;
  // An earlier implementation may have damaged the worker, so a crash only counts in a new one.
  for (;;) {
    const bool newWorker = !process_;
    if (newWorker) startWorker();
    process_->writeLine(toLine(request));
    Answer answer = receive(options_.patience + allowanceFor(request, info_));
    if (newWorker || answer.status != Status::Crashed) return answer;
  }
}

Measurement WorkerClient::check(const Implementation& implementation, const Case& subject,
                                CheckInputs inputs) {
  const Answer answer = ask({.action = Action::Check,
                             .implementation = implementation,
                             .subject = subject,
                             .inputs = inputs});
  if (answer.status == Status::Ok && subject.type.batchInvariant && inputs == CheckInputs::Random &&
      !implementation.recipe.empty()) {
    return checkBits(implementation, withRoundingInputs(subject));
  }
  return {answer.status, answer.text};
}

Measurement WorkerClient::check(const Implementation& implementation, const Case& subject) {
  const Measurement exact = check(implementation, subject, CheckInputs::Integers);
  return exact.ok() ? check(implementation, subject, CheckInputs::Random) : exact;
}

Measurement WorkerClient::checkEdges(const Implementation& implementation,
                                     const ProblemType& type) {
  const Answer answer = ask(
      {.action = Action::CheckEdges, .implementation = implementation, .subject = {.type = type}});
  if (answer.status != Status::Ok || !type.batchInvariant) return {answer.status, answer.text};
  for (const Case& subject : invarianceCasesOf(type, info_)) {
    if (const Measurement bits = checkBits(implementation, subject); !bits.ok()) {
      return {bits.status, fmt::format("at {}, {}", describe(subject.shape), bits.reason)};
    }
  }
  return {};
}

Measurement WorkerClient::checkBits(const Implementation& implementation, const Case& subject) {
  const Recipe reference =
      referenceFor(decode<Recipe>(implementation.recipe).summation, subject.type, info_.target);
  CompiledKernels kernels;
  for (const Pass& pass : reference.passes)
    kernels.emplace(pass.kernel, cache().require(pass.kernel));
  // With strides that the reference cannot take, the implementation is only compared with itself.
  const Answer answer = ask({.action = Action::CheckBits,
                             .implementation = implementation,
                             .subject = subject,
                             .reference = whyNotServed(reference, subject.shape)
                                              ? implementation
                                              : implementationOf(reference, kernels)});
  return {answer.status, answer.text};
}

std::vector<Measurement> WorkerClient::time(const std::vector<Implementation>& implementations,
                                            const Case& subject, const TimingDemands& demands,
                                            int64_t samples, SampleKind kind) {
  std::vector<Measurement> measurements(implementations.size());
  for (int64_t round = 0; round < std::max(samples, demands.samples); ++round) {
    for (size_t turn = 0; turn < implementations.size(); ++turn) {
      // Each round starts one further on, so that none is always timed after the same one.
      const size_t index = (turn + round) % implementations.size();
      Measurement& measurement = measurements[index];
      if (!measurement.ok()) continue;
      const Answer answer = ask({.action = Action::Sample,
                                 .implementation = implementations[index],
                                 .subject = subject,
                                 .demands = demands,
                                 .sampleKind = kind});
      if (answer.status != Status::Ok) {
        measurement = {answer.status, answer.text};
      } else if (const auto reason = whyImpossible(answer.number, subject, info_)) {
        measurement = {Status::BadTiming, *reason};
      } else {
        measurement.samples.push_back(answer.number);
      }
    }
  }
  return measurements;
}

PeerAlgorithms WorkerClient::algorithmsOf(const std::string& library, const Case& subject) {
  const std::string path =
      library.empty() && device_.backend == Backend::Cpu ? "libopenblas.so.0" : library;
  const Answer answer =
      ask({.action = Action::ListAlgorithms, .implementation = {.peer = path}, .subject = subject});
  if (answer.status != Status::Ok) throw Error("the peer cannot be used: {}", answer.text);
  PeerAlgorithms peer{answer.text};
  for (int algorithm = 0; algorithm < answer.number; ++algorithm) {
    peer.algorithms.push_back({.peer = path, .algorithm = algorithm});
  }
  return peer;
}

std::optional<std::string> whyNotCompiled(const Recipe& recipe, const CompiledKernels& kernels) {
  for (const Pass& pass : recipe.passes) {
    if (const auto& failure = kernels.at(pass.kernel).failure) return failure;
  }
  return std::nullopt;
}

Implementation implementationOf(const Recipe& recipe, const CompiledKernels& kernels) {
  Implementation implementation{.recipe = encode(recipe)};
  std::string identity = implementation.recipe;
  for (const Pass& pass : recipe.passes) {
    const CompiledKernel& kernel = kernels.at(pass.kernel);
    identity += kernel.binary.filename();
    implementation.binaries.push_back(kernel.binary);
  }
  implementation.key = hashOf(identity);
  return implementation;
}

}  // namespace gemmtune
