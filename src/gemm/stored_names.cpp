#include "gemm/stored_names.h"

#include <algorithm>
#include <unordered_map>

namespace gemmtune {
namespace {

// Each row has the kernels' name, and then the stored one. No name may be listed twice, in either
// column.
constexpr std::string_view kStoredNames[][2] = {
    {"kernels/cpu/blocked.hpp", "kernels/source/blocked.h"},
    {"kernels/cpu/streamed.hpp", "kernels/source/streamed.h"},
    {"kernels/simt/general.cuh", "kernels/source/general.h"},
    {"kernels/sm90/hopper.cuh", "kernels/source/hopper.h"},
    {"kernels/amd/mfma.cuh", "kernels/source/mfma.h"},
    {"kernels/sm80/mma.cuh", "kernels/source/mma.h"},
    {"kernels/sm80/mma_tma.cuh", "kernels/source/mma_bulk.h"},
    {"kernels/simt/tiled.cuh", "kernels/source/tiled.h"},
    {"kernels/simt/tiled_tma.cuh", "kernels/source/tiled_bulk.h"},
    {"kernels/cpu/general_in_blocks.hpp", "kernels/source/general_in_blocks.h"},
    {"kernels/common/invariant.cuh", "kernels/source/invariant.h"},
    {"kernels/common/zero.cuh", "kernels/source/zero.h"},
    {"kernels/common/reduce.cuh", "kernels/source/combine.h"},
    {"kernels/common/repack.cuh", "kernels/source/repack.h"},
    {"Accum", "Sum"},
    {"kIsKMajor", "kDepthContiguous"},
    {"kIsKMajorA", "kDepthContiguousA"},
    {"kIsKMajorB", "kDepthContiguousB"},
    {"kThreads", "kLanes"},
    {"kThreadsM", "kLanesM"},
    {"kThreadsN", "kLanesN"},
    {"kPerThread", "kPerLane"},
    {"kPairsThreads", "kPairsLanes"},
    {"kLaneLayoutM", "kPatchM"},
    {"kLaneLayoutN", "kPatchN"},
    {"kStreamK", "kStreams"},
    {"kTileK", "kDepth"},
    {"kUsesCpAsync", "kAsynchronous"},
    {"SmemA", "SliceA"},
    {"SmemB", "SliceB"},
    {"kIsKMajorInSmem", "kDepthMajorLds"},
    {"kSmemStride", "kLdsStride"},
    {"kSmemBytes", "kLdsBytes"},
    {"GEMMTUNE_TMA_KERNEL", "GEMMTUNE_MAPPED_KERNEL"},
    {"Reduce", "Combine"},
    {"MmaTma", "MmaBulk"},
    {"TiledTma", "TiledBulk"},
    {"kTf32x3", "kTriple"},
    {"kUsesLdmatrix", "kMatrixLoads"},
    {"kAccumRun", "kSumRun"},
    {"kAtomsK", "kLines"},
    {"kPromotesAccum", "kPromotes"},
    {"kOperandInRegisters", "kHolds"},
    {"kSwapAB", "kExchanges"},
    {"kProducerRegisters", "kLoaderRegisters"},
    {"kConsumerRegisters", "kMultiplierRegisters"},
    {"kUsesSubtiles", "kSendsPieces"},
    {"kDeferredSubtiles", "kDeferredPieces"},
    {"kSubtileColumns", "kPieceColumns"},
    {"kStagedSubtiles", "kStagedPieces"},
    {"kClusterSize", "kMembers"},
    {"GEMMTUNE_WGMMA_A_REGISTERS", "GEMMTUNE_WGMMA_HELD"},
    {"GEMMTUNE_WGMMA_CONSTRAINT", "GEMMTUNE_WGMMA_SUM"},
    {"GEMMTUNE_WGMMA_ACCUM", "GEMMTUNE_WGMMA_SUMS"},
    {"GEMMTUNE_ACCUM_", "GEMMTUNE_SUMS_"},
};

bool isInName(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '/' || letter == '.';
}

}  // namespace

std::string swapStoredNames(std::string_view source) {
  static const auto others = [] {
    std::unordered_map<std::string_view, std::string_view> both;
    for (const auto& [own, stored] : kStoredNames) both.insert({{own, stored}, {stored, own}});
    return both;
  }();
  std::string swapped;
  for (auto at = source.begin(); at != source.end();) {
    const auto first = std::find_if(at, source.end(), isInName);
    const auto end = std::find_if_not(first, source.end(), isInName);
    std::string_view name(first, end);
    // A numbered series of macros has one row, for what precedes the number.
    const size_t stem = name.find_last_not_of("0123456789") + 1;
    if (name.substr(0, stem).ends_with('_')) name = name.substr(0, stem);
    const auto other = others.find(name);
    swapped.append(at, first).append(other == others.end() ? name : other->second);
    at = first + std::ssize(name);
  }
  return swapped;
}

}  // namespace gemmtune
