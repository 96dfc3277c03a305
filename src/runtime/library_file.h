// A .gtlib file: the logic and the compiled kernels of one device. docs/library.md has its layout.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/encoding.h"
#include "gemm/problem_type.h"
#include "runtime/verdict.h"
#include "select/chooser.h"

namespace gemmtune {

// In its passes, the source is replaced by its hash.
struct PackedSolution : Solution {
  std::vector<std::string> binaries;  // of each pass
  bool general = false;               // it serves any call of its type
  bool verified = false;              // these very binaries passed their checks on a device

  bool hasKernelsOf(const PackedSolution& other) const {
    return recipe == other.recipe && binaries == other.binaries;
  }
};

struct PackedProblem {
  ProblemType type;
  std::string operation;
  std::vector<PackedSolution> solutions;
  std::vector<TunedSize> entries;
};

struct PackedLibrary {
  std::string architecture;
  std::string deviceName;  // that the speeds are from; empty if there are none
  std::vector<PackedProblem> problems;
  Verdicts verdicts;
};

// Equal libraries give equal bytes.
std::string libraryBytes(const PackedLibrary& library);

// Returns whether the file starts as a library file does.
bool isLibraryFile(const std::filesystem::path& path);

// Returns whether a device with this target runs kernels that were compiled for the architecture.
bool runsKernelsOf(const Target& target, std::string_view architecture);

// The bytes of a file, checked as a whole, and decoded only as they are asked for.
class LibraryFile {
 public:
  // Throws InputError, with the reason, if the file is unreadable, damaged or (NewerFile) too new.
  explicit LibraryFile(const std::filesystem::path& path);
  ~LibraryFile();

  const std::string& architecture() const;
  const std::string& deviceName() const;
  const std::vector<ProblemType>& types() const;
  bool hasVerifiedSolution() const;
  Verdicts verdicts() const;

  // These go by position in types(). The first leaves out the binaries.
  PackedProblem problem(size_t problem) const;
  std::vector<TunedSize> entries(size_t problem) const;
  std::vector<std::string> binaries(size_t problem, size_t solution) const;

  PackedLibrary whole() const;

 private:
  struct Content;
  std::unique_ptr<const Content> content_;
};

}  // namespace gemmtune
