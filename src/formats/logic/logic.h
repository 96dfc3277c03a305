// Library logic: the best solution for each size of one problem type, on one device.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/config/config.h"
#include "formats/yaml/flow.h"
#include "gemm/timing.h"

namespace gemmtune {

// This is the latest format that is read. A file is written in the earliest that can hold it.
inline constexpr int kLogicFormat = 2;

// A solution of Tensile's own has no family, and only those parameters that our table also has.
struct LogicSolution : Solution {
  std::string fingerprint;  // of the recipe and binaries that were measured, if known
  yaml::FlowMap kept;       // its file's other keys; of Tensile's own, its parameters too
  // This is how its timings and its rows' speeds were taken, such as "method 1, beta 0"; empty if
  // unknown.
  std::string method;
  std::vector<std::string> outOfRange;  // Tensile's values that our table lacks, as "DepthU 2048"
};

struct LogicRow {
  Shape shape;
  size_t solution = 0;           // a position in Logic::solutions
  double gflops = 0;             // but see speedIsGflops()
  std::optional<double> spread;  // the relative noise of that speed
  IntList key;                   // as its file has it; empty for a row that was never read
};

// What a file holds beyond Logic's fields. It is written again as it was read.
struct KeptParts {
  yaml::FlowMap header;                    // element 0, or the top level of the map form
  yaml::FlowMap problemType;               // all of it
  std::map<size_t, std::string> elements;  // flow text, by position
  bool isMap = false;
  std::optional<yaml::FlowMap> library;   // only classic Tensile's map form has it
  std::optional<yaml::FlowMap> defaults;  // DefaultSolution, which the solutions hold too
};

struct Logic {
  Dialect dialect = Dialect::Classic;
  std::string scheduleName;
  std::string architecture;  // the device's own: gfx942, sm_90, avx2
  std::string deviceName;
  Problem problem;  // its groups are not used
  std::vector<LogicSolution> solutions;
  std::vector<LogicRow> rows;
  std::string libraryType = "GridBased";  // as in LogicRequest; Tensile has more
  int units = 0;                          // compute units or CPU threads; 0 if unknown

  // Only reading a file sets the fields below.
  bool fromTensile = false;  // so its speeds are those of Tensile's kernels
  std::vector<std::string> otherDeviceNames;
  std::string metric = "DeviceEfficiency";
  std::vector<std::string> unsupported;  // as in Group
  KeptParts kept;
  std::vector<std::string> unknownTypeKeys;  // those that are switched off; others are unsupported
};

// Reads our logic or Tensile's, in any dialect. Throws InputError, naming the file, the line and
// the cause.
Logic readLogic(const std::filesystem::path& file);
// Reads logic from memory. Messages call it `name`.
Logic readLogicText(const std::string& name, std::string_view text);

// Returns the folder itself or, if `tune` wrote it, its 3_LibraryLogic/.
std::filesystem::path logicFolderOf(const std::filesystem::path& folder);
// Returns a file itself, or the YAML files in and below a folder's logicFolderOf(), in order of
// name. Throws InputError if there are none.
std::vector<std::filesystem::path> logicFilesIn(const std::filesystem::path& path);

// Returns the text of a file in 3_LibraryLogic/, in Tensile's format. Equal logic gives equal
// bytes.
std::string logicText(const Logic& logic);

// Returns the text of the list of sizes and solutions that stands beside a CSV in 2_BenchmarkData/.
std::string benchmarkDataText(Dialect dialect, const Problem& problem, const Group& group,
                              const std::vector<LogicSolution>& solutions);

// Returns whether it is one of Tensile's custom kernels, which its parameters do not describe.
bool isHandWritten(const LogicSolution& named);

// Tensile's files also hold 0, infinity, percentages of the peak, and speeds per compute unit or
// per MHz.
bool speedIsGflops(const Logic& logic, const LogicRow& row);
// Returns the time that the row's speed stands for, or 0 if it is not in GFLOP/s.
double microsecondsOf(const Logic& logic, const LogicRow& row);

// Returns why neither row can be called the faster, if so: their units, kernels or methods differ.
// Two rows that record no method compare with each other, and with no row that does. Devices are
// not looked at.
std::optional<std::string> whyNotComparable(const Logic& one, const LogicRow& row,
                                            const Logic& other, const LogicRow& otherRow);

// In range logic, rows are ranges of sizes. They are kept as text, and are not in Logic::rows.
inline bool hasRanges(const Logic& logic) { return logic.libraryType == "Range"; }

bool isSameDevice(const Logic& one, const Logic& other);
// Returns text such as "NVIDIA H100 (sm_90, 132 units)".
std::string describeDevice(const Logic& logic);

}  // namespace gemmtune
