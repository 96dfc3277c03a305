#include "tune/output/output_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "runtime/library_file.h"
#include "tune/kept/kept_kernels.h"
#include "tune/kept/timing_method.h"
#include "tune/output/winners.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSupersededFolder = "superseded";
constexpr size_t kMostNamed = 8;

// A file that gemmtune wrote has one of these texts near its start.
constexpr std::string_view kMarkOfCsv = "GFlops, SizeI, SizeJ";
constexpr std::string_view kMarkOfYaml = "GemmtuneDialect";

// A ScheduleName is a user's text, and must not lead to another folder.
std::string asFileName(std::string text) {
  std::ranges::replace(text, '/', '_');
  return text;
}

bool hasContent(const fs::path& file) {
  std::error_code absent;
  return is_regular_file(file, absent) && file_size(file) > 0;
}

bool isMarked(const fs::path& file, std::string_view mark) {
  constexpr size_t kStartBytes = 16 << 10;
  std::string start(kStartBytes, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(mark) != std::string::npos;
}

// Says whether `tune` would give the logic this file name. Problem types that share a name get the
// suffixes _v2, _v3 and so on.
bool hasTunesName(const fs::path& file, const Logic& logic) {
  const std::string stem = file.stem();
  const std::string name = asFileName(logic.scheduleName + "_" + logic.problem.operation);
  return stem == name ||
         (stem.starts_with(name + "_v") &&
          stem.find_first_not_of("0123456789", name.size() + 2) == std::string::npos);
}

std::set<fs::path> filesIn(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

std::string listOfSome(std::vector<std::string> names) {
  if (const size_t count = names.size(); count > kMostNamed) {
    names.resize(kMostNamed);
    names.push_back(fmt::format("and {} more", count - kMostNamed));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

void makeOutputFolder(const fs::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError("cannot make the folder {}: {}", folder.string(), error.message());
}

fs::path OutputFiles::logicFile(const Logic& logic, const ProblemPlan& problem) const {
  const std::string serial = problem.label.substr(problem.problem->operation.size());
  return folder_ / kLogicFolder /
         asFileName(
             fmt::format("{}_{}{}.yaml", logic.scheduleName, logic.problem.operation, serial));
}

std::string OutputFiles::dataStem(const Config& config, const ProblemPlan& problem,
                                  size_t group) const {
  return folder_ / kDataFolder /
         fmt::format("{}_{:02}{}", problem.label, group,
                     config.settings.csvExportWinner ? "_CSVWinner" : "");
}

void OutputFiles::requireRoomFor(const Plan& plan, const Config& config,
                                 const DeviceInfo& device) const {
  const auto require = [](const fs::path& file, const auto& isOurs) {
    checkOutput(file, {});
    if (!hasContent(file) || isOurs(file)) return;
    throw InputError(
        "gemmtune did not write {}, and would replace it; move it away, or use "
        "another folder",
        file.string());
  };
  const auto marked = [](std::string_view mark) {
    return [mark](const fs::path& file) { return isMarked(file, mark); };
  };
  const bool writesLogic = config.settings.timed && config.logic;
  for (const ProblemPlan& problem : plan.problems) {
    for (size_t group = 0; group < problem.groups.size(); ++group) {
      require(dataStem(config, problem, group) + ".csv", marked(kMarkOfCsv));
      require(dataStem(config, problem, group) + ".yaml", marked(kMarkOfYaml));
    }
    if (writesLogic) {
      require(logicFile(logicOf({&problem}, config, device), problem), marked(kMarkOfYaml));
    }
  }
  if (writesLogic && config.libraryClient) require(folder_ / kLibraryFile, isLibraryFile);
}

std::vector<LogicFile> OutputFiles::tunedLogic() const {
  std::vector<LogicFile> found;
  for (const fs::path& file : filesIn(folder_ / kLogicFolder)) {
    if (file.extension() != ".yaml" || !hasContent(file) || !isMarked(file, kMarkOfYaml)) continue;
    try {
      Logic logic = readLogicWithMethods(file);
      if (!logic.fromTensile && hasTunesName(file, logic))
        found.push_back({file, std::move(logic)});
    } catch (const InputError&) {
      // An unreadable file has no rows to keep. If the run needs its name, it goes to superseded/.
      continue;
    }
  }
  std::ranges::stable_sort(found, {},
                           [](const LogicFile& one) { return last_write_time(one.file); });
  return found;
}

bool OutputFiles::holds(const fs::path& file, std::string_view bytes) {
  return hasContent(file) && file_size(file) == bytes.size() && readFile(file) == bytes;
}

void OutputFiles::replace(const fs::path& file, std::string_view bytes) {
  written_.insert(file);
  if (holds(file, bytes)) return;
  if (hasContent(file)) supersede(file, readFile(file));
  replaceFile(file, bytes);
}

void OutputFiles::setAside(const fs::path& file) {
  supersede(file, readFile(file));
  remove(file);
  setAside_.push_back(file.lexically_relative(folder_));
}

void OutputFiles::supersede(const fs::path& file, std::string_view bytes) {
  if (!superseded_) {
    const fs::path all = folder_ / kSupersededFolder;
    long long last = 0;
    for (const fs::path& folder : filesIn(all)) {
      last = std::max(last,
                      std::strtoll(folder.filename().string().substr(0, 9).c_str(), nullptr, 10));
    }
    superseded_ = all / std::to_string(last + 1);
  }
  replaceFile(*superseded_ / file.lexically_relative(folder_), bytes);
  copied_.insert(file);
}

void OutputFiles::addKernelsToSuperseded(const LogicFile& earlier) {
  if (copied_.contains(earlier.file)) copyKeptKernels(earlier.logic, folder_, *superseded_);
}

std::optional<std::string> OutputFiles::noticeOfSuperseded() const {
  if (!superseded_) return std::nullopt;
  return fmt::format(
      "the files that this run replaced are kept in {}{}", superseded_->string(),
      setAside_.empty() ? "" : "; out of date, and moved there: " + listOfSome(setAside_));
}

std::optional<std::string> OutputFiles::noticeOfOthers() const {
  std::vector<std::string> others;
  for (const fs::path part : {kLogicFolder, kDataFolder}) {
    for (const fs::path& file : filesIn(folder_ / part)) {
      if (written_.contains(file)) continue;
      if (file.extension() == ".csv" || file.extension() == ".yaml") {
        others.push_back(part / file.filename());
      }
    }
  }
  if (others.empty()) return std::nullopt;
  return fmt::format("{} also holds files that are not from this run, and may be out of date: {}",
                     folder_.string(), listOfSome(std::move(others)));
}

}  // namespace gemmtune
