// ROCm's run-time compiler. A target that it does not know ends the process that calls it.
#pragma once

#include <string>
#include <vector>

namespace gemmtune {

// Such as "hiprtc 6.3.60303", with the version of its HIP. Throws Error if there is no hiprtc.
std::string hiprtcVersionText();

// The code object. Throws Error with the compiler's log.
std::string compileWithHiprtc(const std::string& source, const std::vector<std::string>& flags);

}  // namespace gemmtune
