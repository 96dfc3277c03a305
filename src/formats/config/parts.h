// The readers of a config's parts, which read_config.cpp puts together. All throw InputError.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/config/config.h"
#include "formats/config/contraction.h"
#include "formats/config/section.h"
#include "formats/yaml/node.h"
#include "kernels/parameters.h"

namespace gemmtune {

// Infers the dialect from the keys and type spellings that only some dialects have. `globals` is
// GlobalParameters with the command line's overrides.
Dialect inferDialect(const yaml::Node& root, const yaml::Node& globals);

// Refuses a config that was written for a newer release.
void checkVersions(Section& globals);

// Takes a key that gives the level of a search, if the section has it.
std::optional<std::string> takeLevel(Section& section, std::string_view key);

// Takes the rest of GlobalParameters. Some data codes mean a value that depends on the types.
Settings readSettings(Section& globals, std::span<const Problem> problems, Reading& reading);

struct ProblemHead {
  Problem problem;  // without groups
  std::vector<std::string> unsupported;
  bool isGemm = true;  // if not, its sizes are not a Shape's
  // This is set if the problem is a contraction that folds into a GEMM. The strides are those that
  // its type fixes.
  std::optional<Contraction> contraction;
  Contraction::TensorStrides fixedTensorStrides;
  std::vector<std::string> unknownKeys;  // of logic, where they are switched off
  const yaml::Node* node = nullptr;
};

ProblemHead readProblemType(const yaml::Node& node, Reading& reading);

// Returns nothing unless the node holds a valid value of the parameter.
std::optional<Value> valueOf(const Parameter& parameter, const yaml::Node& node);
Value readValue(const Parameter& parameter, const yaml::Node& node);

// Returns the dialect's defaults, where they are not the parameter table's.
Parameters defaultsOf(Dialect dialect);

// Sets the group's axes, defaults, permutations and parameter names. Either list may be null.
void readSearchSpace(const yaml::Node* common, const yaml::Node* fork, Group& group,
                     Reading& reading);

// Returns the StreamK that a TileProcessingStrategy, its newer spelling, stands for.
std::optional<int64_t> streamKOf(const yaml::Node& strategy);

// Sets the group's sizes and calls.
void readSizes(const yaml::Node& list, const Problem& problem, Group& group, Reading& reading);

// Reads a tensor contraction's sizes. The group is unsupported if one of its sizes does not fold.
void readContractionSizes(const yaml::Node& list, const ProblemHead& head, Group& group,
                          Reading& reading);

// Reads one size, as the list of an Exact gives it.
Shape readExactSize(const yaml::Node& list, const Problem& problem, Reading& reading);

// A group without BenchmarkFinalParameters gets these sizes.
std::vector<Shape> defaultSizes(const yaml::Position& at, const Problem& problem, Reading& reading);

// A null node is a group with every default. `sizes` is the alternate format's list, or null.
Group readGroup(const yaml::Node& node, const yaml::Node* sizes, const ProblemHead& head,
                Reading& reading);

}  // namespace gemmtune
