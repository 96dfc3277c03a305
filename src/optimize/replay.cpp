#include "optimize/replay.h"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/shared_library.h"
#include "measure/cpu_load.h"
#include "measure/probes.h"
#include "optimize/replayer.h"
#include "optimize/saved_calls.h"
#include "runtime/api/options.h"
#include "runtime/shim/surroundings.h"

namespace gemmtune {
namespace {

constexpr const char* kReplayedCalls = "calls";
constexpr const char* kReplayedLibrary = "trial.gtlib";
constexpr const char* kReplayProbes = "probes";

// This timeout is far more than loading a vendor's library and timing 31 pairs, warm and cold, can
// take.
Seconds patienceFor(const ProgramCall& call) { return Seconds(120 + call.microseconds * 1e-3); }

// The vendor's library may need the program's libstdc++, as in conda, and we need ours. The newer
// one serves both, so the program's is preloaded if it is newer.
std::vector<std::string> newerCxxRuntime(const std::filesystem::path& programs) {
  std::error_code absent;
  const auto versionOf = [&](const std::filesystem::path& file) {
    return canonical(file, absent).filename();
  };
  const std::filesystem::path ours = loadedLibrary("libstdc++").value_or("");
  if (strverscmp(versionOf(programs).c_str(), versionOf(ours).c_str()) <= 0) return {};
  const std::filesystem::path unwinder = programs.parent_path() / "libgcc_s.so.1";
  if (exists(unwinder, absent)) return {programs, unwinder};
  return {programs};
}

// The loader and OpenMP read their variables as a process starts, so the command sets them through
// env, where a later setting overrides an earlier one.
Command replayCommandFor(const ProgramCall& call, const std::filesystem::path& engine,
                         DeviceId device, const std::filesystem::path& folder) {
  Command command{"env", "-u", "GEMMTUNE_THREADS"};
  const std::vector<std::string>& surroundings = call.recorded.surroundings;
  bool hasOwnCount = false;
  std::vector<std::string> preloaded;
  for (const std::string& word : surroundings) {
    hasOwnCount = hasOwnCount || (word.starts_with("GEMMTUNE_THREADS=") && !word.ends_with('='));
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("LD_PRELOAD=")) {
      preloaded.push_back(value);
    } else if (word.starts_with(kCxxRuntimeWord)) {
      for (const std::string& file : newerCxxRuntime(value)) preloaded.push_back(file);
    } else {
      command.push_back(word);
    }
  }
  if (const auto users = environment("LD_PRELOAD"); !users.empty()) preloaded.emplace_back(users);
  command.push_back(fmt::format("LD_PRELOAD={}", fmt::join(preloaded, ":")));
  // If GEMMTUNE_THREADS set our thread count, the vendor's is left to the program's own variables.
  if (const int threads = call.recorded.sample.threads; threads > 0 && !hasOwnCount) {
    for (const char* library : {"OMP", "OPENBLAS", "GOTO", "MKL", "BLIS"}) {
      command.push_back(fmt::format("{}_NUM_THREADS={}", library, threads));
    }
    command.insert(command.end(), {"MKL_DYNAMIC=false", "MKL_DOMAIN_NUM_THREADS="});
  }
  command.insert(command.end(), {"MKL_VERBOSE=0", engine, "replay", device.text(), folder});
  return command;
}

Replayed replayedIn(const std::string& line) {
  const auto fields = nlohmann::json::parse(line);
  return {{fields.at("vendor"), fields.at("ours")},
          fields.at("wins"),
          fields.at("failure"),
          fields.at("crowded")};
}

std::string lineOf(const Replayed& replayed) {
  const nlohmann::json fields{{"vendor", replayed.times.vendor},
                              {"ours", replayed.times.ours},
                              {"wins", replayed.wins},
                              {"failure", replayed.failure},
                              {"crowded", replayed.crowded}};
  return fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// A verdict whose threads often waited for a core is taken again. That is skipped if other
// processes disturbed the previous call too, since a second try would fare no better.
Replayed judgedAmongOthers(Replayer& replayer, const ProgramCall& call, bool lastWasCrowded) {
  // If the program had more threads than cores, they wait for each other anyway.
  const CallSample& sample = call.recorded.sample;
  const bool hadOwnCores = !call.onGpu() && sample.threads <= sample.units;
  for (bool isSecondTry = false;; isSecondTry = true) {
    const CoreWaits waits;
    const Judgement judgement = replayer.judgeCall(call);
    Replayed replayed{judgement.times, judgement.wins};
    if (!hadOwnCores || !waits.wereLong()) return replayed;
    separateThreads();
    if (isSecondTry || lastWasCrowded) replayed.crowded = waits.areExplainedByOthers();
    if (isSecondTry || replayed.crowded) return replayed;
  }
}

}  // namespace

void replayCalls(std::span<const ProgramCall> calls, const PackedLibrary& library,
                 WorkerClient& worker, const std::filesystem::path& engine,
                 const std::function<void(size_t call, const Replayed&)>& done) {
  const TemporaryFolder folder;
  replaceFile(folder.path() / kReplayedLibrary, libraryBytes(library));
  replaceFile(folder.path() / kReplayProbes,
              readBinary(worker.cache().require(probeSource(worker.device().backend)).binary));
  std::map<std::string, std::vector<size_t>> byObject;
  for (size_t index = 0; index < calls.size(); ++index) {
    byObject[calls[index].recorded.vendor.object].push_back(index);
  }
  for (const auto& [object, indices] : byObject) {
    std::optional<ChildProcess> child;
    for (auto index = indices.begin(); index != indices.end(); ++index) {
      if (!child) {
        Recorded rest;
        for (const size_t later : std::span(index, indices.end())) {
          rest.calls.push_back(calls[later].recorded);
        }
        saveCalls(folder.path() / kReplayedCalls, {.recorded = rest});
        child.emplace(replayCommandFor(calls[*index], engine, worker.device(), folder.path()),
                      ChildProcess::Errors::Inherit);
      }
      std::string line;
      const ChildProcess::Event event = child->readLine(line, patienceFor(calls[*index]));
      if (event == ChildProcess::Event::Line) {
        const Replayed replayed = replayedIn(line);
        if (!replayed.failure.empty()) child.reset();
        done(*index, replayed);
        continue;
      }
      const bool hung = event == ChildProcess::Event::TimedOut;
      done(*index, {.failure = hung ? "it hung" : child->wait().value_or("the process ended")});
      child.reset();
    }
  }
}

void serveReplays(DeviceId device, const std::filesystem::path& folder,
                  const std::function<void(const std::string& line)>& answer) {
  std::unique_ptr<Replayer> replayer;
  Replayed replayed;
  for (const RecordedCall& recorded : loadCalls(folder / kReplayedCalls).recorded.calls) {
    const ProgramCall call = programCallOf(recorded).value();
    try {
      if (!replayer) {
        replayer = (call.onGpu() ? openGpuReplayer : openCpuReplayer)(
            {device, recorded, folder / kReplayedLibrary, readFile(folder / kReplayProbes)});
      }
      replayed = judgedAmongOthers(*replayer, call, replayed.crowded);
      answer(lineOf(replayed));
    } catch (const Error& error) {
      answer(lineOf({.failure = error.what()}));
      break;
    }
  }
  // The replayer is leaked, since a vendor's exit handlers may still use the device's context.
  std::ignore = replayer.release();
}

}  // namespace gemmtune
