// What earlier nights have of a target.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "nightly/night.h"

namespace gemmtune {

struct EarlierResults {
  std::filesystem::path output;
  History history;
  std::string night;
};

// Returns where a target has the shards that ran on its second model of device, and so on.
std::filesystem::path otherDeviceFolder(const std::filesystem::path& target, int number);

// Returns the target's folder and those of its other devices, if they have a history.
std::vector<std::filesystem::path> outputsWithHistory(const std::filesystem::path& target);

// Returns the results of the last finished night that had any on this model of device, or on any
// model if `device` is empty.
std::optional<EarlierResults> earlierResults(const Night& night, const std::string& target,
                                             const std::string& device);

// This is like earlierResults(), but keeps only times that were taken by this method. The result is
// empty if there are none.
EarlierResults earlierTimes(const Night& night, const std::string& target,
                            const std::string& device, const std::string& method);

// Returns how the winners in an output folder were timed. The result is empty if it has none.
std::string methodOfWinners(const std::filesystem::path& output);

}  // namespace gemmtune
