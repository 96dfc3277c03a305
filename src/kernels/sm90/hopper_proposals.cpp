// The Hopper family's candidates for a size: tiles that fit it and fill the GPU, and their
// variants.
#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "base/rounding.h"
#include "gemm/device_info.h"
#include "gemm/group_lengths.h"
#include "kernels/proposals.h"
#include "kernels/sm90/hopper_features.h"

namespace gemmtune {
namespace {

// A wgmma has 64 rows of one operand, and a multiple of 8 of the other: its height and its width.
struct WarpGroupLayout {
  int height;  // of one warp group
  int alongHeight, alongWidth;
  int widest;  // whose accumulators fit
  bool pingPong = false;
};
constexpr WarpGroupLayout kLayouts[] = {
    {64, 1, 1, 256},        {128, 1, 1, 128},     {64, 2, 1, 256},  {64, 3, 1, 200},
    {128, 2, 1, 192},       {128, 1, 2, 192},     {192, 1, 2, 128}, {64, 1, 1, 256, true},
    {128, 1, 1, 200, true}, {64, 2, 1, 112, true}};
// A widened weight's rows are wgmma's. It takes many warps to hide the widening's latencies.
constexpr WarpGroupLayout kWideningLayouts[] = {
    {64, 1, 1, 64}, {64, 2, 1, 256}, {64, 3, 1, 128}, {64, 4, 1, 64}, {128, 2, 1, 96}};
// Groups have no one length to fit.
constexpr int64_t kWidthsForGroups[] = {8, 16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256};

constexpr int kLargestClusterSplit = 8;
constexpr size_t kMostTilings = 48;
constexpr double kSlowestTiling = 1.4;
constexpr int64_t kLargestMulticast = 8;

struct Tiling {
  int64_t rows, columns;  // of a warp group
  int64_t warpGroupsM, warpGroupsN;
  bool pingPong;
  bool swapped = false;
  int64_t splits = 1;
  double cycles = 0;

  int64_t tileM() const { return rows * warpGroupsM; }
  int64_t tileN() const { return columns * warpGroupsN; }
};

class HopperProposer {
 public:
  HopperProposer(const ProblemType& type, const Shape& shape, const DeviceInfo& device, bool widens)
      : type_(type),
        shape_(shape),
        widens_(widens),
        m_(std::max<int64_t>(shape.m, 1)),
        n_(std::max<int64_t>(shape.n, 1)),
        depth_(kSwizzleBytes / bytesOf(type.a.multiplied)),
        tilesK_(ceilDiv(std::max<int64_t>(typicalBatchOf(type, shape).k, 1), depth_)),
        units_(device.units) {}

  std::vector<Parameters> propose() const {
    std::vector<Tiling> tilings;
    using Layouts = std::span<const WarpGroupLayout>;
    for (const WarpGroupLayout& layout : widens_ ? Layouts(kWideningLayouts) : Layouts(kLayouts)) {
      if (layout.pingPong && (promotes() || type_.grouping == Grouping::RaggedK)) continue;
      // s3gemm splits 64 rows of an operand in each warp group's registers.
      if (isTf32x3() && layout.height > 64) continue;
      addTilings(layout, false, tilings);
      // Swapped operands need an A that has K contiguous, as any but a 16-bit one is made to.
      const bool kMajorA = type_.a.transposed || bytesOf(type_.a.multiplied) != 2;
      if (kMajorA && !widens_ && type_.epilogue.gate != GateLayout::Halves)
        addTilings(layout, true, tilings);
    }
    std::ranges::stable_sort(tilings, {}, &Tiling::cycles);
    std::vector<Parameters> proposals;
    // Unsplit tilings have a share of their own, since a batch-invariant type takes no others.
    for (const bool split : {false, true}) {
      size_t left = split ? kMostTilings / 2 : kMostTilings;
      const auto best = split ? tilings.begin() : std::ranges::find(tilings, 1, &Tiling::splits);
      for (const Tiling& tiling : tilings) {
        if ((tiling.splits > 1) != split) continue;
        if (tiling.cycles > kSlowestTiling * best->cycles || left-- == 0) break;
        addVariants(tiling, proposals);
      }
    }
    return proposals;
  }

 private:
  // 8-bit floats are summed in a second set of accumulators, and so is s3gemm.
  bool promotes() const { return isFp8() || isTf32x3(); }
  bool isTf32x3() const { return type_.a.multiplied == DataType::TF32x3; }
  bool isFp8() const {
    return bytesOf(type_.a.multiplied) == 1 && type_.a.multiplied != DataType::I8;
  }

  int64_t tilesM(const Tiling& tiling) const { return ceilDiv(m_, tiling.tileM()); }
  int64_t tilesN(const Tiling& tiling) const { return ceilDiv(n_, tiling.tileN()); }
  bool hasGroupsAlongN() const { return type_.isGrouped() && type_.grouping != Grouping::RaggedK; }
  double blocksOf(const Tiling& tiling) const {
    return expectedTilesAlongN(type_, shape_, tiling.tileN()) * tilesM(tiling) * tiling.splits;
  }
  // Two blocks that widen a weight for a few tokens hide each other's latencies.
  int residentOf(const Tiling& tiling) const {
    return widens_ && tiling.tileM() <= 128 && tiling.tileN() <= 32 ? 2 : 1;
  }

  // Estimates the busiest SM's cycles. A K tile is bound by the tensor cores, or by loads of 64
  // bytes a cycle.
  double cyclesOf(const Tiling& tiling) const {
    const auto area = static_cast<double>(tiling.tileM() * tiling.tileN());
    const double perTileK =
        widens_
            ? std::hypot(area / 32, 1.5 * tiling.tileM(), 2.0 * tiling.tileN())
            : std::max((isTf32x3() ? 3 : 1) * area / 64, 2.0 * (tiling.tileM() + tiling.tileN()));
    const double reduction = tiling.splits == 1 ? 0 : 700 + area / 3;
    const double mainloop = ceilDiv(tilesK_, tiling.splits) * perTileK;
    const double epilogue = area / 16 + 400 + reduction;
    const double tiles = std::ceil(blocksOf(tiling) / units_);
    return 3500 + (tiling.pingPong
                       ? mainloop + epilogue + (tiles - 1) * std::max(mainloop, epilogue)
                       : tiles * (mainloop + epilogue));
  }

  void addTilings(const WarpGroupLayout& layout, bool swapped, std::vector<Tiling>& tilings) const {
    const int promotable =
        isTf32x3() ? (layout.alongHeight > 2 ? 96 : 144)
                   : 24576 / (layout.height + 64) / (layout.alongHeight > 2 ? 3 : 2) * 2;
    const bool promotesWeight = widens_ && type_.a.bits() == 8 && type_.a.blocks.exists() &&
                                type_.a.blocks.depth() != kAllOfK;
    const int widest = promotes()       ? std::min(layout.widest, promotable)
                       : promotesWeight ? std::min(layout.widest, 8192 / layout.height)
                                        : layout.widest;
    // A transposed 16-bit B is read in whole blocks of 64 columns.
    const int step = !swapped && type_.b.transposed && bytesOf(type_.b.multiplied) == 2 ? 64 : 8;
    const int64_t side = ceilDiv(swapped ? m_ : n_, layout.alongWidth);
    for (int64_t width = step; width <= widest; width += step) {
      // A wider tile must save a tile, or else be the next multiple of 16, which stores faster.
      const int64_t narrower = width - (step == 8 && width % 16 == 0 ? 16 : step);
      if (hasGroupsAlongN() && !swapped) {
        if (std::ranges::count(kWidthsForGroups, width) == 0 || narrower >= 2 * side) continue;
      } else if (narrower > 0 && ceilDiv(side, narrower) == ceilDiv(side, width)) {
        continue;
      }
      // Warp groups that shared a narrow tile's width would each read all of its height.
      if (layout.alongWidth > 1 && width < 64) continue;
      if (swapped && width % 64 == 0 && !isTf32x3() && !scalesBestWhenSwapped(type_)) continue;
      Tiling tiling = swapped ? Tiling{width, layout.height, layout.alongWidth, layout.alongHeight,
                                       layout.pingPong}
                              : Tiling{layout.height, width, layout.alongHeight, layout.alongWidth,
                                       layout.pingPong};
      tiling.swapped = swapped;
      for (const int64_t splits : {1, 2, 3, 4, 6, 8, 16, 32, 64, 128}) {
        tiling.splits = splits;
        if (tiling.pingPong && (splits > 1 || blocksOf(tiling) <= units_)) break;
        const bool fits = blocksOf(tiling) <= units_ * residentOf(tiling) && tilesK_ >= 2 * splits;
        if (splits > 1 && (!fits || type_.isGrouped())) break;
        tiling.cycles = cyclesOf(tiling);
        tilings.push_back(tiling);
      }
    }
  }

  void addVariants(const Tiling& tiling, std::vector<Parameters>& proposals) const {
    const int64_t sides = tiling.tileM() + tiling.tileN();
    const double blocks = blocksOf(tiling);
    // A small tile's products are too short to hide a barrier in each K tile. fp8 promotes
    // one slab of a deep K tile while it multiplies the next.
    const bool isDeep = (widens_ ? tiling.tileN() <= 64 : sides <= (promotes() ? 272 : 144)) &&
                        tilesK_ > tiling.splits;
    // A widened weight is staged 128 of K at a time.
    const int64_t depth = widens_ ? 2 * depth_ : depth_;
    const bool defers = blocks > units_ && tilesK_ >= 4 && !tiling.pingPong && !tiling.swapped &&
                        !promotes() && !widens_ && !type_.isGated();
    Parameters base{{"WarpGroupTile", IntList{tiling.rows, tiling.columns}},
                    {"WarpGroups", IntList{tiling.warpGroupsM, tiling.warpGroupsN}},
                    {"DepthU", isDeep ? 2 * depth : depth},
                    {"DeferStores", defers ? 1 : 0},
                    {"GlobalSplitU", tiling.splits},
                    {"GlobalSplitUAlgorithm", "MultipleBuffer"},
                    {"StaggerU", 0}};
    if (tiling.pingPong) base["PingPong"] = 1;
    if (isTf32x3()) base["RegisterOperand"] = tiling.swapped ? "B" : "A";
    if (!widens_ && canWidenWeight(type_)) base["RegisterOperand"] = "B";
    const auto add = [&](Parameters changes) {
      changes.insert(base.begin(), base.end());
      proposals.push_back(std::move(changes));
    };
    if (widens_) return addWideningVariants(tiling, isDeep, add);
    if (tiling.splits > kLargestClusterSplit) return add({});
    if (tiling.splits > 1) {
      add({{"GlobalSplitUAlgorithm", "Cluster"}});
      // Clusters find room more easily where two workgroups fit on an SM.
      if (sides <= 256) add({{"GlobalSplitUAlgorithm", "Cluster"}, {"MinWorkGroupsPerCU", 2}});
      return;
    }

    for (const IntList& cluster : clustersOf(tiling)) {
      add({{"Cluster", cluster}});
      if (tilesM(tiling) == 1 || tilesN(tiling) == 1 || hasGroupsAlongN()) continue;
      // The raster order decides which tiles share the L2 cache.
      if (blocks > units_) add({{"Cluster", cluster}, {"WorkGroupMapping", -8}});
      if (blocks > units_ / 2.0) add({{"Cluster", cluster}, {"WorkGroupMapping", 1}});
    }
    if (!isDeep && sides <= 192 && tilesK_ > 2) add({{"DepthU", 2 * depth_}});
    if (promotes() && isDeep && sides > 192) add({{"DepthU", depth_}});
    if (isDeep && sides <= (isFp8() ? 144 : 96) && tilesK_ >= 16) add({{"DepthU", 4 * depth_}});
    // Workgroups that all read one narrow operand then ask for different lines of it.
    if (tilesK_ > 8 && !type_.isGrouped() && std::min(tilesM(tiling), tilesN(tiling)) <= 2) {
      add({{"StaggerU", 32}, {"StaggerUMapping", tilesM(tiling) > tilesN(tiling) ? 0 : 1}});
    }
    // A second workgroup multiplies while the first runs its epilogue.
    if (blocks > units_ && !tiling.pingPong && tiling.tileM() * tiling.tileN() <= 128 * 128) {
      add({{"MinWorkGroupsPerCU", 2}, {"DepthU", depth_}, {"DeferStores", 0}});
      if (isFp8() && isDeep && sides <= 144) add({{"MinWorkGroupsPerCU", 2}});
    }
  }

  template <typename Add>
  void addWideningVariants(const Tiling& tiling, bool isDeep, const Add& add) const {
    if (tiling.splits > kLargestClusterSplit) return add({});
    const double blocks = blocksOf(tiling);
    for (int resident = 1; resident <= residentOf(tiling); ++resident) {
      if (tiling.splits > 1 ? blocks > resident * units_ : blocks <= (resident - 1) * units_)
        continue;
      Parameters changes{{"MinWorkGroupsPerCU", resident}};
      if (tiling.splits > 1) changes["GlobalSplitUAlgorithm"] = "Cluster";
      add(changes);
      changes["DepthU"] = 2 * depth_;
      if (isDeep) add(changes);
      if (tiling.splits == 1 && !type_.isGrouped() && blocks > units_ / 2.0 && blocks < 4 * units_)
        add({{"MinWorkGroupsPerCU", resident}, {"StreamK", 1}});
    }
    if (tiling.splits == 1 && tiling.tileN() >= 64 && tilesM(tiling) > 1)
      add({{"Cluster", IntList{2, 1}}});
  }

  bool hasMisalignedLines() const { return shape_.a.ld % depth_ != 0 || shape_.b.ld % depth_ != 0; }

  // Multicast spares the L2 cache, most of all where many SMs read the same misaligned lines.
  std::vector<IntList> clustersOf(const Tiling& tiling) const {
    std::vector<IntList> clusters{{1, 1}};
    std::set<IntList> shapes{{2, 1}, {1, 2}, {4, 1}, {1, 4}, {2, 2}};
    if (hasMisalignedLines()) {
      shapes.insert({{4, 2}, {2, 4}, {3, 2}, {2, 3}});
      // A cluster that spans a side of D reads each line of the other operand only once.
      for (const IntList& spanning : {IntList{tilesM(tiling), 1}, {1, tilesN(tiling)}}) {
        const int64_t size = spanning[0] * spanning[1];
        if (size > 1 && size <= kLargestMulticast) shapes.insert(spanning);
      }
    }
    for (const IntList& cluster : shapes) {
      if (tilesM(tiling) < cluster[0] || tilesN(tiling) < cluster[1]) continue;
      if (hasGroupsAlongN() && cluster[1] > 1) continue;
      const double blocks = blocksOf(tiling) / tilesM(tiling) / tilesN(tiling) *
                            roundUp(tilesM(tiling), cluster[0]) *
                            roundUp(tilesN(tiling), cluster[1]);
      if (blocks < units_ / 6.0) continue;
      const auto size = static_cast<int>(cluster[0] * cluster[1]);
      if (size == 2 || blocks <= unitsInClusters(units_, size)) clusters.push_back(cluster);
    }
    return clusters;
  }

  const ProblemType& type_;
  Shape shape_;
  bool widens_;
  int64_t m_, n_;
  int64_t depth_, tilesK_;
  int units_;
};

}  // namespace

std::vector<Parameters> proposeHopper(const ProblemType& type, const Shape& shape,
                                      const DeviceInfo& device) {
  using enum DataType;
  constexpr DataType kMultiplied[] = {F16, BF16, TF32, TF32x3, I8, F8, BF8};
  if (!device.target.has(NvidiaFeature::Wgmma) ||
      std::ranges::count(kMultiplied, type.a.multiplied) == 0) {
    return {};
  }
  // A weight without block scales may also be repacked, which pays for many tokens.
  std::vector<Parameters> proposals;
  if (canWidenWeight(type)) proposals = HopperProposer(type, shape, device, true).propose();
  if (!canWidenWeight(type) || !type.a.blocks.exists())
    std::ranges::move(HopperProposer(type, shape, device, false).propose(),
                      std::back_inserter(proposals));
  return proposals;
}

}  // namespace gemmtune
