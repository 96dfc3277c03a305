#include "select/probe_shapes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/rounding.h"

namespace gemmtune {
namespace {

using ProbeSizes = std::array<int64_t, 4>;  // M, N, batch, K

// Each group has sizes that are large, narrow on either side, deep, shallow, small and ragged.
constexpr auto kGpuProbes = std::to_array<ProbeSizes>({
    {3072, 2816, 1, 3072}, {4608, 32, 1, 3584},   {640, 576, 1, 640},    {192, 160, 1, 24576},
    {3584, 2560, 1, 256},  {48, 2304, 1, 1536},   {1408, 1152, 1, 2048}, {1251, 771, 1, 1403},
    {896, 16, 1, 1792},    {256, 224, 24, 192},

    {2816, 104, 1, 2560},  {576, 704, 1, 6144},   {1536, 896, 1, 256},   {8192, 64, 1, 1024},
    {384, 4608, 1, 1152},  {64, 72, 1, 8192},     {2305, 27, 1, 1111},   {24, 6144, 1, 448},
    {5632, 1280, 1, 768},  {320, 256, 1, 192},

    {2432, 8, 1, 4864},    {104, 1024, 1, 768},   {640, 48, 1, 12288},   {4352, 320, 1, 4608},
    {117, 603, 1, 14001},  {2048, 2112, 1, 640},  {9728, 24, 1, 2304},   {64, 5120, 1, 3072},
    {112, 128, 12, 128},   {1536, 48, 1, 704},

    {1024, 6656, 1, 1664}, {384, 1536, 1, 2816},  {2651, 1803, 1, 301},  {96, 128, 1, 57344},
    {6656, 384, 1, 384},   {24, 896, 1, 2560},    {416, 320, 48, 448},   {768, 384, 1, 1536},
    {6144, 96, 1, 6144},   {5120, 4864, 1, 1536},
});

constexpr auto kCpuProbes = std::to_array<ProbeSizes>({
    {960, 912, 1, 768},
    {2048, 8, 1, 1024},
    {96, 96, 1, 96},
    {12, 1536, 1, 768},
    {64, 56, 1, 8192},
    {1024, 768, 1, 48},
    {331, 277, 1, 305},
    {1536, 56, 1, 640},
    {72, 1280, 1, 512},
    {48, 40, 32, 64},
    {24, 20, 1, 32},
    {1280, 1, 1, 1280},
});

struct ProbeRegion {
  ProbeSizes least, most;
};

// The regions are taken in turn: broad, narrow on either side, deep, and batched. Some reach wider
// the second time.
constexpr auto kProbeRegions = std::to_array<ProbeRegion>({
    {{256, 256, 1, 128}, {8192, 8192, 1, 8192}},
    {{512, 8, 1, 512}, {16384, 128, 1, 8192}},
    {{64, 32, 1, 4096}, {1024, 1024, 1, 65536}},
    {{384, 384, 1, 512}, {4096, 4096, 1, 12288}},
    {{16, 384, 1, 256}, {160, 12288, 1, 6144}},
    {{192, 192, 1, 96}, {6144, 6144, 1, 4096}},
    {{384, 16, 1, 256}, {8192, 256, 1, 8192}},
    {{48, 48, 1, 3072}, {1280, 1280, 1, 49152}},
    {{48, 48, 3, 48}, {640, 640, 96, 640}},
});
constexpr size_t kSpreadProbes = 120;
constexpr int64_t kLeastProbeGroups = 8;

// Most sizes in use are whole vectors but not whole cache lines, and kernels differ most there.
constexpr std::array kProbeMultiples{8, 8, 64, 8, 1, 8, 32};

// The multiples of these irrational steps fill a region evenly, however few are taken.
ProbeSizes spreadProbe(size_t index) {
  constexpr std::array kSteps{0.8191725134, 0.6710436067, 0.4142135624, 0.5497004779};
  const auto& [least, most] = kProbeRegions[index % kProbeRegions.size()];
  const size_t turn = index / kProbeRegions.size() + 17 * (index % kProbeRegions.size());
  ProbeSizes sizes;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const double fraction = std::fmod(0.5 + kSteps[axis] * static_cast<double>(turn), 1);
    const int64_t side =
        std::llround(least[axis] * std::pow(1.0 * most[axis] / least[axis], fraction));
    const int multiple = kProbeMultiples[index % kProbeMultiples.size()];
    sizes[axis] = axis == 2 ? side : roundUp(side, side < 64 ? std::min(multiple, 8) : multiple);
  }
  return sizes;
}

std::vector<ProbeSizes> probeSizesFor(Backend backend) {
  if (backend == Backend::Cpu) return {kCpuProbes.begin(), kCpuProbes.end()};
  std::vector sizes(kGpuProbes.begin(), kGpuProbes.end());
  for (size_t index = 0; index < kSpreadProbes; ++index) sizes.push_back(spreadProbe(index));
  return sizes;
}

// Returns what a good kernel does in a quarter of a millisecond on a GPU, or in a few on a CPU.
double mostProbeFlops(const ProblemType& type, const DeviceInfo& device) {
  const double bytes = bytesOf(type.a.multiplied);
  if (device.target.backend == Backend::Cpu) return 6e8 * device.units / std::max(bytes, 4.0);
  return device.units * (bytes <= 2 ? 8e8 : 3e8 / bytes);
}

}  // namespace

std::vector<Shape> probeShapes(const ProblemType& type, const DeviceInfo& device) {
  std::vector<Shape> shapes;
  for (auto [m, n, batch, k] : probeSizesFor(device.target.backend)) {
    if (type.grouping == Grouping::None) batch = 1;
    if (type.isGrouped()) batch = std::max(batch, kLeastProbeGroups);
    if (type.isGated()) m = roundUp(m, 2);
    while (flopsOf(type, denseShape(type, m, n, batch, k)) > mostProbeFlops(type, device)) {
      // The longest side shrinks but keeps its remainder modulo 32, and so its alignment.
      int64_t& longest = k >= std::max(m, n) ? k : m >= n ? m : n;
      if (longest <= 256) break;
      longest = roundUp(longest * 2 / 3, 32) + longest % 32;
    }
    const Shape shape = denseShape(type, m, n, batch, k);
    if (std::ranges::find(shapes, shape) == shapes.end()) shapes.push_back(shape);
  }
  return shapes;
}

}  // namespace gemmtune
