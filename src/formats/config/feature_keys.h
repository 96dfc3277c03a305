// The keys of groups, block scales and 4-bit weights, in a ProblemType and in an operation's name.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/config/section.h"

namespace gemmtune {

// Returns I4 or F4, if the node names one.
std::optional<DataType> packedTypeIn(const yaml::Node& node);

// The type has its data types and its batches already. Returns what the keys ask for that is not
// supported, by name. Throws InputError.
std::vector<std::string> readFeatureKeys(Section& keys, Dialect dialect, ProblemType& type);

// Returns each key with its value as YAML. They replace any other value of the same key.
std::vector<std::pair<std::string, std::string>> featureKeysOf(const ProblemType& type,
                                                               Dialect dialect);

// Returns text such as "_RaggedN_BSA128x128S_BSB1x128S".
std::string featureSuffix(const ProblemType& type, Dialect dialect);

}  // namespace gemmtune
