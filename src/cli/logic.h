// The subcommands of `gemmtune logic`, and what their reports have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "formats/logic/logic.h"

namespace gemmtune {

inline constexpr const char* kLogicHelp = "A logic file, a folder of them, or a tune's OUT";

void addLogicShow(CLI::App& logic, Action& action);
void addLogicLookup(CLI::App& logic, Action& action);
void addLogicMergeAndDiff(CLI::App& logic, Action& action);
void addLogicRetuneAndToConfig(CLI::App& logic, Action& action);

Json rowJson(const Logic& logic, const LogicRow& row);

// Returns M, N, batch, K, and the leading dimensions, which are blank where they are the least.
std::vector<std::string> sizeCells(const Shape& shape, const ProblemType& type);
// The speed is in brackets if it is not in GFLOP/s.
std::string speedCell(const Logic& logic, const LogicRow& row);

std::vector<Logic> readAllLogic(const std::filesystem::path& path);

}  // namespace gemmtune
