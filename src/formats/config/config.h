// A config as the rest of the program sees it: checked, with defaults applied and sizes expanded.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/case.h"
#include "gemm/problem_type.h"
#include "gemm/shape.h"
#include "gemm/solution.h"

namespace gemmtune {

enum class Dialect { Classic, Lite, Lite5 };

// Returns "classic", "lite" or "lite5".
std::string_view nameOf(Dialect dialect);

// What GlobalParameters asks for.
struct Settings {
  int device = 0;
  Inputs inputs{.alpha = 2, .beta = 2};
  TimingDemands timing;
  bool timeBackToBack = false;  // on a GPU too; `timing` learns it once the device is known
  bool timed = true;            // false: check every candidate and time none
  int64_t maxWorkspaceBytes = 32 << 20;
  int64_t maxWorkspaceBytesOfTf32x3 = 0;  // if it is more
  bool checkEveryCandidate = false;       // winners always are
  int exitOnFails = 1;  // 1: a wrong candidate fails the run at its end; 2: at once
  bool csvExportWinner = false;
  bool csvMergeRepeats = false;
  bool printRejections = false;
  // This is the level of the shipped spaces, for groups that name no parameter: quick, 3, 5 or 7.
  std::optional<std::string> builtinLevel;
};

// One factor of a search space. Its choices hold only parameters of the parameter table, with
// valid values; they may be empty.
using Axis = std::vector<Parameters>;

// The choices among a problem's epilogue features that a group is measured with.
struct EpilogueCases {
  std::vector<DataType> biasTypes;
  std::vector<std::string> activations;  // in lower case, such as "relu"
  std::vector<VectorSide> vectorSides;
};

struct Group {
  std::string where;  // "file:line"
  // A candidate takes one choice from each axis. A later axis overrides an earlier one.
  std::vector<Axis> axes;
  // The dialect's defaults, where they are not the parameter table's.
  Parameters defaults;
  // As Tensile counts them, so also over parameters that are not in the table.
  uint64_t permutations = 1;
  // These are every solution parameter that the group names, in the table or not.
  std::vector<std::string> parameterNames;
  // ProposeSolutions, until the proposals have become a space: quick, 3, 5 or 7.
  std::optional<std::string> proposalLevel;
  // This many of the proposed candidates enter at each size. With 0, all do.
  size_t shortlist = 0;
  // These are in Tensile's order, with duplicates kept.
  std::vector<Shape> sizes;
  // Features that change the mathematics and that ProblemType cannot express, by name.
  std::vector<std::string> unsupported;
  EpilogueCases epilogueCases;
  // This is how often the application calls a size, at least once. One that is absent is called
  // once.
  std::map<Shape, double> calls;
  // This has only the sizes that are timed with a beta of their own.
  std::map<Shape, double> betas;
};

// What a config's ProblemType says that no kernel depends on, but names, sizes and logic files do.
struct TypeDetails {
  using FixedStrides = std::vector<std::array<int64_t, 2>>;  // Tensile's index, and its stride

  bool highPrecisionAccumulate = false;
  bool elementStridesAB = false;
  bool elementStridesCD = false;
  FixedStrides fixedStridesA, fixedStridesB;
  bool hipblasltActivations = false;       // hipblaslt_all, the smaller set
  std::optional<DataType> activationType;  // the compute type if absent
  bool activationNoGuard = false;
  bool supportUserArgs = true;
  bool groupedGemm = false;  // Each group is a call of its own, so each size has its own winner.
};

struct Problem {
  ProblemType type;
  std::string operation;  // Tensile's name for it, such as Cijk_Ailk_Bljk_SB
  std::vector<Group> groups;
  TypeDetails details;
};

// The LibraryLogic section. What it leaves out is taken from the device.
struct LogicRequest {
  std::optional<std::string> scheduleName;
  std::optional<std::string> architectureName;
  std::vector<std::string> deviceNames;
  std::string libraryType = "GridBased";  // or Equality; only the lite dialects write it
};

struct Config {
  Dialect dialect = Dialect::Classic;
  Settings settings;
  std::vector<Problem> problems;
  std::optional<LogicRequest> logic;
  bool libraryClient = false;  // it has a LibraryClient section, which asks for a library file
  // These are architectures that TestParameters says the config is not meant for.
  std::vector<std::string> skippedArchitectures;
  // Known keys, other than solution parameters, that nothing acts on. Each stands once.
  std::vector<std::string> keysWithoutEffect;
  // These are for the user, and each has its file and line.
  std::vector<std::string> notices;
};

}  // namespace gemmtune
