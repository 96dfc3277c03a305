#include "select/cost_terms.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "select/cost_model.h"
#include "select/tile_schedule.h"

namespace gemmtune {
namespace {

enum Term : size_t {
  Arithmetic,
  RaggedArithmetic,  // beside reads of single elements
  UnevenFirstWave,
  UnevenSecondWave,
  UnevenLaterWave,
  MemoryTraffic,
  Latency,
  // These terms count the busiest unit's reads from the cache.
  ReadsOfA,
  ReadsOfB,
  MisalignedA,
  MisalignedB,
  PaddingOfA,  // of a tile that is larger than the matrix
  PaddingOfB,
  EdgeOfA,  // the last tile of a row or column
  EdgeOfB,
  // All units share the cache's bandwidth.
  ContendedReads,
  ContendedMisalignedA,
  ContendedMisalignedB,
  // Many units ask for the same few lines.
  SharedA,
  SharedMisalignedA,
  SharedMisalignedB,
  // These terms overlap with nothing.
  Output,
  MisalignedOutput,
  RaggedOutput,
  TileStarts,
  NarrowStart,  // all units wait for one misaligned sliver of A
  PartialSums,
  AnyReduction,
  Launching,
  Repack,
  Splits,  // which are summed one after another
  SplitOutput,
  ExposedTraffic,
  TermCount
};
static_assert(TermCount == kTermCount);

// This lists each resource's first term. Those of one resource add up, and the resources overlap.
constexpr std::array kResources{Arithmetic,     MemoryTraffic, Latency, ReadsOfA,
                                ContendedReads, SharedA,       Output};

// The weights are in the order of Term, and suit an H100's fp16 wgmma kernels and its tiled fp32
// ones.
constexpr Terms kWarpGroupWeights{0.54, 0.11, 0.05, 0.05, 0.05, 0.95, 1.03, 0.84, 0.71,
                                  0.25, 0.23, 0.97, 0.5,  0.39, 0.46, 1.62, 1.96, 1.99,
                                  1.86, 3.63, 1.43, 1.78, 0.28, 1.06, 0.12, 2.93, 0.33,
                                  1.08, 0.52, 1.36, 0.31, 2.14, 0.096};
constexpr Terms kPlainWeights{1.02, 0.1,  0.7,  0.3,  0.1,  1.07, 1.36, 1.01, 0.95, 0.2,  0.2,
                              0.15, 0.15, 0.16, 0.15, 0.15, 0.18, 0.16, 0.15, 0.15, 0.15, 1.19,
                              0.17, 0.16, 0.3,  0.15, 0.68, 0.14, 1.17, 1,    0.3,  0.15, 0.1};

// Beyond about this many bytes the operands start to miss the cache, and soon all do.
constexpr double kCachedBytes = 24e6;
constexpr double kSpillingBytes = 16e6;
constexpr double kSplitLatency = 0.05;
constexpr double kPartialSumsPerMicrosecond = 3.75e5;

// These are the rows that one TMA load reads, and the depth over which a start is felt.
constexpr double kRowsPerCopy = 64;
constexpr double kStartDepth = 256;

// Returns how much it costs that columns start within a cache line, or worse, within a sector or a
// vector.
double misalignmentOf(const Strides& strides, DataType type, const MatrixAccess& access) {
  const uint64_t bytes = static_cast<uint64_t>(strides.ld) * bytesOf(type);
  if (access.repacking == Repacking::Always) return 0;
  if (bytes % kAlignedBytes != 0) return access.repacking == Repacking::Never ? 1.5 : 0;
  return bytes % 32 != 0 ? 1 : bytes % 64 != 0 ? 0.5 : bytes % 128 != 0 ? 0.25 : 0;
}

void addGpuTerms(Terms& terms, const Cost& cost, const ProblemType& type, const Recipe& recipe,
                 const Shape& shape) {
  const auto [rows, columns, depth] = recipe.multiply().tile;
  const double m = shape.m, n = shape.n, batch = shape.batch;
  const double rowsRead = std::min<double>(rows, m), columnsRead = std::min<double>(columns, n);
  const double perRow = cost.cacheTraffic / (rowsRead + columnsRead);
  const double a = misalignmentOf(shape.a, type.a.stored, recipe.gpu().a);
  const double b = misalignmentOf(shape.b, type.b.stored, recipe.gpu().b);
  const double d = misalignmentOf(shape.d, type.output, {});
  terms[ReadsOfA] = perRow * rowsRead;
  terms[ReadsOfB] = perRow * columnsRead;
  terms[ContendedReads] = cost.cacheTraffic * cost.evenness;
  terms[MisalignedA] = terms[ReadsOfA] * a;
  terms[MisalignedB] = terms[ReadsOfB] * b;
  terms[ContendedMisalignedA] = terms[MisalignedA] * cost.evenness;
  terms[ContendedMisalignedB] = terms[MisalignedB] * cost.evenness;
  terms[RaggedArithmetic] = std::max(a, b) > 1 ? cost.arithmetic : 0;
  const Term uneven = cost.waves == 1   ? UnevenFirstWave
                      : cost.waves == 2 ? UnevenSecondWave
                                        : UnevenLaterWave;
  terms[uneven] = cost.arithmetic * cost.extraTiles / cost.tiles;
  terms[PaddingOfA] = perRow * (rows - rowsRead);
  terms[PaddingOfB] = perRow * (columns - columnsRead);

  const double alongM = std::ceil(m / rows), alongN = std::ceil(n / columns);
  const auto edgeShare = [&](double tiles) {
    return std::ceil(cost.tiles / tiles) / std::ceil(cost.tiles);
  };
  terms[EdgeOfA] = alongM * rows > m ? perRow * rows * edgeShare(alongM) : 0;
  terms[EdgeOfB] = perRow * (alongN * columns - n) * edgeShare(alongN);

  const double busyUnits = std::min(cost.evenness * cost.tiles, 1.0);
  const double sharedCopy = perRow * kRowsPerCopy * busyUnits / batch;
  terms[SharedA] = sharedCopy / std::ceil(m / kRowsPerCopy);
  terms[SharedMisalignedA] = terms[SharedA] * a;
  terms[SharedMisalignedB] = sharedCopy / std::ceil(n / kRowsPerCopy) * b;
  if (m < kRowsPerCopy) {
    terms[NarrowStart] =
        busyUnits * a * std::min(cost.tiles * cost.tilesK * depth / kStartDepth, 1.0);
  }

  terms[MisalignedOutput] = cost.output * d;
  terms[RaggedOutput] = d > 1 ? cost.output : 0;
  terms[TileStarts] = cost.tiles;
  terms[ExposedTraffic] = cost.memoryTraffic;
  if (cost.reduction > 0) {
    const double splits = std::ceil(tilesKOf(recipe, shape.k) / cost.tilesK);
    terms[AnyReduction] = 1;
    terms[Splits] = splits * kSplitLatency;
    terms[SplitOutput] = splits * m * n * batch / kPartialSumsPerMicrosecond;
  }
}

}  // namespace

Terms termsOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
              const DeviceInfo& device) {
  const Cost cost = costOf(type, recipe, shape, device);
  Terms terms{};
  terms[Arithmetic] = cost.arithmetic;
  terms[MemoryTraffic] = cost.memoryTraffic;
  terms[Latency] = cost.latency;
  terms[ReadsOfA] = cost.cacheTraffic;
  terms[Output] = cost.output;
  terms[PartialSums] = cost.reduction;
  terms[Launching] = cost.fixed - cost.repacking;
  terms[Repack] = cost.repacking;
  if (device.target.backend != Backend::Cpu && cost.arithmetic > 0) {
    addGpuTerms(terms, cost, type, recipe, typicalBatchOf(type, shape));
  }
  return terms;
}

Traits traitsOf(const ProblemType& type, const Recipe& recipe, const Shape& shape,
                const DeviceInfo& device) {
  if (flopsOf(shape) == 0) return {};
  const Cost cost = costOf(type, recipe, shape, device);
  const Shape typical = typicalBatchOf(type, shape);
  const double m = typical.m, n = typical.n, k = typical.k, batch = typical.batch;
  const double bytes = batch * (m * k + n * k + m * n) * type.a.bits() / 8;
  const double alongM = m / recipe.multiply().tile[0], alongN = n / recipe.multiply().tile[1];
  const auto* const gpu = std::get_if<GpuSchedule>(&recipe.schedule);
  const std::array values{
      0.3 * std::log(m),
      0.25 * std::log(n),
      0.5 * std::log(k),
      0.4 * std::log(batch),
      1.2 * std::log(cost.tiles * cost.evenness),
      3.6 * cost.evenness,
      0.7 * misalignmentOf(shape.a, type.a.stored, gpu ? gpu->a : MatrixAccess{}),
      0.7 * misalignmentOf(shape.b, type.b.stored, gpu ? gpu->b : MatrixAccess{}),
      0.7 * std::clamp((bytes - kCachedBytes) / kSpillingBytes, 0.0, 1.0),
      cost.repacking > 0 ? 0.6 : 0,
      std::ceil(alongM) - alongM,
      std::ceil(alongN) - alongN};
  std::array<float, values.size()> traits;
  std::ranges::copy(values, traits.begin());
  return traits;
}

const Terms& usualWeightsOf(const Recipe& recipe) {
  return !recipe.hasCpuTasks() && recipe.gpu().hopper() ? kWarpGroupWeights : kPlainWeights;
}

double microsecondsOf(const Terms& terms, const Terms& weights, Terms* shares) {
  Terms times;
  for (size_t term = 0; term < kTermCount; ++term) times[term] = terms[term] * weights[term];
  std::array<double, kResources.size() - 1> busy{};
  double squares = 0;
  for (size_t i = 0; i < busy.size(); ++i) {
    busy[i] = std::reduce(&times[kResources[i]], &times[kResources[i + 1]]);
    squares += busy[i] * busy[i];
  }
  const double overlapped = std::sqrt(squares);
  const double total = overlapped + std::reduce(times.begin() + Output, times.end());
  if (shares == nullptr) return total;
  for (size_t term = 0; term < kTermCount; ++term) (*shares)[term] = times[term] / total;
  for (size_t i = 0; i < busy.size() && overlapped > 0; ++i) {
    for (size_t term = kResources[i]; term < kResources[i + 1]; ++term) {
      (*shares)[term] *= busy[i] / overlapped;
    }
  }
  return total;
}

}  // namespace gemmtune
