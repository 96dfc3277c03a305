#include "gemm/architecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace gemmtune {
namespace {

using enum AmdMatrixCores;

constexpr NvidiaFeature kNoMma = NvidiaFeature::None;
constexpr NvidiaFeature kTuring = NvidiaFeature::Mma;
constexpr NvidiaFeature kAmpere =
    kTuring | NvidiaFeature::AmpereMma | NvidiaFeature::CpAsync | NvidiaFeature::ReservedShared;
constexpr NvidiaFeature kAda = kAmpere | NvidiaFeature::Fp8Mma;
constexpr NvidiaFeature kHopper =
    kAda | NvidiaFeature::Clusters | NvidiaFeature::Pdl | NvidiaFeature::Tma;

// These follow the CUDA programming guide, in ascending order. scripts/lib/packages.sh reads
// the oldest CUDA from these rows, so each must stay on one line.
// clang-format off
constexpr NvidiaArchitecture kNvidiaArchitectures[] = {
    {50,   48, 2048, kNoMma,                             12000, 12090},
    {70,   96, 2048, kNoMma,                             12000, 12090},
    {75,   64, 1024, kTuring,                            12000},
    {80,  163, 2048, kAmpere,                            12000, 0, "",  "ampere"},
    {86,   99, 1536, kAmpere,                            12000},
    {87,  163, 2048, kAmpere,                            12000},
    {88,   99, 1536, kAmpere,                            13000},
    {89,   99, 1536, kAda,                               12000, 0, "",  "ada"},
    {90,  227, 2048, kHopper | NvidiaFeature::Wgmma,     12000, 0, "a", "hopper"},
    {100, 227, 2048, kHopper,                            12080, 0, "",  "blackwell"},
    {101, 227, 2048, kHopper,                            12080},
    {103, 227, 2048, kHopper,                            12090},
    {110, 227, 2048, kHopper,                            13000},
    {120,  99, 1536, kHopper | NvidiaFeature::TmaByCall, 12080},
    {121,  99, 1536, kHopper | NvidiaFeature::TmaByCall, 12090},
};

constexpr AmdSimd kGcnSimd{64, 256, 4, 10};
constexpr AmdSimd kCdna1Simd{64, 256, 4, 10, AmdAccumRegisters::Separate};
constexpr AmdSimd kCdnaSimd{64, 512, 8, 8, AmdAccumRegisters::Unified};
constexpr AmdSimd kRdnaSimd{32, 1024, 16, 16};
constexpr AmdSimd kLargeRdnaSimd{32, 1536, 24, 16};

constexpr TensileSupport kLite{};
constexpr TensileSupport kLiteEcc{.eccHalves = true};
constexpr TensileSupport kClassic{.classicAssembly = true};
constexpr TensileSupport kClassicEcc{.classicAssembly = true, .eccHalves = true};
constexpr TensileSupport kClassicEccDot4{.classicAssembly = true, .eccHalves = true, .dot4 = true};

// The compute units are those of the MI50, MI100, MI210, MI300X and MI355X, and of each Radeon
// chip's largest model, as in AMD's GPU specifications. Those lack gfx1153.
constexpr AmdArchitecture kAmdArchitectures[] = {
    {"gfx803",  kGcnSimd,       None,   64,  64, kClassic,        "r9nano"},
    {"gfx900",  kGcnSimd,       None,   64,  64, kClassic,        "vega10"},
    {"gfx900",  kGcnSimd,       None,   64,  64, kClassic,        "mi25"},
    {"gfx906",  kGcnSimd,       None,   60,  64, kClassicEccDot4, "vega20"},
    {"gfx908",  kCdna1Simd,     Cdna1, 120,  64, kClassicEccDot4, "arcturus"},
    {"gfx90a",  kCdnaSimd,      Cdna2, 104,  64, kClassicEccDot4, "aldebaran"},
    {"gfx942",  kCdnaSimd,      Cdna3, 304,  64, kClassicEcc,     "aquavanjaram"},
    {"gfx950",  kCdnaSimd,      Cdna4, 256, 160, kLiteEcc},
    {"gfx1010", kRdnaSimd,      None,   40,  64, kClassic,        "navi10"},
    {"gfx1011", kRdnaSimd,      None,   40,  64, kClassic},
    {"gfx1012", kRdnaSimd,      None,   24,  64, kClassic},
    {"gfx1030", kRdnaSimd,      None,   80,  64, kClassic,        "navi21"},
    {"gfx1031", kRdnaSimd,      None,   40,  64, kClassic,        "navi22"},
    {"gfx1032", kRdnaSimd,      None,   32,  64, kLite,           "navi23"},
    {"gfx1100", kLargeRdnaSimd, Rdna3,  96,  64, kClassic,        "navi31"},
    {"gfx1101", kLargeRdnaSimd, Rdna3,  60,  64, kClassic,        "navi32"},
    {"gfx1102", kRdnaSimd,      Rdna3,  32,  64, kClassic,        "navi33"},
    {"gfx1103", kRdnaSimd,      Rdna3,  12,  64, kLite},
    {"gfx1150", kRdnaSimd,      Rdna3,  16,  64, kLite},
    {"gfx1151", kLargeRdnaSimd, Rdna3,  40,  64, kClassic},
    {"gfx1152", kRdnaSimd,      Rdna3,   8,  64, kLite},
    {"gfx1153", kRdnaSimd,      Rdna3,   4,  64, kLite},
    {"gfx1200", kLargeRdnaSimd, Rdna4,  32,  64, kClassic},
    {"gfx1201", kLargeRdnaSimd, Rdna4,  64,  64, kClassic},
};

// LLVM's other processors, which need no row.
constexpr std::string_view kOtherAmdArchitectures[] = {
    "gfx801",  "gfx802",  "gfx805",  "gfx810",  "gfx902",  "gfx904",  "gfx909",  "gfx90c",  "gfx940",
    "gfx941",  "gfx1013", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1250", "gfx1251",
};
// clang-format on

}  // namespace

NvidiaArchitecture nvidiaArchitecture(int capability) {
  NvidiaArchitecture found = kNvidiaArchitectures[0];
  for (const NvidiaArchitecture& row : kNvidiaArchitectures) {
    if (row.capability <= capability) found = row;
  }
  if (found.capability == capability) return found;
  // Every supported release knows what came before Ampere.
  const int oldestCuda = found.has(NvidiaFeature::AmpereMma) ? 0 : found.oldestCuda;
  const auto features = static_cast<NvidiaFeature>(static_cast<int>(found.features) &
                                                   ~static_cast<int>(NvidiaFeature::Wgmma));
  return {capability, found.sharedKiB, found.threadsPerSm, features, oldestCuda, found.lastCuda};
}

std::optional<AmdArchitecture> amdArchitecture(std::string_view name) {
  const auto* const row = std::ranges::find(kAmdArchitectures, name, &AmdArchitecture::name);
  if (row != std::end(kAmdArchitectures)) return *row;
  if (!name.starts_with("gfx")) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(name.begin() + 3, name.end(), number, 16);
  if (error != std::errc() || end != name.end() || number < 0x800) return std::nullopt;
  return AmdArchitecture{.simd = number < 0x940    ? kGcnSimd
                                 : number < 0x1000 ? kCdnaSimd
                                                   : kRdnaSimd};
}

bool isKnownAmdArchitecture(std::string_view name) {
  return std::ranges::count(kAmdArchitectures, name, &AmdArchitecture::name) > 0 ||
         std::ranges::count(kOtherAmdArchitectures, name) > 0;
}

std::optional<std::string> architectureWithCodeName(std::string_view codeName) {
  if (codeName.empty()) return std::nullopt;
  for (const NvidiaArchitecture& row : kNvidiaArchitectures) {
    if (row.codeName == codeName) return fmt::format("sm_{}", row.capability);
  }
  for (const AmdArchitecture& row : kAmdArchitectures) {
    if (row.codeName == codeName) return std::string(row.name);
  }
  return std::nullopt;
}

}  // namespace gemmtune
