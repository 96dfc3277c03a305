#include "formats/logic/logic.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "formats/yaml/node.h"
#include "gemm/speed.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

void collectLogicFiles(const fs::path& folder, std::vector<fs::path>& files) {
  std::error_code error;
  const fs::directory_iterator entries(logicFolderOf(folder), error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw InputError("cannot read {}: {}", folder.string(), error.message());
  }
  // The YAML files beside a night's plan are its configs.
  const bool isNight = exists(folder / "night.json", error);
  for (const fs::directory_entry& entry : entries) {
    const fs::path& path = entry.path();
    if (path.filename().string().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      if (!entry.is_symlink()) collectLogicFiles(path, files);
    } else if (!isNight && (path.extension() == ".yaml" || path.extension() == ".yml")) {
      files.push_back(path);
    }
  }
}

std::vector<std::string> deviceNamesOf(const Logic& logic) {
  std::vector<std::string> names = logic.otherDeviceNames;
  names.push_back(logic.deviceName);
  return names;
}

// TensileLite divides its speeds by the clock unless told not to. Taken for GFLOP/s, such a value
// gives over 1,000 times the true time, and no GPU is as fast as these bounds.
bool mayBePerMegahertz(const Logic& logic, const LogicRow& row) {
  constexpr double kLaunchMicroseconds = 2;
  constexpr double kGflopsOfEightBits = 16e6;
  constexpr double kBytesPerMicrosecond = 20e6;
  constexpr double kLeastMegahertz = 500;
  if (logic.dialect == Dialect::Classic) return false;
  const auto width = logic.problem.type.a.bits() / 8.0;
  const auto real = [](int64_t side) { return static_cast<double>(side); };
  const auto [m, n, k] = std::array{real(row.shape.m), real(row.shape.n), real(row.shape.k)};
  const double bytes = width * real(row.shape.batch) * ((m * k) + (k * n) + (m * n));
  const double work = gflopsOf(row.shape, 1);
  const double least = std::max({kLaunchMicroseconds, work * width * width / kGflopsOfEightBits,
                                 bytes / kBytesPerMicrosecond});
  return work / row.gflops > kLeastMegahertz * least;
}

}  // namespace

fs::path logicFolderOf(const fs::path& folder) {
  const fs::path inner = folder / "3_LibraryLogic";
  std::error_code absent;
  return exists(inner, absent) || exists(folder / "results.db", absent) ? inner : folder;
}

std::vector<fs::path> logicFilesIn(const fs::path& path) {
  std::error_code error;
  const fs::file_status found = status(path, error);
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  if (!is_directory(found)) return {path};
  std::vector<fs::path> files;
  collectLogicFiles(path, files);
  if (files.empty()) throw InputError("{} holds no logic files (*.yaml)", path.string());
  std::ranges::sort(files);
  return files;
}

bool isHandWritten(const LogicSolution& named) {
  if (const std::string* kernel = named.kept.find("CustomKernel")) {
    const std::string map = yaml::lowerCase(*kernel);
    const auto has = [&](const char* part) { return map.find(part) != std::string::npos; };
    if (has("name: ") && !has("name: \"\"")) return !has("generated: true");
  }
  const std::string* name = named.kept.find("CustomKernelName");
  return name != nullptr && *name != yaml::flowText("") && *name != "null";
}

bool speedIsGflops(const Logic& logic, const LogicRow& row) {
  // Nothing in a file says which it holds. A GPU stays under 100 GFLOP/s only on products that
  // are soon over, whereas a percentage, taken for GFLOP/s, gives 100 times the true time or more.
  constexpr double kSoonMicroseconds = 200;
  if (row.gflops <= 0 || !std::isfinite(row.gflops)) return false;
  if (!logic.fromTensile) return true;
  return logic.metric != "CUEfficiency" && !mayBePerMegahertz(logic, row) &&
         (row.gflops > 100 || gflopsOf(row.shape, kSoonMicroseconds) < row.gflops);
}

double microsecondsOf(const Logic& logic, const LogicRow& row) {
  return speedIsGflops(logic, row) ? gflopsOf(logic.problem.type, row.shape, 1) / row.gflops : 0;
}

std::optional<std::string> whyNotComparable(const Logic& one, const LogicRow& row,
                                            const Logic& other, const LogicRow& otherRow) {
  if (!speedIsGflops(one, row) || !speedIsGflops(other, otherRow)) {
    return "one is 0 or infinite, a percentage, or per compute unit or MHz";
  }
  if (one.fromTensile != other.fromTensile) return "only one was timed by Tensile";
  const std::string& method = one.solutions[row.solution].method;
  const std::string& otherMethod = other.solutions[otherRow.solution].method;
  if (method == otherMethod) return std::nullopt;
  const auto describe = [](const std::string& text) {
    return text.empty() ? "an unrecorded method" : "'" + text + "'";
  };
  return fmt::format("one was timed with {}, and the other with {}", describe(method),
                     describe(otherMethod));
}

bool isSameDevice(const Logic& one, const Logic& other) {
  const std::vector<std::string> names = deviceNamesOf(one);
  return one.architecture == other.architecture && one.units == other.units &&
         std::ranges::find_first_of(names, deviceNamesOf(other)) != names.end();
}

std::string describeDevice(const Logic& logic) {
  const std::string units =
      logic.units == 0 ? "" : fmt::format(", {} unit{}", logic.units, logic.units == 1 ? "" : "s");
  return escapeControls(fmt::format("{} ({}{})", logic.deviceName, logic.architecture, units));
}

}  // namespace gemmtune
