#include "select/launch_plan.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

#include "base/rounding.h"
#include "select/cpu_tasks.h"
#include "select/hopper_launch.h"
#include "select/matrix_access.h"
#include "select/tile_schedule.h"

namespace gemmtune {
namespace {

// With more blocks per SM than this, a partial last wave matters little.
constexpr int kMostSpreadBlocks = 16;
constexpr int kSharedGranuleBytes = 128;
// A pass that loops gets up to this many blocks, which evens out the load.
constexpr int64_t kLoopingBlocksPerSm = 64;
constexpr int64_t kRegionAlignment = 256;
// A CPU's block is one thread, and fewer counters are not worth waking another.
constexpr int kLeastCountersPerBlock = 128;

bool isEmpty(const Shape& shape) { return shape.m == 0 || shape.n == 0 || shape.batch == 0; }

// `side` is 0 for A and 1 for B.
int earlyTilesOf(const Recipe& recipe, const MatrixAccess& access, size_t side) {
  if (recipe.gpu().earlyPrefetchBytes == 0) return 0;
  const std::array<int, 3>& tile = recipe.multiply().tile;
  return static_cast<int>(
      ceilDiv(recipe.gpu().earlyPrefetchBytes, tile[side] * tile[2] * access.elementBytes));
}

KernelStrides forKernel(const Strides& strides) {
  return {strides.element, strides.ld, strides.batch};
}

Shape sizesOf(const KernelArguments& arguments) {
  return {arguments.m, arguments.n, arguments.batch, arguments.k};
}

KernelArguments argumentsOfCall(const Call& call) {
  const Shape& shape = call.shape;
  const int64_t k = call.alpha == 0 && call.alphaImaginary == 0 ? 0 : shape.k;
  const CallEpilogue& epilogue = call.epilogue;
  KernelArguments arguments{.a = call.a,
                            .b = call.b,
                            .c = call.beta == 0 && call.betaImaginary == 0 ? nullptr : call.c,
                            .d = call.d,
                            .workspace = call.workspace,
                            .m = shape.m,
                            .n = shape.n,
                            .batch = shape.batch,
                            .k = k,
                            .stridesA = forKernel(shape.a),
                            .stridesB = forKernel(shape.b),
                            .stridesC = forKernel(shape.c),
                            .stridesD = forKernel(shape.d),
                            .alpha = k == 0 ? 0 : call.alpha,
                            .beta = call.beta,
                            .alphaImaginary = k == 0 ? 0 : call.alphaImaginary,
                            .betaImaginary = call.betaImaginary,
                            .splits = 1,
                            .epilogue = {.biasType = epilogue.biasType,
                                         .alongN = epilogue.alongN,
                                         .activation = epilogue.activation,
                                         .activationP = epilogue.activationP,
                                         .activationQ = epilogue.activationQ,
                                         .stridesE = epilogue.stridesE},
                            .groups = call.groups,
                            .blockScalesA = call.blockScalesA,
                            .blockScalesB = call.blockScalesB,
                            .gate = epilogue.gate,
                            .roundingSeed = epilogue.roundingSeed};
#pragma GCC unroll 32
  for (size_t index = 0; index < kEpilogueOperands.size(); ++index) {
    std::memcpy(reinterpret_cast<char*>(&arguments) + kEpilogueOperands[index].inArguments,
                static_cast<const void*>(&epilogue.operands[index]), sizeof(void*));
  }
  return arguments;
}

// Once it is inlined, this is a store for each row that names an argument.
template <typename Schedule>
void copyUnchangedFields(const Schedule& schedule, KernelArguments& arguments) {
  Schedule::forEachField([&](auto field, const char*, Stored, auto... path) {
    if constexpr (sizeof...(path) > 0) (arguments.*....*path) = schedule.*field;
  });
}

// These two fill in the recipe's part of the arguments, and give the bytes of workspace.
int64_t planForCpu(const Recipe& recipe, KernelArguments& arguments, int units) {
  const int threads = recipe.cpu().threadsOf(units);
  const CpuTasks tasks = planCpuTasks(recipe, sizesOf(arguments), threads);
  copyUnchangedFields(recipe.cpu(), arguments);
  arguments.cpu = static_cast<const CpuBlocking&>(tasks);
  const int64_t blocks = tasks.parts * tasks.splits;
  arguments.workspacePerTask = blocks <= threads;
  int64_t used = std::min<int64_t>(blocks, threads) * tasks.threadWorkspaceBytes;
  const auto take = [&](int64_t bytes) -> void* {
    const int64_t start = std::exchange(used, used + roundUp(bytes, kRegionAlignment));
    return arguments.workspace == nullptr ? nullptr
                                          : static_cast<char*>(arguments.workspace) + start;
  };
  if (recipe.cpu().sharedA) {
    arguments.repackedStridesA = sharedStridesOf(recipe, sizesOf(arguments), tasks, 0);
    arguments.repackedA = take(arguments.repackedStridesA.batch * arguments.batch);
  }
  if (recipe.cpu().sharedB) {
    arguments.repackedStridesB = sharedStridesOf(recipe, sizesOf(arguments), tasks, 1);
    arguments.repackedB = take(arguments.repackedStridesB.batch * arguments.batch);
  }
  if (tasks.splits > 1) {
    arguments.reduction = SplitKReduction::LastArrival;
    arguments.splits = tasks.splits;
    arguments.counterCount = tasks.parts;
    arguments.counters = static_cast<int*>(take(tasks.parts * int64_t{sizeof(int)}));
  }
  return used;
}

int64_t planForGpu(const Recipe& recipe, KernelArguments& arguments, int units) {
  const Shape covered = slotsOf(recipe, sizesOf(arguments));
  const TileSchedule schedule = scheduleTiles(recipe, covered, units);
  arguments.reduction = schedule.reduction;
  arguments.splits = schedule.splits;
  arguments.partials = schedule.partials;
  arguments.partialLd = schedule.partialLd;
  arguments.counterCount = schedule.counters;
  arguments.streamKTiles = schedule.streamKTiles;
  arguments.streamKFirst = recipe.gpu().streamK != 3;
  arguments.order = tileOrderOf(recipe, covered, schedule.splits);
  // The general kernel has a grid-stride loop, and takes none of these fields.
  if (recipe.multiply().grid == GridRule::Tiles) {
    copyUnchangedFields(recipe.gpu(), arguments);
    std::visit([&](const auto& own) { copyUnchangedFields(own, arguments); }, recipe.gpu().family);
  }

  int64_t used = schedule.partialBytes;
  const auto take = [&](int64_t bytes) -> void* {
    if (bytes == 0) return nullptr;
    const int64_t start = roundUp(used, kRegionAlignment);
    used = start + bytes;
    return arguments.workspace == nullptr ? nullptr
                                          : static_cast<char*>(arguments.workspace) + start;
  };
  arguments.counters = static_cast<int*>(take(schedule.counters * int64_t{sizeof(int)}));
  const auto [a, b] = repackingOf(recipe.gpu(), placedA(arguments), placedB(arguments));
  arguments.repackedA = take(a.bytes);
  arguments.repackedB = take(b.bytes);
  arguments.repackedStridesA = a.strides;
  arguments.repackedStridesB = b.strides;
  arguments.earlyTilesA = a.bytes == 0 ? earlyTilesOf(recipe, recipe.gpu().a, 0) : 0;
  arguments.earlyTilesB = b.bytes == 0 ? earlyTilesOf(recipe, recipe.gpu().b, 1) : 0;
  planHopperStores(recipe, arguments);
  return used;
}

// Rounded operands and the unrounded D come first in the workspace, and the product has the rest.
int64_t planCopies(const Recipe& recipe, KernelArguments& arguments) {
  int64_t used = 0;
  const auto take = [&](int64_t bytes) {
    void* const start = arguments.workspace;
    used += roundUp(bytes, kRegionAlignment);
    if (start != nullptr)
      arguments.workspace = static_cast<char*>(start) + roundUp(bytes, kRegionAlignment);
    return start;
  };
  const auto replace = [&](const RoundedCopy& copy, Index rows, const void*& data,
                           KernelStrides& strides, const void*& scale) {
    if (!copy.exists) return;
    const int64_t ld = roundUp(copy.isKMajor ? arguments.k : rows, kAlignedBytes);
    strides = {1, ld, ld * (copy.isKMajor ? rows : arguments.k)};
    data = take(strides.batch * arguments.batch);
    if (copy.takesScale) scale = take(sizeof(float));
  };
  EpilogueOperands& epilogue = arguments.epilogue;
  replace(recipe.roundedA, arguments.m, arguments.a, arguments.stridesA, epilogue.scaleA);
  replace(recipe.roundedB, arguments.n, arguments.b, arguments.stridesB, epilogue.scaleB);
  if (recipe.unroundedBytes != 0) {
    arguments.unroundedD =
        take(arguments.m * arguments.n * arguments.batch * recipe.unroundedBytes);
  }
  return used;
}

int64_t plan(const Recipe& recipe, KernelArguments& arguments, int units) {
  if (isEmpty(sizesOf(arguments))) return 0;
  arguments.givenA = {arguments.a, arguments.stridesA, arguments.epilogue.scaleA};
  arguments.givenB = {arguments.b, arguments.stridesB, arguments.epilogue.scaleB};
  const int64_t copies = planCopies(recipe, arguments);
  return copies + (recipe.hasCpuTasks() ? planForCpu : planForGpu)(recipe, arguments, units);
}

int64_t partsOf(const KernelArguments& arguments, int64_t rows, int64_t columns) {
  return ceilDiv(arguments.m, rows) * ceilDiv(arguments.n, columns) * arguments.batch;
}

// Counts the blocks that a looping pass could keep busy.
int64_t busyBlocksOf(const Pass& pass, const KernelArguments& arguments) {
  const SplitKReduction reduction = arguments.reduction;
  const int64_t tiles = partsOf(arguments, pass.tile[0], pass.tile[1]);
  const int64_t overD = pass.grid == GridRule::ThreadLoop ? ceilDiv(tiles, pass.threads) : tiles;
  switch (pass.kind) {
    case PassKind::Zero:
      if (reduction == SplitKReduction::AtomicToD ||
          reduction == SplitKReduction::AtomicToWorkspace)
        return overD;
      return ceilDiv(arguments.counterCount + (arguments.epilogue.amax != nullptr ? 1 : 0),
                     std::max(pass.threads, kLeastCountersPerBlock));
    case PassKind::Repack:
      return ((arguments.repackedA != nullptr ? ceilDiv(arguments.m, pass.tile[0]) : 0) +
              (arguments.repackedB != nullptr ? ceilDiv(arguments.n, pass.tile[1]) : 0)) *
             ceilDiv(arguments.k, pass.tile[2]) * arguments.batch;
    case PassKind::Multiply:
      return overD;
    case PassKind::Reduce:
      return reduction == SplitKReduction::SecondKernel ||
                     reduction == SplitKReduction::AtomicToWorkspace
                 ? overD
                 : 0;
    case PassKind::Round:
      // With K = 0, one block must still write the scales.
      return 1 + (arguments.m + arguments.n) * arguments.k * arguments.batch / pass.tile[0];
    case PassKind::SumBias:
      return ceilDiv(std::max(arguments.m, arguments.n), pass.tile[0]) * arguments.batch;
  }
  return 0;
}

// Under PDL, blocks would crowd onto the first SMs to come free. If each reserves this much shared
// memory, an SM has room only for its even share of them.
int sharedBytesThatSpread(const GpuSchedule& launch, int64_t blocks, int units) {
  const int64_t share = ceilDiv(blocks, units);
  if (launch.sharedBytesToSpread == 0 || share > kMostSpreadBlocks) return 0;
  return launch.sharedBytesToSpread / (share + 1) - kReservedSharedBytes + kSharedGranuleBytes;
}

void useRepackedOperands(KernelArguments& arguments) {
  if (arguments.repackedA != nullptr) {
    arguments.a = arguments.repackedA;
    arguments.stridesA = arguments.repackedStridesA;
  }
  if (arguments.repackedB != nullptr) {
    arguments.b = arguments.repackedB;
    arguments.stridesB = arguments.repackedStridesB;
  }
}

}  // namespace

std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape) {
  const Preconditions& needs = recipe.preconditions;
  if (shape.m % needs.multipleOfM != 0) return "M is not a multiple of what it asserts";
  if (shape.n % needs.multipleOfN != 0) return "N is not a multiple of what it asserts";
  if (shape.k % needs.multipleOfK != 0) return "K is not a multiple of what it asserts";
  if (needs.unitElementStrides && (shape.a.element != 1 || shape.b.element != 1)) {
    return "the elements of a column of A or B are not adjacent";
  }
  if ((needs.maxLdA != 0 && shape.a.ld > needs.maxLdA) ||
      (needs.maxLdB != 0 && shape.b.ld > needs.maxLdB)) {
    return "a leading dimension is too large for 32-bit offsets within a tile";
  }
  if (needs.maxExtent != 0 &&
      std::max({shape.m, shape.n, shape.k, shape.batch}) > needs.maxExtent) {
    return "a size is too large for 32-bit coordinates";
  }
  if (needs.maxSpanOfA != 0 && shape.m > 0 && shape.a.ld > needs.maxSpanOfA / shape.m) {
    return "the weight is too large for 32-bit offsets";
  }

  const Pass& pass = recipe.multiply();
  if (pass.grid != GridRule::Tiles) return std::nullopt;
  const int64_t tilesK = tilesKOf(recipe, shape.k);
  const int64_t pieces =
      std::clamp<int64_t>(tilesK, 1, recipe.gpu().streamK != 0 ? INT_MAX : recipe.splits());
  const double blocks = tileCountOf(recipe, slotsOf(recipe, shape)) * recipe.gpu().clusterSize();
  if (blocks * static_cast<double>(pieces) > INT_MAX || tilesK > INT_MAX) {
    return "it has more tiles or K tiles than one launch can count";
  }
  return std::nullopt;
}

std::optional<std::string_view> whyNotServed(const Recipe& recipe, const Shape& shape,
                                             const DeviceInfo& device) {
  if (const auto reason = whyNotServed(recipe, shape)) return reason;
  const Pass& pass = recipe.multiply();
  if (device.target.backend == Backend::Hip && pass.grid == GridRule::Tiles && !isEmpty(shape) &&
      scheduleTiles(recipe, slotsOf(recipe, shape), device.units).blocks >
          UINT32_MAX / pass.threads) {
    return "it has more threads than one HIP launch can count";
  }
  return std::nullopt;
}

int64_t workspaceBytes(const Recipe& recipe, const Call& call, int units) {
  KernelArguments arguments = argumentsOfCall(call);
  return plan(recipe, arguments, units);
}

KernelArguments argumentsFor(const Recipe& recipe, const Call& call, int units) {
  KernelArguments arguments = argumentsOfCall(call);
  plan(recipe, arguments, units);
  // Some epilogues add beta times 0 and others skip the addition. Only adding -0 keeps a zero's
  // sign, so that their bits agree.
  if (recipe.summation != Summation::Any && arguments.c == nullptr) arguments.beta = -0.0;
  return arguments;
}

Launch launchOf(const Recipe& recipe, const Pass& pass, const KernelArguments& arguments,
                int units) {
  Launch launch{{.usePdl = !recipe.hasCpuTasks() && recipe.gpu().usePdl}, arguments};
  Grid& grid = launch.grid;
  if (isEmpty(sizesOf(arguments))) return launch;
  if (pass.grid == GridRule::CpuTasks) {
    grid.blocks =
        recipe.cpu().walksGroups
            ? ceilDiv(arguments.m, arguments.cpu.taskM)
            : partsOf(arguments, arguments.cpu.taskM, arguments.cpu.taskN) * arguments.splits;
    grid.threadLimit = recipe.cpu().threadLimit;
  } else if (pass.grid != GridRule::Tiles) {
    grid.blocks = std::min(busyBlocksOf(pass, arguments), units * kLoopingBlocksPerSm);
  } else {
    const TileSchedule schedule = scheduleTiles(recipe, slotsOf(recipe, sizesOf(arguments)), units);
    grid.blocks = schedule.blocks;
    grid.cluster = schedule.cluster;
    grid.minSharedBytes = sharedBytesThatSpread(recipe.gpu(), schedule.blocks, units);
    useRepackedOperands(launch.arguments);
    const GpuSchedule& gpu = recipe.gpu();
    const int tileK = pass.tile[2];
    grid.maps = gpu.hopper()
                    ? hopperMapsOf(gpu, launch.arguments, tileK)
                    : std::array{mapOf(gpu.a, placedA(launch.arguments), tileK),
                                 mapOf(gpu.b, placedB(launch.arguments), tileK), TensorMap{}};
  }
  return launch;
}

}  // namespace gemmtune
