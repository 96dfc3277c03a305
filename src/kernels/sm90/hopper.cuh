// The Hopper kernel: a persistent, warp-specialised GEMM on TMA and wgmma. One producer thread
// loads K tiles of A and B into a ring of stages. Consumer warp groups multiply them, and each
// runs the epilogue for its own part of the tile. docs/kernels.md walks through it. The code below
// is in that order, down to the main loop, and the details and variants follow.
//
//     producer, for each K tile                     consumers, for each K tile
//
// +-> wait for empty[s]
// |   expect the stage's bytes at full[s]
// |   TMA: A and B into stage s  -- when landed --> wait for full[s]
// |                                                 issue the wgmmas of stage s
// |                                                 wait for the wgmmas of stage s - 1
// +------------------------------------------------ arrive at empty[s - 1]
//
// Shared memory, as hopper_family.cpp lays it out:
//
//     0                           kStagingOffset                kBarrierOffset
//     +---------+---------+- - - -+--------------+--------------+--------+---------+
//     | stage 0 | stage 1 |  ...  | consumer 0's | consumer 1's | full[] | empty[] |
//     |         |         |       | C/D staging  | C/D staging  |        |         |
//     +---------+---------+- - - -+--------------+--------------+--------+---------+
//
// A stage is kAtomsK slabs. A slab is one swizzle atom deep, which is 128 bytes of K, or four
// steps of wgmma:
//
//     +--------------------------+--------------------------+- - - - - -+
//     | A: A::kTile x 128 bytes  | B: B::kTile x 128 bytes  | next slab |
//     +--------------------------+--------------------------+- - - - - -+
//
// The blocks of a cluster take adjacent tiles, and multicast the rows of A and B that they share.
// If a cluster splits K instead, a block has one tile, and its staging areas reuse the stages.
//
// The GEMMs of language models each replace one part. Groups have their own scheduler
// (hopper_groups.cuh), and 4-bit and 8-bit weights their own main loop (hopper_weights.cuh). Block
// scales come with each stage (hopper_scales.cuh).
//
// With PingPong there are two teams of consumers, which take the block's tiles in turn:
//
//     team 0    | main loop 0 | epilogue 0 |  | main loop 2 | epilogue 2 |
//     team 1                  | main loop 1   | epilogue 1 || main loop 3 |
#pragma once

#include "kernels/sm90/hopper_epilogue.cuh"
#include "kernels/sm90/hopper_pipeline.cuh"
#include "kernels/sm90/hopper_tf32x3.cuh"
#include "kernels/sm90/hopper_weights.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
class Hopper {
  using A = typename Config::A;
  using B = typename Config::B;
  using Scheduler = Conditional<kIsGrouped, GroupScanScheduler<B::kTile, Config::kTileK>,
                                TileScheduler<SplitOf<Config>>>;
  using Pipeline = HopperPipeline<Config>;
  using Epilogue = HopperEpilogue<Problem, Config>;
  using Accum = typename Problem::Accum;
  using Accums = typename Epilogue::Accums;  // Accum[kMmas][kAccumsPerMma]

  // The consumers are the first warp groups, and the producer is the first thread after them.
  static constexpr int kTeams = Config::kTeams;
  static constexpr int kPerTeam = A::kWarpGroups * B::kWarpGroups;
  static constexpr int kConsumers = kTeams * kPerTeam;
  // A consumer covers its part of the tile with kMmas wgmmas, each 64 rows by the part's whole
  // width. With kSwapAB those rows are B's, so that a tile can be as short as 8 along M.
  static constexpr int kMmas = Epilogue::kMmas;
  static constexpr int kAccumsPerMma = Epilogue::kAccumsPerMma;
  static constexpr int kSteps = kStepsPerAtom * Config::kAtomsK;  // of a K tile
  // setmaxnreg moves registers from the producer's warp group to the consumers.
  static constexpr bool kUsesSetmaxnreg = Config::kProducerRegisters > 0;
  using Scales =
      Conditional<kIsPacked<typename Problem::A::Stored>, WeightScales<Config>, SumScales<Config>>;

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, const TensorMaps& maps,
                                  ThreadId id) {
    // The shuffle shows the compiler that the value is uniform across the warp.
    const int warpGroup = shuffle(id.thread / kWarpGroupSize, 0);
    const bool isProducer = id.thread == kWarpGroupSize * kConsumers;

    // The set-up touches neither A, B nor C, so under PDL it overlaps the previous kernel.
    if (isProducer && arguments.k > 0) {
      prefetchTensorMap(maps.a);
      prefetchTensorMap(maps.b);
    }
    Hopper kernel(arguments, maps, id, warpGroup);
    HopperTile first = {};
    if (kSchedulesEarly && warpGroup == kConsumers) first = kernel.takeFirstTileEarly();
    kernel.pipeline_.init(id.thread, kHasBlockScales ? kWarpSize : 0);

    // From here on, the two roles meet only at the mbarriers.
    if (warpGroup == kConsumers) {
      if constexpr (kUsesSetmaxnreg) releaseRegisters<Config::kProducerRegisters>();
      // It takes a whole warp to find a group. A second one copies any scales.
      const unsigned thread = id.thread - kWarpGroupSize * kConsumers;
      if ((kIsGrouped ? thread < kWarpSize : isProducer) && kernel.hasTiles(thread)) {
        kernel.produce(kSchedulesEarly ? first : kernel.scheduler_.take(),
                       !kIsGrouped || isProducer);
      } else if constexpr (kHasBlockScales) {
        if (thread / kWarpSize == 1 && kernel.hasTiles(thread)) {
          kernel.copyScales(kSchedulesEarly ? first : kernel.scheduler_.take(), thread % kWarpSize);
        }
      }
    } else {
      if constexpr (kUsesSetmaxnreg) acquireRegisters<Config::kConsumerRegisters>();
      kernel.consume(
          {{id.thread % kWarpGroupSize, kernel.rank_ * kPerTeam + warpGroup}, warpGroup});
    }
  }

 private:
  // ---- The producer ----

  GEMMTUNE_INLINE void produce(HopperTile work, bool loads) {
    prefetchFirstTiles(work, rowOf(work), columnOf(work));
    pdlWait(!prefetches());
    // It runs ahead into the next tile while the consumers are still in this one's epilogue.
    for (;; work = scheduler_.take()) {
      if (loads) loadTile(work, rowOf(work), columnOf(work));
      if (isDone()) break;
    }
    if (Pipeline::kClusterSize > 1 && loads) pipeline_.producerTail();
  }

  GEMMTUNE_INLINE void loadTile(const HopperTile& work, int row, int column) {
    const int originK = kGroupsDivideK ? rangeOf(work).first : 0;
    const int movedBack = tail().first * Pipeline::kStepK;
    GEMMTUNE_NO_UNROLL
    for (int iter = 0; iter < work.end - work.begin; ++iter, pipeline_.advance()) {
      const int tileK = work.tileKAt(iter);
      const int k = originK + tileK * Config::kTileK - (tileK == work.end - 1 ? movedBack : 0);
      pipeline_.producerAcquire();
      loadStage(work, row, column, k);
    }
  }

  GEMMTUNE_INLINE void loadStage(const WorkTile& work, int row, int column, int firstK) const {
    const int batchA = work.batchOf(arguments_.stridesA);
    const int batchB = work.batchOf(arguments_.stridesB);
    const auto rowAt = [&](int inTile) { return rowOfWeight(arguments_, row, inTile); };
    const auto columnAt = [&](int inTile) { return column + inTile; };
    // Blocks side by side along N share their A, and those along M share their B. These are the
    // multicast masks of the cluster's first column of blocks, and of its first row.
    const int rankM = rank_ % A::kClusterSize;
    const int rankN = rank_ / A::kClusterSize;
    constexpr int kAlongM = (1 << A::kClusterSize) - 1;
    constexpr int kAlongN = ((1 << Pipeline::kClusterSize) - 1) / kAlongM;
    // This counts what the cluster's other blocks multicast here too.
    pipeline_.expect(Pipeline::loadedBytes(arguments_));
    if constexpr (Pipeline::kWidensWeight) pipeline_.loadWeight(maps_.a, rowAt, firstK, batchA);
    GEMMTUNE_UNROLL
    for (int slab = 0; slab < Config::kAtomsK; ++slab) {
      const int k = firstK + slab * Pipeline::kSlabK;
      const unsigned to = pipeline_.stageAddress() + slab * Pipeline::kSlabBytes;
      if constexpr (!Pipeline::kWidensWeight) {
        pipeline_.template loadSlab<A, B::kClusterSize>(to, maps_.a, rowAt, k, batchA, rankN,
                                                        kAlongN << rankM);
      }
      pipeline_.template loadSlab<B, A::kClusterSize>(to + Pipeline::kOffsetOfB, maps_.b, columnAt,
                                                      k, batchB, rankM,
                                                      kAlongM << rankN * A::kClusterSize);
    }
  }

  // ---- The consumers ----

  GEMMTUNE_INLINE void consume(WarpGroup<Config> group) {
    // The warp group's part starts at this row and column of every tile.
    const int inTeam = kTeams == 1 ? group.number : group.number % kPerTeam;
    const int row = inTeam % A::kWarpGroups * A::kPerWarpGroup;
    const int column = inTeam / A::kWarpGroups * B::kPerWarpGroup;
    // A block that has only one tile has none for its second team.
    if (!hasTiles(group.thread) || (team_ == 1 && isDone())) return;
    Epilogue epilogue(arguments_, maps_.d, group);
    const Tf32x3Mainloop<Config> tf32x3(group.number, group.thread, row, column);
    int tilesK = scheduler_.tilesKOfNext();
    pdlWait(!prefetches() || Config::kOperandInRegisters || tilesK < kTilesAfterPdlLaunch);
    if constexpr (Config::kOperandInRegisters) tf32x3.begin();
    // A first trip with no K tiles warms the epilogue. See kWarmsEpilogue.
    bool warming = kWarmsEpilogue && arguments_.c == nullptr;
    if (warming) tilesK = 0;

    for (;; tilesK = scheduler_.tilesKOfNext()) {
      if (arguments_.c != nullptr) {
        const HopperTile next = scheduler_.peek();
        epilogue.prefetchC(next, rowOf(next) + row, columnOf(next) + column);
      }
      Accums accum = {};
      HopperTile work;
      if constexpr (Config::kOperandInRegisters || Config::kPromotesAccum ||
                    Pipeline::kWidensWeight) {
        work = takeTile(warming);
        if constexpr (Config::kOperandInRegisters) {
          tf32x3.run(accum, pipeline_, tilesK);
        } else if constexpr (Pipeline::kWidensWeight) {
          WeightMainloop<Problem, Config>(row, column, group.thread).run(accum, pipeline_, tilesK);
        } else {
          promotingMainloop(accum, tilesK, row, column, group.thread);
        }
        epilogue.prepare(work, rowOf(work) + row, columnOf(work) + column);
      } else {
        work = mainloop(accum, tilesK, row, column, group, epilogue, warming);
      }
      epilogue.store(work, rowOf(work) + row, columnOf(work) + column, accum);
      if (!warming && isDone()) break;
      // The compiler must not peel the first iteration, which would warm another copy of the code.
      if constexpr (kWarmsEpilogue) warming = opaque(0) != 0;
    }

    if constexpr (Config::kOperandInRegisters) tf32x3.end();
    epilogue.finish();
  }

  // The main loop. One K tile's wgmmas stay in flight while the next one's are issued, so the
  // tensor cores are busy as long as TMA keeps up. It returns the tile that it multiplied.
  GEMMTUNE_INLINE HopperTile mainloop(Accums& accum, int tilesK, int row, int column,
                                      const WarpGroup<Config>& group, Epilogue& epilogue,
                                      bool warming) {
    const int thread = group.thread;
    int previous = -1;  // the stage whose wgmmas are in flight
    GEMMTUNE_UNROLL
    for (auto& ofMma : accum) fenceAccum(ofMma);
    awaitTurn(tilesK);
    const bool hasTail = tilesK > 0 && tail().end > 0;
    GEMMTUNE_NO_UNROLL
    for (; tilesK > (hasTail ? 1 : 0); --tilesK) {
      if (tilesK == kTilesAfterPdlLaunch) pdlLaunchDependents();

      // Wait for TMA to fill the stage.
      unsigned address;
      const int stage = pipeline_.consumerWait(address);
      const SmemDescriptor a = makeSmemDescriptor(address + row * kSwizzleBytes);
      const SmemDescriptor b = makeSmemDescriptor(address + column * kSwizzleBytes);
      if (kGroupsDivideK && tilesK == 1) endGroupAlongK(stage, group);

      // Issue the K tile's wgmmas as one group.
      wgmmaFence();
      GEMMTUNE_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        GEMMTUNE_UNROLL
        for (int mma = 0; mma < kMmas; ++mma) issue(accum[mma], a, b, mma, step);
      }
      wgmmaCommit();

      // Once the previous group has finished, its stage goes back to the producer.
      wgmmaWait<1>();
      if (previous >= 0) pipeline_.consumerRelease(previous, thread);
      previous = stage;

      // With DeferStores, part of the previous tile is stored while the tensor cores are busy.
      epilogue.storeDeferredSubtile();
    }

    if (hasTail) {
      unsigned address;
      const int stage = pipeline_.consumerWait(address);
      const SmemDescriptor a = makeSmemDescriptor(address + row * kSwizzleBytes);
      const SmemDescriptor b = makeSmemDescriptor(address + column * kSwizzleBytes);
      GEMMTUNE_NO_UNROLL
      for (int step = tail().first; step < tail().end; ++step) {
        wgmmaFence();
        GEMMTUNE_UNROLL
        for (int mma = 0; mma < kMmas; ++mma) issue(accum[mma], a, b, mma, step);
        wgmmaCommit();
      }
      if (previous >= 0) {
        wgmmaWait<1>();
        pipeline_.consumerRelease(previous, thread);
      }
      previous = stage;
    }
    passTurn();

    // Finding the tile's place in D and starting to load C also overlap the last wgmmas.
    const HopperTile work = takeTile(warming);
    keepInRegisters(work.tileM, work.tileN, work.batch);
    epilogue.prepare(work, rowOf(work) + row, columnOf(work) + column);
    wgmmaWait<0>();
    if (previous >= 0) pipeline_.consumerRelease(previous, thread);
    GEMMTUNE_UNROLL
    for (auto& ofMma : accum) fenceAccum(ofMma);
    return work;
  }

  // Issues wgmma number `mma` of a step. `a` and `b` describe the warp group's first rows as if
  // both operands began at the start of the stage.
  static GEMMTUNE_INLINE void issue(Accum (&accum)[kAccumsPerMma], SmemDescriptor a,
                                    SmemDescriptor b, int mma, int step, bool accumulates = true) {
    const int toA = Pipeline::template offsetOfStep<A>(step);
    const int toB =
        Pipeline::kOffsetOfB / kDescriptorUnit + Pipeline::template offsetOfStep<B>(step);
    const int toMma = mma * kWgmmaM * kSwizzleBytes / kDescriptorUnit;
    if constexpr (Config::kSwapAB) {
      wgmma(accum, b + (toB + toMma), a + toA, accumulates);
    } else {
      wgmma(accum, a + (toA + toMma), b + toB, accumulates);
    }
  }

  // ---- Finding tiles ----

  // The scheduler sees a cluster as one block with one large tile. The producer and each consumer
  // have their own copy of it, and so all walk the same tiles without talking to each other. A
  // team walks every other one, as if it were a block of a grid that is twice as large.
  GEMMTUNE_INLINE Hopper(const KernelArguments& arguments, const TensorMaps& maps, ThreadId id,
                         int warpGroup)
      : arguments_(arguments),
        maps_(maps),
        rank_(static_cast<unsigned>(id.block) % Pipeline::kClusterSize),
        team_(warpGroup / kPerTeam % kTeams),
        scheduler_(arguments, (id.block + team_ * id.blocks) / Pipeline::kClusterSize,
                   (warpGroup < kConsumers ? kTeams : 1) * id.blocks / Pipeline::kClusterSize) {}

  // Only groups can leave a block without a tile. The previous kernel may still write their ends.
  GEMMTUNE_INLINE bool hasTiles([[maybe_unused]] int thread) {
    if constexpr (kIsGrouped) {
      pdlWait();
      scheduler_.begin(thread);
      return !scheduler_.isDone();
    }
    return true;
  }

  // The tile that warms the epilogue lies past D's last column, and uses up no real one.
  GEMMTUNE_INLINE HopperTile takeTile(bool warming) {
    HopperTile work = scheduler_.take(!warming);
    if (warming) {
      work.tileN = arguments_.order.tilesN;
      work.split = 0;
      work.splits = 1;
    }
    return work;
  }

  GEMMTUNE_INLINE bool isDone() const { return Config::Split::kInCluster || scheduler_.isDone(); }

  // This block's tile starts at this row and column of D. Ranks run along M first. A tile
  // at the edge may be moved back, so that it ends with D, unless that would part it from its
  // blocks of scales or its gates.
  GEMMTUNE_INLINE int rowOf(const HopperTile& work) const {
    const int row = (work.tileM * A::kClusterSize + rank_ % A::kClusterSize) * A::kTile;
    return BlocksOfA::kRows > 1 || kIsGated ? row : minOf(row, arguments_.hopper.lastTileRow);
  }
  GEMMTUNE_INLINE int columnOf(const HopperTile& work) const {
    const int column = (work.tileN * B::kClusterSize + rank_ / A::kClusterSize) * B::kTile;
    if constexpr (kGroupsLimit<false>) return column + rangeOf(work).first;
    if constexpr (BlocksOfB::kRows > 1) return column;
    const bool warming = kWarmsEpilogue && work.tileN == arguments_.order.tilesN;
    return warming ? column : minOf(column, arguments_.hopper.lastTileColumn);
  }

  // The steps of the last K tile that are multiplied, or none if it is taken like any other. Past
  // K's end TMA writes zeros, and is slow over it where they are whole lines, as they are in an
  // operand that is not K-major. The K tile then moves back by `first` steps, which were already
  // multiplied. Under a stagger it need not come last, so there is no tail.
  struct Tail {
    int first, end;
  };
  GEMMTUNE_INLINE Tail tail() const {
    if (!Config::kHasTail || arguments_.order.staggerCount.value > 1) return {};
    const unsigned k = arguments_.k;
    const int steps = ceilDiv<unsigned>(k % Config::kTileK, Pipeline::kStepK) % kSteps;
    const bool moves = steps > 0 && k > Config::kTileK && !(A::kIsKMajor && B::kIsKMajor);
    return moves ? Tail{kSteps - steps, kSteps} : Tail{0, steps};
  }

  // ---- Starting early ----

  // These shorten the start of a launch, which is much of a small GEMM's time.
  //
  // A block that prefetches lets the next kernel launch only this many K tiles before the end of
  // its first tile. That kernel's prefetches then fill the gap between the two, and do not compete
  // with this one's loads.
  static constexpr int kTilesAfterPdlLaunch = Config::kStages * 3 / 2;
  static constexpr bool kPrefetches = !kIsGrouped && !kIsGated && !Pipeline::kWidensWeight;
  // The producer finds its first tile while the mbarriers are set up, if it has the registers.
  static constexpr bool kSchedulesEarly = !kUsesSetmaxnreg && !kIsGrouped;
  // The first K tile takes over a microsecond to arrive. Meanwhile the consumers store a tile that
  // lies outside D, which brings the epilogue into the instruction cache. A large tile would take
  // too long over that, and a cluster's reduction would wait for the producer.
  static constexpr int kMostAccumsToWarm = 64;
  static constexpr bool kWarmsEpilogue =
      kMmas * kAccumsPerMma <= kMostAccumsToWarm && kTeams == 1 && !Config::kOperandInRegisters &&
      !Config::Split::kInCluster && !Config::Split::kStreamK && !kIsGrouped;

  GEMMTUNE_INLINE HopperTile takeFirstTileEarly() {
    const HopperTile work = scheduler_.take();
    // The compiler would otherwise sink this arithmetic below the barrier that follows.
    keepInRegisters(rowOf(work), columnOf(work), work.start, work.end,
                    work.batchOf(arguments_.stridesA), work.batchOf(arguments_.stridesB),
                    arguments_.earlyTilesA);
    return work;
  }

  GEMMTUNE_INLINE bool prefetches() const {
    return kPrefetches && arguments_.earlyTilesA + arguments_.earlyTilesB > 0;
  }

  // A prefetch into L2 is allowed while the previous kernel still runs.
  GEMMTUNE_INLINE void prefetchFirstTiles(const WorkTile& work, int row, int column) const {
    if constexpr (!kPrefetches) return;
    prefetchTilesK<A, Config::kTileK, A::kBoxRows, Pipeline::kSlabK / A::kSlices>(
        maps_.a, work, row, work.batchOf(arguments_.stridesA), work.tileN, arguments_.order.tilesN,
        arguments_.earlyTilesA);
    prefetchTilesK<B, Config::kTileK, B::kBoxRows, Pipeline::kSlabK / B::kSlices>(
        maps_.b, work, column, work.batchOf(arguments_.stridesB), work.tileM,
        arguments_.order.tilesM, arguments_.earlyTilesB);
  }

  // ---- PingPong ----

  // A team may wait for its stages only once the other has had its own, since an mbarrier tells
  // just two phases apart. Each team has a named barrier, at which the other one arrives.
  // Team 1 waits even for its first tile. K is not split, so the other team's tile also has
  // `tilesK` stages.
  GEMMTUNE_INLINE void awaitTurn(int tilesK) {
    if constexpr (kTeams == 1) return;
    if (!isFirstTurn_) {
      pipeline_.skip(tilesK);
      namedBarrierSync<kConsumers * kWarpGroupSize>(kFirstTeamBarrier + team_);
    }
    isFirstTurn_ = false;
  }

  // This does not block, so it is harmless if the other team has no tile left.
  GEMMTUNE_INLINE void passTurn() const {
    if constexpr (kTeams == 1) return;
    namedBarrierArrive<kConsumers * kWarpGroupSize>(kFirstTeamBarrier + 1 - team_);
  }

  // ---- fp8, block scales and groups ----

  // The main loop for fp8, whose wgmma accumulates with only about 14 bits. Each slab is summed
  // from zero, and then promoted: added to the real accumulators in fp32, times any block scales.
  // If there are registers for two partial sums, the next one's wgmmas run meanwhile.
  GEMMTUNE_INLINE void promotingMainloop(Accums& accum, int tilesK, int row, int column,
                                         int thread) {
    GEMMTUNE_NO_UNROLL
    for (; tilesK > 0; --tilesK) {
      if (tilesK == kTilesAfterPdlLaunch) pdlLaunchDependents();
      unsigned address;
      const int stage = pipeline_.consumerWait(address);
      const SmemDescriptor a = makeSmemDescriptor(address + row * kSwizzleBytes);
      const SmemDescriptor b = makeSmemDescriptor(address + column * kSwizzleBytes);
      constexpr int kParts = Config::kAtomsK * kMmas;
      constexpr int kAhead = Config::kPartialSums - 1;
      Accum partial[kAhead + 1][kAccumsPerMma];
      GEMMTUNE_UNROLL
      for (int part = 0; part < kParts + kAhead; ++part) {
        if (part < kParts) {
          fenceAccum(partial[part % (kAhead + 1)]);
          wgmmaFence();
          GEMMTUNE_UNROLL
          for (int inSlab = 0; inSlab < kStepsPerAtom; ++inSlab) {
            const int step = part / kMmas * kStepsPerAtom + inSlab;
            issue(partial[part % (kAhead + 1)], a, b, part % kMmas, step, inSlab > 0);
          }
          wgmmaCommit();
        }
        const int done = part - kAhead;
        if (done < 0) continue;
        auto& finished = partial[done % (kAhead + 1)];
        const auto await = [&] {
          part < kParts ? wgmmaWait<kAhead>() : wgmmaWait<0>();
          fenceAccum(finished);
        };
        if constexpr (kHasBlockScales) {
          const Scales scales(row, column, thread, stage, done / kMmas, done % kMmas);
          await();
          scales.promote(accum[done % kMmas], finished);
        } else {
          await();
          if (done == kParts - 1) pipeline_.consumerRelease(stage, thread);
          GEMMTUNE_UNROLL
          for (int i = 0; i < kAccumsPerMma; ++i) accum[done % kMmas][i] += finished[i];
        }
      }
      if constexpr (kHasBlockScales) {
        // The scales are part of the stage, and one lane releases it for them all.
        syncWarp();
        pipeline_.consumerRelease(stage, thread);
      }
    }
  }

  GEMMTUNE_INLINE void copyScales(HopperTile work, unsigned lane) {
    pdlWait(!prefetches());
    for (;; work = scheduler_.take()) {
      const typename Scales::Copies copies(arguments_, rowOf(work), columnOf(work), work.batch,
                                           lane);
      GEMMTUNE_NO_UNROLL
      for (int iter = 0; iter < work.end - work.begin; ++iter, pipeline_.advance()) {
        copies.start(pipeline_.producerAcquire(), work.tileKAt(iter) * Config::kTileK);
        pipeline_.arriveAfterCopies();
      }
      if (isDone()) break;
    }
    cpAsyncCommit();
    cpAsyncWait<0>();
  }

  GEMMTUNE_INLINE void endGroupAlongK(int stage, const WarpGroup<Config>& group) const {
    constexpr int kThreads = kConsumers * kWarpGroupSize;
    const GroupRange range = rangeOf(scheduler_.peek());
    const int depth = static_cast<unsigned>(range.end - range.first) % Config::kTileK;
    if (depth == 0) return;
    zeroFromK<Config::kAtomsK, Pipeline::kSlabBytes, kThreads>(
        Pipeline::stageOf(stage), depth, group.number * kWarpGroupSize + group.thread);
    namedBarrierSync<kThreads>(kAllConsumersBarrier);
  }

  const KernelArguments& arguments_;
  const TensorMaps& maps_;
  int rank_;  // in the cluster
  int team_;
  bool isFirstTurn_ = team_ == 0;
  Scheduler scheduler_;
  Pipeline pipeline_;
};

}  // namespace gemmtune
