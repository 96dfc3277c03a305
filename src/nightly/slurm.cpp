#include "nightly/slurm.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

constexpr Seconds kAnswerLimit(300);
constexpr Seconds kLongestPause(60);

// The engine and the folder are arguments, so that no shell parses a path.
constexpr std::string_view kShardScript =
    "#!/bin/sh\nexec \"$1\" night-shard \"$2\" \"$SLURM_ARRAY_TASK_ID\"\n";
constexpr std::string_view kMergeScript = "#!/bin/sh\nexec \"$1\" night-merge \"$2\"\n";

// The name finds a night's jobs again, also if their submitter was killed before it learnt their
// ids.
std::string jobNameOf(const fs::path& night) {
  return "gemmtune-" + hashOf(canonical(night).string()).substr(0, 12);
}

// Returns the job ids in a command's answer, which may have a site's messages among them.
std::vector<std::string> askSlurm(const Command& command) {
  const auto [failure, output] = runCommand(command, kAnswerLimit);
  if (failure) {
    throw Error("{} failed ({}): {}", command.front(), *failure,
                output.substr(0, output.find_last_not_of('\n') + 1));
  }
  std::vector<std::string> ids;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == id.npos) ids.push_back(id);
  }
  return ids;
}

}  // namespace

Submission submitNight(const Night& night, const fs::path& engine, const SlurmOptions& options) {
  const fs::path folder = canonical(night.folder);
  const auto submit = [&](const char* script, std::string_view text, const Command& own) {
    const fs::path file = folder / kSlurmFolder / script;
    replaceFile(file, text);
    Command command{"sbatch"};
    if (!options.partition.empty()) command.push_back("--partition=" + options.partition);
    if (!options.time.empty()) command.push_back("--time=" + options.time);
    command.insert(command.end(), options.others.begin(), options.others.end());
    command.insert(command.end(), own.begin(), own.end());
    command.insert(command.end(), {"--parsable", "--job-name=" + jobNameOf(folder),
                                   "--chdir=" + file.parent_path().string(), "--open-mode=append",
                                   file, engine, folder});
    const std::vector<std::string> ids = askSlurm(command);
    if (ids.empty()) throw Error("sbatch gave no job id");
    return ids.back();
  };

  Submission submission;
  for (int shard = 1; shard <= night.shards(); ++shard) {
    if (!night.targetsLeft(shard).empty()) submission.shards.push_back(shard);
  }
  Command merging{"--output=merge.log"};
  if (!submission.shards.empty()) {
    Command tuning{fmt::format("--array={}", fmt::join(submission.shards, ",")),
                   "--output=shard-%a.log"};
    if (!options.gres.empty() || night.plan.devices.front() != "cpu") {
      tuning.push_back("--gres=" + (options.gres.empty() ? "gpu:1" : options.gres));
    }
    submission.arrayJob = submit("shard.sh", kShardScript, tuning);
    // With afterok, a lost shard would leave the merge waiting for ever, and nobody would be told.
    merging.push_back("--dependency=afterany:" + submission.arrayJob);
  }
  submission.mergeJob = submit("merge.sh", kMergeScript, merging);
  return submission;
}

std::vector<std::string> queuedJobs(const fs::path& night) {
  if (!exists(night / kSlurmFolder)) return {};
  std::vector<std::string> ids =
      askSlurm({"squeue", "--all", "--noheader", "--format=%F", "--name=" + jobNameOf(night)});
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void waitForJobs(const fs::path& night) {
  // A short night is seen to end soon, and a long one does not burden the controller.
  for (Seconds pause(0.5); !queuedJobs(night).empty();
       pause = std::min(pause * 1.1, kLongestPause)) {
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace gemmtune
