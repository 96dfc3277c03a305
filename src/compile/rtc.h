// NVRTC and hiprtc, which have one interface under two prefixes.
#pragma once

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace gemmtune {

struct RtcNames {
  std::string prefix;      // of the functions
  std::string binary;      // as in nvrtcGetCUBIN
  const char* sourceFile;  // for the compiler's messages
};

// Throws Error with the compiler's log.
std::string compileWithRtc(const SharedLibrary& library, const RtcNames& names,
                           const std::string& source, const std::vector<std::string>& flags);

// Returns text such as "hiprtc 6.3.60303", with the version of its HIP. Throws Error if there is no
// hiprtc.
std::string hiprtcVersionText();

// Returns the code object. A target that hiprtc does not know ends the process.
std::string compileWithHiprtc(const std::string& source, const std::vector<std::string>& flags);

}  // namespace gemmtune
