#include "kernels/common/passes.h"

#include <algorithm>

#include "kernels/common/kernel_text.h"

namespace gemmtune {
namespace {

constexpr int kGpuThreads = 128;
constexpr int kRepackThreads = 256;
constexpr int kRepackSide = 64;

// This entry is for a kernel that has work to do before it waits for the previous kernel.
std::string_view earlyEntry(const Target& target) {
  return target.has(NvidiaFeature::Pdl) ? "GEMMTUNE_EARLY_KERNEL" : "GEMMTUNE_KERNEL";
}

Pass passOverD(PassKind kind, const ProblemType& type, const Target& target) {
  const bool zero = kind == PassKind::Zero;
  const int threads = target.backend == Backend::Cpu ? 1 : kGpuThreads;
  const int width = kPartialColumnBytes / bytesOf(sumTypeOf(type));
  return {.kind = kind,
          .kernel = KernelText(zero ? "common/zero.cuh" : "common/reduce.cuh", type)
                        .constants({{"kThreads", threads}, {"kWidth", width}})
                        .instantiate(zero ? "Zero" : "Reduce", threads, 1,
                                     zero ? "GEMMTUNE_KERNEL" : earlyEntry(target)),
          .grid = GridRule::ThreadLoop,
          .tile = {width, 1, 1},
          .threads = threads};
}

// A tile that is transposed passes through shared memory, with its lines padded.
int stagingBytesOf(const MatrixAccess& access, const OperandType& operand) {
  if (access.repacking == Repacking::Never || access.isKMajor == operand.isKMajor) {
    return 0;
  }
  const int bytes = bytesOf(operand.multiplied);
  return kRepackSide * (kRepackSide * bytes + std::max(bytes, 4));
}

Pass repackingPass(const GpuSchedule& schedule, const ProblemType& type, const Target& target) {
  const HopperSchedule* const hopper = schedule.hopper();
  return {.kind = PassKind::Repack,
          .kernel = KernelText("common/repack.cuh", type)
                        .constants({{"kThreads", kRepackThreads},
                                    {"kSide", kRepackSide},
                                    {"kSplitsA", hopper && hopper->a.interleave > 1},
                                    {"kSplitsB", hopper && hopper->b.interleave > 1},
                                    {"kIsKMajorA", schedule.a.isKMajor},
                                    {"kIsKMajorB", schedule.b.isKMajor}})
                        .instantiate("Repack", kRepackThreads, 1, earlyEntry(target)),
          .grid = GridRule::TileLoop,
          .tile = {kRepackSide, kRepackSide, kRepackSide},
          .threads = kRepackThreads,
          .sharedBytes = std::max(stagingBytesOf(schedule.a, operandA(type)),
                                  stagingBytesOf(schedule.b, operandB(type)))};
}

}  // namespace

void addPasses(Recipe& recipe, const ProblemType& type, const Target& target) {
  using enum SplitKReduction;
  const SplitKReduction reduction = recipe.reduction();
  std::vector<Pass>& passes = recipe.passes;
  const auto* const gpu = std::get_if<GpuSchedule>(&recipe.schedule);
  if (gpu && (gpu->a.repacking != Repacking::Never || gpu->b.repacking != Repacking::Never)) {
    passes.insert(passes.begin(), repackingPass(*gpu, type, target));
  }
  if (type.epilogue.amax || reduction == AtomicToD || reduction == AtomicToWorkspace ||
      reduction == LastArrival) {
    passes.insert(passes.begin(), passOverD(PassKind::Zero, type, target));
  }
  if ((gpu && gpu->adaptive) || reduction == AtomicToWorkspace || reduction == SecondKernel) {
    passes.push_back(passOverD(PassKind::Reduce, type, target));
  }
}

}  // namespace gemmtune
