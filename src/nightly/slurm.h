// A night as a Slurm job array, with a job behind it that merges the shards.
#pragma once

#include "nightly/night.h"

namespace gemmtune {

struct SlurmOptions {
  std::string partition;
  std::string gres;  // of each shard; one GPU if the device is a GPU and this is empty
  std::string time;
  std::vector<std::string> others;  // for sbatch, as they are
};

struct Submission {
  std::vector<int> shards;  // those that had something left to do
  std::string arrayJob;     // empty if there were none
  std::string mergeJob;
};

// `engine` and the night's folder must be at the same paths on the nodes.
Submission submitNight(const Night& night, const std::filesystem::path& engine,
                       const SlurmOptions& options);

// Returns the ids of the night's jobs that are waiting or running. Slurm is asked only if it had
// any.
std::vector<std::string> queuedJobs(const std::filesystem::path& night);

void waitForJobs(const std::filesystem::path& night);

}  // namespace gemmtune
