#include "optimize/library_update.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace gemmtune {
namespace {

int64_t placeOfProblem(PackedLibrary& library, const PackedProblem& problem) {
  const auto same = std::ranges::find(library.problems, problem.type, &PackedProblem::type);
  if (same != library.problems.end()) return same - library.problems.begin();
  library.problems.push_back({problem.type, problem.operation});
  return std::ssize(library.problems) - 1;
}

int64_t placeOfSolution(PackedProblem& problem, const PackedSolution& solution) {
  for (PackedSolution& had : problem.solutions) {
    if (!had.hasKernelsOf(solution)) continue;
    had.verified = had.verified || solution.verified;
    return &had - problem.solutions.data();
  }
  problem.solutions.push_back(solution);
  return std::ssize(problem.solutions) - 1;
}

bool staysInsteadOf(const Verdict& old, const PackedLibrary& library, const Verdict& fresh,
                    const PackedSolution& solution) {
  // A verdict from a busy machine may show a large win for a slow kernel, so the old kernel must
  // also beat the vendor's new time.
  if (old.wins == 0 || old.microseconds >= fresh.vendorMicroseconds) return false;
  const PackedSolution& had = library.problems.at(old.problem).solutions.at(old.solution);
  if (!had.verified || had.hasKernelsOf(solution)) return false;
  return fresh.wins == 0 ||
         old.vendorMicroseconds * fresh.microseconds > fresh.vendorMicroseconds * old.microseconds;
}

}  // namespace

PackedLibrary libraryOrEmpty(const std::filesystem::path& file) {
  if (!exists(file) || (is_regular_file(file) && file_size(file) == 0)) return {};
  if (!is_regular_file(file))
    throw InputError("{} is no file that a library can be", file.string());
  try {
    return LibraryFile(file).whole();
  } catch (const InputError& error) {
    throw InputError("{}. To start a new library, remove it or give another name with -o",
                     error.what());
  }
}

PackedLibrary updateLibrary(const std::filesystem::path& file,
                            const std::function<void(PackedLibrary&)>& change) {
  create_directories(file.parent_path());
  const FileLock lock(file);
  PackedLibrary library = libraryOrEmpty(file);
  change(library);
  replaceFile(file, libraryBytes(library));
  return library;
}

void addVerdicts(PackedLibrary& library, const PackedLibrary& more) {
  if (library.architecture.empty()) library.architecture = more.architecture;
  if (library.deviceName.empty()) library.deviceName = more.deviceName;
  if (library.architecture != more.architecture || library.deviceName != more.deviceName) {
    throw InputError("a library is for one device, and this one is for {} ({}), not {} ({})",
                     library.deviceName, library.architecture, more.deviceName, more.architecture);
  }
  for (const auto& [key, verdicts] : more.verdicts) {
    for (Verdict verdict : verdicts) {
      const PackedProblem& from = more.problems.at(verdict.problem);
      const PackedSolution& solution = from.solutions.at(verdict.solution);
      std::vector<Verdict>& held = library.verdicts[key];
      if (const auto old = std::ranges::find(held, verdict.shape, &Verdict::shape);
          old != held.end()) {
        if (!from.type.batchInvariant && staysInsteadOf(*old, library, verdict, solution)) continue;
        held.erase(old);
      }
      verdict.problem = placeOfProblem(library, from);
      PackedProblem& problem = library.problems[verdict.problem];
      verdict.solution = placeOfSolution(problem, solution);
      held.push_back(verdict);

      for (const PackedSolution& other : from.solutions) {
        if (other.general && std::ranges::none_of(problem.solutions, &PackedSolution::general)) {
          problem.solutions.push_back(other);
        }
      }
      const auto entry = std::ranges::find(from.entries, verdict.shape, &TunedSize::shape);
      if (entry == from.entries.end()) continue;
      std::erase_if(problem.entries,
                    [&](const TunedSize& one) { return one.shape == entry->shape; });
      problem.entries.push_back(
          {entry->shape, static_cast<size_t>(verdict.solution), entry->microseconds});
    }
  }
}

}  // namespace gemmtune
