// The parts of the CUDA toolkit that are loaded at run time.
#pragma once

#include <climits>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_library.h"

namespace gemmtune {

// Releases are numbered as CUDA_VERSION is: 12090 is 12.9. This is that of the build's headers.
int cudaHeadersRelease();

// Returns the latest release that the machine's driver knows, or 0 if there is none. No GPU is
// initialised.
int cudaDriverRelease();

// Returns what may be opened for a library such as "nvrtc", in order of preference: the process's
// own copy if it has one; else those in CUDA_HOME if it has any; else those in /usr/local/cuda,
// among the system's libraries and in /usr/local/cuda-X.Y. None is of a major release above
// `newestMajor`.
std::vector<std::string> cudaLibraryFiles(std::string_view name, int newestMajor = INT_MAX);

// Loads the first of cudaLibraryFiles() that loads, and that the driver can run.
SharedLibrary loadCudaLibrary(std::string_view name);

struct Nvrtc {
  int release = 0;
  std::filesystem::path file;
  std::vector<int> capabilities;  // what it compiles for, such as 90

  // A compiler's process sends this text to its parent.
  std::string text() const;
  static Nvrtc parse(const std::string& text);
};

// An empty `file` is the first NVRTC that loads.
Nvrtc describeNvrtc(const std::string& file);

// Returns the cubin. Throws Error with the compiler's log.
std::string compileWithNvrtc(const std::string& file, const std::string& source,
                             const std::string& architecture);

}  // namespace gemmtune
