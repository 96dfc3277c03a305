#include "optimize/tuning.h"

#include <algorithm>

#include "formats/config/read_config.h"
#include "formats/logs/config_text.h"
#include "gemm/activation.h"
#include "optimize/size_order.h"
#include "runtime/shim/settings.h"
#include "tune/output/destination.h"
#include "tune/plan/spaces.h"
#include "tune/tune.h"

namespace gemmtune {
namespace {

bool asksForPedanticArithmetic(const VendorSettings& settings) {
  constexpr int64_t kModeBits = 15;
  constexpr int64_t kPedanticMath = 2;   // CUBLAS_PEDANTIC_MATH
  constexpr int64_t kPedanticFp32 = 69;  // CUBLAS_COMPUTE_32F_PEDANTIC
  return (settings[gpu_setting::kMathMode] & kModeBits) == kPedanticMath ||
         settings[gpu_setting::kComputeType] == kPedanticFp32;
}

Config configFor(std::span<const ProgramCall> calls, Permissions permissions,
                 const Target& target) {
  std::vector<logs::RankedSize> sizes;
  for (const ProgramCall& call : calls) {
    const Case& subject = call.subject;
    for (const ProblemType& type : typesFor(call, permissions, target)) {
      if (std::ranges::any_of(sizes, [&](const logs::RankedSize& size) {
            return size.kind.type == type && size.shape == subject.shape;
          })) {
        continue;
      }
      // A rung counts the calls that it stands for as its own, since calls decide its share of the
      // search.
      sizes.push_back(
          {.kind = {type, kActivationNames.at(static_cast<size_t>(subject.inputs.activation))},
           .shape = subject.shape,
           .calls = std::max(1.0, call.weight / std::max(call.microseconds, 1e-3)),
           .share = 1.0 / static_cast<double>(calls.size()),
           .readsC = subject.inputs.beta != 0});
    }
  }
  Config config = readConfigText("the program's calls", logs::configText(sizes, kDefaultLevel));
  Settings& settings = config.settings;
  settings.maxWorkspaceBytes = std::min(
      settings.maxWorkspaceBytes, lessAllowance(calls.front().recorded.sample.workspaceBytes));
  settings.maxWorkspaceBytesOfTf32x3 = lessAllowance(kMostBorrowedBytes);
  return config;
}

// Returns the fastest winner of these types at the shape, and a general kernel only if there is no
// other.
std::optional<Verdict> winnerAmong(const std::vector<ProblemType>& types, const Shape& shape,
                                   const PackedLibrary& library) {
  std::optional<Verdict> winner;
  std::pair<bool, double> best;
  for (const PackedProblem& problem : library.problems) {
    const auto entry = std::ranges::find(problem.entries, shape, &TunedSize::shape);
    if (std::ranges::count(types, problem.type) == 0 || entry == problem.entries.end()) continue;
    const std::pair rank{problem.solutions[entry->solution].general, entry->microseconds};
    if (winner && best <= rank) continue;
    best = rank;
    winner = {shape, &problem - library.problems.data(), static_cast<int64_t>(entry->solution)};
  }
  return winner;
}

// Returns an empty text if the size is merely unfinished in one of the types.
std::string whyNoWinner(const std::vector<ProblemType>& types, const Shape& shape,
                        const TuneResult& result) {
  std::string reason = "no kernel takes it";
  for (const ProblemSummary& problem : result.problems) {
    for (const ResultRow& row : problem.rows) {
      if (row.subject.shape != shape || std::ranges::count(types, row.subject.type) == 0) continue;
      if (!row.finished) return "";
      if (!row.skipped.empty()) reason = row.skipped;
    }
  }
  return reason;
}

}  // namespace

std::vector<ProblemType> typesFor(const ProgramCall& call, Permissions permissions,
                                  const Target& target) {
  ProblemType type = call.subject.type;
  type.batchInvariant = permissions.batchInvariant && multipliesAWeight(call);
  ProblemType tripled = type;
  tripled.a.multiplied = tripled.b.multiplied = DataType::TF32x3;
  if (permissions.tf32x3 && !type.batchInvariant && type.a.multiplied == DataType::F32 &&
      type.b.multiplied == DataType::F32 && target.has(NvidiaFeature::AmpereMma) &&
      !asksForPedanticArithmetic(call.recorded.sample.settings) && !logs::whyUntunable(tripled)) {
    return {tripled, type};
  }
  return {type};
}

Tuned tuneCalls(std::span<const ProgramCall> calls, Permissions permissions, Moment deadline,
                WorkerClient& worker, Results& results, const PackedLibrary& known,
                Observer& observer) {
  const DeviceInfo& device = worker.info();
  const auto sizeOrder = [&](const ProblemType& type, const Shape& shape) {
    const auto call = std::ranges::find_if(calls, [&](const ProgramCall& one) {
      return one.subject.shape == shape &&
             std::ranges::count(typesFor(one, permissions, device.target), type) > 0;
    });
    return static_cast<double>(call - calls.begin());
  };
  LibraryDestination destination(results, known);
  const TuneHooks hooks{
      .config = configFor(calls, permissions, device.target),
      .worker = &worker,
      .destination = &destination,
      // A program's results must not change from run to run, as they would with atomic sums.
      .admits = [](const Solution& candidate) { return repeatsItsBits(candidate.recipe); },
      .sizeOrder = sizeOrder};
  const TuneResult result = tune({.budgetSeconds = secondsUntil(deadline)}, observer, hooks);

  Tuned tuned{destination.takeLibrary()};
  for (const ProgramCall& call : calls) {
    const std::vector<ProblemType> types = typesFor(call, permissions, device.target);
    const Shape& shape = call.subject.shape;
    tuned.winners.push_back(winnerAmong(types, shape, tuned.library));
    tuned.failures.push_back(tuned.winners.back() ? "" : whyNoWinner(types, shape, result));
  }
  return tuned;
}

}  // namespace gemmtune
