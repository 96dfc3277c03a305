// An NVRTC that has the version and the architectures of a real release, and compiles nothing. Its
// major version is its file's, and its minor one is $STAND_IN_NVRTC_MINOR.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

int majorVersion() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(majorVersion), &self);
  const std::string file = self.dli_fname;
  return std::stoi(file.substr(file.rfind(".so.") + 4));
}

int minorVersion() { return std::stoi(std::getenv("STAND_IN_NVRTC_MINOR")); }

std::vector<int> architectures() {
  const int release = majorVersion() * 100 + minorVersion();
  std::vector<int> known{75, 80, 86, 89, 90};
  if (release < 1300) known.insert(known.begin(), 70);
  if (release >= 1208) known.insert(known.end(), {100, 120});
  return known;
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = majorVersion();
  *minor = minorVersion();
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = static_cast<int>(architectures().size());
  return 0;
}

int nvrtcGetSupportedArchs(int* known) {
  std::ranges::copy(architectures(), known);
  return 0;
}
}
