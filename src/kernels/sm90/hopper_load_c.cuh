// How Hopper's epilogue loads C, in the subtiles of hopper_subtile_layout.cuh.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/sm90/hopper_subtile_layout.cuh"

namespace gemmtune {

// Loads a warp group's part of C. Threads that loaded their own elements would wait for each strip
// in turn, so whole subtiles come into the staging area by cp.async.
template <typename Output, typename Config, typename ThreadGroup>
class SubtileLoadC {
  using Layout = SubtileLayout<Output, Config, ThreadGroup>;
  static constexpr int kCopyBytes = 16;  // of one cp.async
  static constexpr int kPerCopy = kCopyBytes / sizeof(Output);
  static constexpr int kSlots = minOf(Config::kStagedSubtiles, Layout::kSubtiles);

 public:
  // Returns whether C is read, and can be copied in aligned vectors of 16 bytes.
  static GEMMTUNE_INLINE bool serves(const KernelArguments& arguments) {
    const KernelStrides& strides = arguments.stridesC;
    return arguments.c != nullptr && strides.element == 1 &&
           isVectorAligned<kPerCopy>(static_cast<const Output*>(arguments.c),
                                     strides.ld | strides.batch | arguments.m);
  }

  GEMMTUNE_INLINE SubtileLoadC(const KernelArguments& arguments, ThreadGroup group, TmaCoord origin)
      : arguments_(arguments), group_(group), origin_(origin) {}

  // Nothing may still be reading the staging area.
  GEMMTUNE_INLINE void fetchFirstSubtiles() const {
    GEMMTUNE_UNROLL
    for (int subtile = 0; subtile < kSlots; ++subtile) fetch(subtile);
  }

  // After fetchFirstSubtiles(), this calls `use` with the index of every fourth accumulator, and
  // with C at those four. Values outside C are arbitrary.
  template <typename Use>
  GEMMTUNE_INLINE void forEachFour(const Use& use) const {
    GEMMTUNE_UNROLL
    for (int subtile = 0; subtile < Layout::kSubtiles; ++subtile) {
      cpAsyncWait<kSlots - 1>();
      group_.sync();
      GEMMTUNE_UNROLL
      for (int column = 0; column < Layout::kColumns; column += kMmaN) {
        if (column >= Layout::columnsOf(subtile)) break;
        use(Layout::firstAccumOf(subtile) + column / 2,
            Layout::read(slotOf(subtile) + column * kSwizzleBytes, group_.thread));
      }
      // The compiler would otherwise hoist the next subtile's reads, and spill.
      schedulingFence();
      if (subtile + kSlots < Layout::kSubtiles) {
        group_.sync();
        fetch(subtile + kSlots);
      } else {
        cpAsyncCommit();  // An empty group keeps the count of pending ones right.
      }
    }
    // No barrier is needed, since a warp next overwrites only the rows that it has read.
    syncWarp();
  }

 private:
  GEMMTUNE_INLINE char* slotOf(int subtile) const {
    return group_.staging() + subtile % kSlots * Layout::kBytes;
  }

  GEMMTUNE_INLINE void fetch(int subtile) const {
    constexpr int kThreadsPerColumn = kWgmmaM / kPerCopy;
    constexpr int kColumnsAtOnce = kWarpGroupSize / kThreadsPerColumn;
    const KernelStrides& strides = arguments_.stridesC;
    const TmaCoord origin = Layout::originOf(origin_, subtile);
    const unsigned thread = opaque(group_.thread);
    const int row = thread % kThreadsPerColumn * kPerCopy;
    const int firstColumn = thread / kThreadsPerColumn;
    const int columns =
        origin.position + row < static_cast<int>(arguments_.m)
            ? minOf(static_cast<int>(arguments_.n) - origin.line, Layout::columnsOf(subtile))
            : 0;
    const Output* from = static_cast<const Output*>(arguments_.c) + origin.batch * strides.batch +
                         (origin.position + row) + (origin.line + firstColumn) * strides.ld;
    char* const to = slotOf(subtile) + Layout::offsetOf(row, firstColumn);
    GEMMTUNE_UNROLL
    for (int column = 0; column < Layout::kColumns; column += kColumnsAtOnce) {
      cpAsync<kCopyBytes>(to + column * kSwizzleBytes, from, firstColumn + column < columns);
      from += kColumnsAtOnce * strides.ld;
    }
    cpAsyncCommit();
  }

  const KernelArguments& arguments_;
  ThreadGroup group_;
  TmaCoord origin_;
};

}  // namespace gemmtune
