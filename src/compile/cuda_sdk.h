// The parts of the CUDA toolkit that are loaded at run time.
#pragma once

#include <string>
#include <string_view>

#include "base/shared_library.h"

namespace gemmtune {

// Such as "nvrtc": from CUDA_HOME, else /usr/local/cuda, else the system's libraries.
SharedLibrary loadCudaLibrary(std::string_view name);

std::string nvrtcVersionText();

// The cubin. Throws Error with the compiler's log.
std::string compileWithNvrtc(const std::string& source, const std::string& architecture);

}  // namespace gemmtune
