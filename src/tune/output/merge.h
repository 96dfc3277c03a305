// Joining the output folders of several runs of one config.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/logic/logic.h"
#include "gemm/case.h"
#include "tune/devices.h"
#include "tune/output/output_folder.h"

namespace gemmtune {

// Returns the output folder of shard I of N.
std::filesystem::path shardFolder(const std::filesystem::path& output, int shard, int shards);

bool hasLogic(const std::filesystem::path& output);

std::vector<Logic> logicIn(const std::filesystem::path& output);
// Returns the solution of the row for that case, or null.
const LogicSolution* solutionAt(const std::vector<Logic>& logics, const Case& subject);

// Merges the parts' logic and kept kernels into `output`, which may be one of them. For a size in
// several parts, the last one wins. A part may be empty or absent.
void mergeLogicAndKernels(const std::vector<std::filesystem::path>& parts,
                          const std::filesystem::path& output);

// Merges the measurements too. `earlier`, which may be `output`, fills in the sizes that the parts
// lack or have only the general kernel for. Throws Error if the parts are from different models of
// device.
void mergeOutputs(const std::optional<std::filesystem::path>& earlier,
                  const std::vector<std::filesystem::path>& parts,
                  const std::filesystem::path& output);

// Adds to the logic in `output` the rows that only `from` has, if it is from the same device. If
// that had another number of cores or compute units, the rows come without their speeds.
void adoptMissingRows(const std::filesystem::path& from, const std::filesystem::path& output);

// Takes the solutions with these fingerprints, and their rows, out of the folder's logic.
void withdrawSolutions(const std::vector<std::string>& fingerprints,
                       const std::filesystem::path& output);

}  // namespace gemmtune
