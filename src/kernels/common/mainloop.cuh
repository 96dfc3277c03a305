// The skeleton of the tiled, mma and mfma kernels, in which all threads both load and multiply:
//
//     for each tile from the GroupScheduler:      runTiles()
//       for each K tile from the pipeline:        mainloop()
//         for each step: read the fragments of A and B, and tile.multiply() them
//       tile.store() into the TileEpilogue
//
// A family supplies its fragments, and a `Tile` that holds a thread's accumulators. The pipeline is
// a CopyPipeline or a TmaPipeline.
#pragma once

#include "kernels/common/group_scheduler.cuh"
#include "kernels/common/tile_epilogue.cuh"

namespace gemmtune {

// `a` and `b` are the thread's fragments, which it reads from its own offsets in each stage. With
// kReadAhead they are double-buffered: the next step's are read while this step's are multiplied.
template <int Steps, typename Pipeline, typename Tile, typename FragmentA, typename FragmentB>
GEMMTUNE_INLINE void mainloop(Pipeline& pipeline, Tile& tile, FragmentA a, int offsetA, FragmentB b,
                              int offsetB) {
  offsetA = opaque(offsetA);
  offsetB = opaque(offsetB);
  const auto read = [&](int step) {
    a.read(pipeline.stageOfA() + offsetA, step);
    b.read(pipeline.stageOfB() + offsetB, step);
  };
  pipeline.prologue();
  if constexpr (Pipeline::kReadAhead) read(0);
  GEMMTUNE_NO_UNROLL
  for (int left = pipeline.tilesK(); left > 0; --left) {
    pipeline.prefetch();
    GEMMTUNE_UNROLL
    for (int step = 0; step < Steps; ++step) {
      if constexpr (Pipeline::kReadAhead) {
        // The last step's multiplying hides the barrier and the first reads of the next K tile.
        if (step == Steps - 1) pipeline.advance();
        const FragmentA currentA = a;
        const FragmentB currentB = b;
        read((step + 1) % Steps);
        tile.multiply(currentA, currentB, step);
      } else {
        read(step);
        tile.multiply(a, b, step);
        if (step == Steps - 1) pipeline.advance();
      }
    }
  }
}

// This is the whole kernel. `accumulate(tile, work)` runs the main loop over the work's K tiles.
template <typename Problem, typename Config, typename Tile, typename Accumulate>
GEMMTUNE_INLINE void runTiles(const KernelArguments& arguments, ThreadId id,
                              const Accumulate& accumulate) {
  using Split = typename Config::Split;
  constexpr int kRows = Config::SmemA::kTile;
  constexpr int kColumns = Config::SmemB::kTile;
  GroupScheduler<Config> scheduler(arguments, id.block, id.blocks);
  for (;; syncThreads()) {
    const GroupTile work = scheduler.take(id.thread);
    if constexpr (kIsGrouped) {
      if (!work.exists) return;
    }
    Tile tile(id.thread);
    accumulate(tile, work);

    TileEpilogue<Problem, Split, ThreadGroup<kRows, kColumns, Config::kThreads, 1>> output(
        arguments, work, {id.thread, 0}, work.firstRow<true, kRows>(),
        work.firstRow<false, kColumns>(), work.range());
    tile.store(output);
    output.finish(reinterpret_cast<int*>(sharedMemory()));
    if (!GroupScheduler<Config>::kLoops || scheduler.isDone()) return;
  }
}

}  // namespace gemmtune
