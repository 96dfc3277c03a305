#include "device/amx_permission.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include "gemm/extensions.h"

namespace gemmtune {

#if defined(__x86_64__)

namespace {

// These bits name parts of the state that XSAVE saves.
constexpr int kTileConfigState = 17;
constexpr int kTileDataState = 18;

bool systemSavesTiles() {
  unsigned features = 0;
  unsigned unused = 0;
  if (__get_cpuid(1, &unused, &unused, &features, &unused) == 0 || (features & bit_OSXSAVE) == 0) {
    return false;
  }
  unsigned saved = 0;
  asm("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  return (saved >> kTileConfigState & saved >> kTileDataState & 1) != 0;
}

}  // namespace

std::vector<std::string> amxExtensionsOfHost() {
  // These bits are in EDX of CPUID's leaf 7.
  constexpr unsigned kHasBf16 = 1U << 22;
  constexpr unsigned kHasTiles = 1U << 24;
  constexpr unsigned kHasInt8 = 1U << 25;
  unsigned features = 0;
  unsigned unused = 0;
  std::vector<std::string> found;
  if (__get_cpuid_count(7, 0, &unused, &unused, &unused, &features) == 0 ||
      (features & kHasTiles) == 0 || !systemSavesTiles()) {
    return found;
  }
  if ((features & kHasBf16) != 0) found.emplace_back(kAmxBf16);
  if ((features & kHasInt8) != 0) found.emplace_back(kAmxInt8);
  return found;
}

bool isAmxPermitted() {
  // Headers from before Linux 5.16 lack ARCH_REQ_XCOMP_PERM.
  constexpr int kRequestPermission = 0x1023;
  static const bool granted = syscall(SYS_arch_prctl, kRequestPermission, kTileDataState) == 0;
  return granted;
}

#else

std::vector<std::string> amxExtensionsOfHost() { return {}; }
bool isAmxPermitted() { return false; }

#endif

}  // namespace gemmtune
