#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "device/context.h"
#include "runtime/api/problem_key.h"
#include "runtime/library_file.h"
#include "runtime/loaded_recipe.h"

namespace gemmtune {

// The solutions of one problem type that may run on a device: those that are verified, and whose
// instructions it has. Threads may share it.
class KernelTable {
 public:
  KernelTable(const LibraryFile& file, size_t problem, const Context& context, Device& device);

  const Chooser& chooser() const { return *chooser_; }
  const std::string& nameOf(size_t solution) const { return chooser_->solution(solution).name; }
  const Recipe& recipeOf(size_t solution) const { return chooser_->solution(solution).recipe; }
  // Maps a position in the file to the solution's number here. Returns nothing if it may not run on
  // this device.
  std::optional<size_t> solutionAt(size_t positionInFile) const {
    return byPositionInFile_.at(positionInFile);
  }
  bool holdsBackUnverified() const { return holdsBackUnverified_; }

  // Call this within the device's context. It completes the call's epilogue, and loads the kernels
  // on first use.
  void run(size_t solution, const ProblemKey& problemKey, Call& call) const;

 private:
  struct Slot {
    size_t positionInFile = 0;
    std::optional<LoadedRecipe> loaded;
    std::atomic<bool> ready = false;
  };

  const LoadedRecipe& loaded(size_t solution) const;

  const LibraryFile& file_;
  size_t problem_;
  const Context& context_;
  Device& device_;
  bool holdsBackUnverified_ = false;
  std::optional<Chooser> chooser_;
  std::vector<std::optional<size_t>> byPositionInFile_;
  mutable std::vector<Slot> slots_;
  Memory one_;  // stands in for a scalar scale that a call leaves out
};

}  // namespace gemmtune
