// One config on several local devices, with a shard of the sizes each.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "report/report.h"
#include "runtime/library_file.h"
#include "tune/output/destination.h"
#include "tune/output/merge.h"
#include "tune/plan/incumbents.h"
#include "tune/tuner_process.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// Throws InputError unless they are all of one model.
DeviceInfo commonModelOf(const std::vector<std::string>& devices) {
  std::optional<DeviceInfo> first;
  for (const std::string& device : devices) {
    const DeviceInfo info = WorkerClient(DeviceId::parse(device), workerOptions()).info();
    if (!first) first = info;
    if (modelOf(info) != modelOf(*first)) {
      throw InputError("{} is {} and {} is {}, so they cannot share one logic", devices.front(),
                       modelOf(*first), device, modelOf(info));
    }
  }
  return first.value();
}

// A child process has its own standard input, so /dev/stdin is replaced by the file behind it.
fs::path pathForChild(const fs::path& file) {
  std::error_code isPipe;
  const fs::path real = canonical(file, isPipe);
  return !isPipe && equivalent(file, "/dev/stdin", isPipe) ? real : file;
}

// After a partial run, the folder keeps its earlier rows for the sizes that were not reached.
void mergeShards(const std::vector<fs::path>& shards, const fs::path& out, const Config& config,
                 TuneResult& result) {
  const bool isPartial = !result.failures.empty() || result.unfinishedSizes() > 0;
  OutputFiles files(out);
  const std::vector<LogicFile> earlier = files.tunedLogic();
  std::map<fs::path, std::string> texts;
  for (const LogicFile& one : earlier) {
    const auto isWrittenBy = [&](const fs::path& shard) {
      return exists(shard / kLogicFolder / one.file.filename());
    };
    if (!isPartial && config.settings.timed && std::ranges::none_of(shards, isWrittenBy)) {
      files.setAside(one.file);
    } else {
      texts[one.file] = readFile(one.file);
    }
  }
  mergeOutputs(isPartial ? std::optional(out) : std::nullopt, shards, out);
  withdrawSolutions(result.wrongIncumbents(), out);
  for (const auto& [file, text] : texts) {
    if (!OutputFiles::holds(file, text)) files.supersede(file, text);
  }
  for (const LogicFile& one : earlier) files.addKernelsToSuperseded(one);
  const bool hasChanged = files.noticeOfSuperseded() || files.tunedLogic().size() != earlier.size();
  if (hasChanged && isLibraryFile(out / kLibraryFile)) {
    if (config.libraryClient && hasLogic(out)) {
      files.supersede(out / kLibraryFile, readFile(out / kLibraryFile));
    } else {
      files.setAside(out / kLibraryFile);
    }
  }
  if (const auto notice = files.noticeOfSuperseded()) result.notices.push_back(*notice);
  for (ProblemSummary& problem : result.problems) {
    if (!problem.logicFile) continue;
    problem.logicFile = out / kLogicFolder / fs::path(*problem.logicFile).filename();
  }
}

void packMergedLogic(const fs::path& out, const std::string& device, Observer& observer,
                     TuneResult& result) {
  const std::vector<LogicFile> sources = readLogicFiles({out});
  WorkerClient worker(DeviceId::parse(device), workerOptions());
  const Descriptor lock = waitForDevice(worker, observer);
  replaceFile(out / kLibraryFile, packTunedLogic(sources, worker, observer, result.failures));
  result.libraryFile = out / kLibraryFile;
}

}  // namespace

TuneResult tuneOnDevices(const TuneOptions& options, Observer& observer) {
  const std::vector<std::string> devices = devicesIn(options.device.name.value());
  if (options.shard.count > 1) {
    throw InputError("several devices take a shard each; leave --shard out");
  }
  // Planning here reports a bad config once instead of in every shard. It also checks the merged
  // output folder, which no shard looks at.
  Config config = readConfig(options.config, options.reading);
  const DeviceInfo model = commonModelOf(devices);
  OutputFiles(options.output)
      .requireRoomFor(planTuning(config, model, options.builtinLevel), config, model);

  const int count = static_cast<int>(devices.size());
  std::vector<fs::path> folders;
  for (int shard = 1; shard <= count; ++shard) {
    makeOutputFolder(folders.emplace_back(shardFolder(options.output, shard, count)));
  }
  std::vector<TuneResult> shards(count);
  forEachShard(count, observer, [&](int shard, Observer& shared) {
    TuneOptions part = options;
    part.config = pathForChild(options.config);
    if (auto& sizes = part.reading.alternateSizes) sizes = pathForChild(*sizes);
    part.device.name = devices[shard - 1];
    part.shard = {shard, count};
    part.output = folders[shard - 1];
    const TuneResult& own = shards[shard - 1] = tuneInChildProcess(
        part, Seconds(INFINITY), [&](const std::string& line) { shared.relay(line); });
    if (own.failures.empty()) return;
    shared.relay(
        fmt::format("gemmtune: {}: {}", devices[shard - 1], fmt::join(own.failures, "; ")));
  });

  TuneResult result{.deviceName = model.name};
  std::vector<std::string> failed;
  for (int index = 0; index < count; ++index) {
    addShard(result, shards[index], devices[index]);
    if (shards[index].failures.empty()) continue;
    result.isBadInput = result.isBadInput || shards[index].isBadInput;
    failed.push_back(fmt::format("shard {}/{} on {}", index + 1, count, devices[index]));
  }
  if (!failed.empty()) {
    result.failures.push_back(fmt::format(
        "{} failed. The rest is merged, and the same command resumes", fmt::join(failed, " and ")));
  }
  mergeShards(folders, options.output, config, result);
  if (!hasLogic(options.output)) return result;
  result.reportFile = writeReport({storeIn(options.output)}, options.output / kReportFile);
  if (config.libraryClient) packMergedLogic(options.output, devices.front(), observer, result);
  return result;
}

}  // namespace gemmtune
