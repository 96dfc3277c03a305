// The mfma family's main loop. Whole K tiles go through a pipeline with no branches, whose every
// instruction has its place in schedule.cuh. The end of K then goes through a plain loop with
// guards, and so does an operand that DirectToLds cannot load.
#pragma once

#include "kernels/amd/operand_paths.cuh"
#include "kernels/amd/schedule.cuh"
#include "kernels/common/tile_scheduler.cuh"

namespace gemmtune {

// `A` and `B` are OperandPaths. tile.multiply(n, a, b) issues the nth instruction of a step.
template <typename Config, typename Tile, typename A, typename B>
class MfmaMainloop {
  using When = Schedule<Config, Tile::kPerStep>;
  static constexpr int kSteps = Config::kSteps;
  static constexpr int kPrefetch = Config::kPrefetch;
  static constexpr int kBufferBytes = Config::SmemA::kSmemBytes + Config::SmemB::kSmemBytes;
  static constexpr int kLastBuffer = (Config::kStages - 1) * kBufferBytes;
  static constexpr int kPriority = Config::kStorePriority ? 2 : 0;
  static constexpr bool kRaisesPriority = Config::kAlgorithm == 2 || Config::kPingPong;

  template <int Path>
  static constexpr int kCopies =
      (A::kPath == Path ? A::kCopies : 0) + (B::kPath == Path ? B::kCopies : 0);

 public:
  GEMMTUNE_INLINE MfmaMainloop(Tile& tile, A& a, B& b) : tile_(tile), a_(a), b_(b) {}

  // Each loop runs at least once, on zeros if it has no work. A way round a loop would cost more:
  // the compiler would copy all the accumulators where the ways meet.
  GEMMTUNE_INLINE void run(const WorkTile& work, Index k, int wave) {
    const int begin = uniform(work.begin), end = uniform(work.end);
    const int wholeEnd = uniform(minOf(end, minOf(a_.wholeTiles(k), b_.wholeTiles(k))));
    if constexpr (Config::kStorePriority) setPriority<kPriority>();
    tile_.pinAccums();
    runPipeline(
        {begin, wholeEnd, uniform(work.start < wholeEnd ? work.start : begin), wholeEnd - begin},
        wave);
    runGuarded(maxOf(begin, wholeEnd), end, k);
    if constexpr (Config::kStorePriority) setPriority<0>();
  }

 private:
  // With kPingPong, the second half of the waves runs one barrier behind the first. A SIMD has a
  // wave of each, so that one multiplies while the other accesses memory.
  GEMMTUNE_INLINE void runPipeline(KTiles tiles, int wave) {
    const bool isBehind = wave >= Config::kThreads / Config::Instruction::kWave / 2;
    a_.start(tiles);
    b_.start(tiles);
    prologue();
    if (Config::kPingPong && isBehind) syncLds();
    int left = tiles.left;
    GEMMTUNE_NO_UNROLL
    do {
      if constexpr (A::kHasScales) a_.fetchScales();
      if constexpr (B::kHasScales) b_.fetchScales();
      if constexpr (A::kHasScales || B::kHasScales) schedulingBarrier();
      unrolled<0, kSteps>([&](auto step) GEMMTUNE_LAMBDA { runStep<step.kValue>(); });
      access<When::kEnd>();
      tile_.pinAccums();
      previous_ = current_;
      current_ = next();
    } while (--left > 0);
    if (Config::kPingPong && !isBehind) syncLds();
    // Loads past the last K tile still write their zeros.
    if constexpr (kCopies<kDirectToLds> > 0) waitForLoadsToLds<0>();
  }

  GEMMTUNE_INLINE void prologue() {
    loadCopies<kThroughRegisters, 0, kCopies<kThroughRegisters>>(0);
    GEMMTUNE_UNROLL
    for (int tile = 0; tile < maxOf(kPrefetch, 1); ++tile) {
      loadCopies<kDirectToLds, 0, kCopies<kDirectToLds>>(tile * kBufferBytes);
    }
    GEMMTUNE_UNROLL
    for (int step = 0; step < kSteps; ++step) refill(step);
    writeCopies<0, kCopies<kThroughRegisters>>(0);
    publish<maxOf(kPrefetch - 1, 0)>();
    if constexpr (Config::kReadAhead) readStep<0, 0, A::kReads + B::kReads>(0);
    schedulingBarrier();
  }

  template <int Step>
  GEMMTUNE_INLINE void runStep() {
    constexpr int kFirst = Step * When::kPerStep;
    if constexpr (!Config::kReadAhead) access<kFirst>();
    const auto a = a_.inputs(Step);
    const auto b = b_.inputs(Step);
    if constexpr (Config::kReadAhead) access<kFirst>();
    if constexpr (Config::kPingPong) barrier();
    if constexpr (kRaisesPriority) setPriority<kPriority + 1>();
    if constexpr (When::kIsFine) {
      unrolled<0, When::kPerStep>([&](auto n) GEMMTUNE_LAMBDA {
        if constexpr (n.kValue > 0) access<kFirst + n.kValue>();
        tile_.multiply(n.kValue, a, b);
        schedulingBarrier();
      });
    } else {
      schedulingBarrier();
      tile_.multiplyAll(a, b);
      schedulingBarrier();
    }
    if constexpr (kRaisesPriority) setPriority<kPriority>();
    if constexpr (Config::kPingPong) barrier();
    refill(Step);
  }

  // Issues all that is scheduled for the slot.
  template <int Slot>
  GEMMTUNE_INLINE void access() {
    constexpr int kStaged = kCopies<kThroughRegisters>;
    constexpr int kStep = Slot / When::kPerStep + (Config::kReadAhead ? 1 : 0);
    if constexpr (kStep < kSteps) readAt<Slot, kStep>(current_);
    if constexpr (kPrefetch < 2) {
      loadCopies<kThroughRegisters, When::kLoads.before(Slot, kStaged),
                 When::kLoads.before(Slot + 1, kStaged)>(0);
    }
    if constexpr (When::kFrees && Slot == When::kFree) barrier();
    if constexpr (!When::kLoadsToLdsLate) loadToLdsAt<Slot>(previous_);
    writeCopies<When::kWrites.before(Slot, kStaged), When::kWrites.before(Slot + 1, kStaged)>(
        next());
    if constexpr (Slot == When::kPublish) {
      publish<maxOf(kPrefetch - (When::kLoadsToLdsLate ? 2 : 1), 0), !Config::kPingPong>();
    }
    if constexpr (Config::kReadAhead) readAt<Slot, 0>(next());
    if constexpr (When::kLoadsToLdsLate) loadToLdsAt<Slot>(current_);
  }

  template <int Slot, int Step>
  GEMMTUNE_INLINE void readAt(int buffer) {
    constexpr Window kWindow = When::readsOf(Step);
    constexpr int kReads = A::kReads + B::kReads;
    readStep<Step, kWindow.before(Slot, kReads), kWindow.before(Slot + 1, kReads)>(buffer);
  }

  template <int Slot>
  GEMMTUNE_INLINE void loadToLdsAt(int buffer) {
    loadCopies<kDirectToLds, When::kLoadsToLds.before(Slot, kCopies<kDirectToLds>),
               When::kLoadsToLds.before(Slot + 1, kCopies<kDirectToLds>)>(buffer);
  }

  template <int Step, int First, int End>
  GEMMTUNE_INLINE void readStep([[maybe_unused]] int buffer) {
    if constexpr (First < A::kReads) {
      GEMMTUNE_UNROLL
      for (int i = First; i < minOf(End, A::kReads); ++i) a_.read(i, Step, buffer);
    }
    if constexpr (End > A::kReads) {
      GEMMTUNE_UNROLL
      for (int i = maxOf(First, A::kReads); i < End; ++i) b_.read(i - A::kReads, Step, buffer);
    }
  }

  // Calls visit(operand, copy) for [First, End) of the copies on a path, A's before B's.
  template <int Path, int First, int End, typename Visit>
  GEMMTUNE_INLINE void forCopies([[maybe_unused]] const Visit& visit) {
    constexpr int kOfA = A::kPath == Path ? A::kCopies : 0;
    if constexpr (First < kOfA) {
      GEMMTUNE_UNROLL
      for (int i = First; i < minOf(End, kOfA); ++i) visit(a_, i);
    }
    if constexpr (End > kOfA) {
      GEMMTUNE_UNROLL
      for (int i = maxOf(First, kOfA); i < End; ++i) visit(b_, i - kOfA);
    }
  }

  template <typename Operand>
  static GEMMTUNE_INLINE void load(Operand& operand, int copy, int buffer) {
    if (copy == 0) operand.nextTile();
    operand.load(copy, buffer);
  }

  template <int Path, int First, int End>
  GEMMTUNE_INLINE void loadCopies([[maybe_unused]] int buffer) {
    if constexpr (First < End) {
      forCopies<Path, First, End>([&](auto& operand, int copy)
                                      GEMMTUNE_LAMBDA { load(operand, copy, buffer); });
    }
  }

  template <int First, int End>
  GEMMTUNE_INLINE void writeCopies([[maybe_unused]] int buffer) {
    if constexpr (First < End) {
      forCopies<kThroughRegisters, First, End>([&](auto& operand, int copy) GEMMTUNE_LAMBDA {
        operand.write(copy, buffer);
        if constexpr (kPrefetch >= 2) load(operand, copy, buffer);
        // Loads return in order, so each must keep its place for the next write to wait least.
        schedulingBarrier();
      });
    }
  }

  GEMMTUNE_INLINE void refill([[maybe_unused]] int step) {
    if constexpr (A::kPath == kDirectToVgpr) {
      if (step == 0) a_.nextTile();
      a_.refill(step);
    }
    if constexpr (B::kPath == kDirectToVgpr) {
      if (step == 0) b_.nextTile();
      b_.refill(step);
    }
    if constexpr (A::kHasScales) {
      if (step == kSteps - 1) a_.nextScales();
    }
    if constexpr (B::kHasScales) {
      if (step == kSteps - 1) b_.nextScales();
    }
  }

  // Makes the next K tile readable, while `InFlight` later ones are still on their way to LDS.
  template <int InFlight, bool Syncs = true>
  static GEMMTUNE_INLINE void publish() {
    if constexpr (kCopies<kDirectToLds> > 0) waitForLoadsToLds<InFlight * kCopies<kDirectToLds>>();
    if constexpr (Syncs) barrier();
  }

  static GEMMTUNE_INLINE void barrier() {
    if constexpr (kBufferBytes > 0) {
      schedulingBarrier();
      syncLds();
      schedulingBarrier();
    }
  }

  GEMMTUNE_INLINE int next() const {
    return kLastBuffer == 0 || current_ == kLastBuffer ? 0 : current_ + kBufferBytes;
  }

  // Takes a step at a time, and none that lies wholly past the end of K.
  GEMMTUNE_INLINE void runGuarded(int tileK, int end, Index k) {
    constexpr int kStepDepth = Config::kTileK / Config::kLocalSplit / kSteps;
    int step = 0;
    GEMMTUNE_NO_UNROLL
    do {
      const int depth = minOf<Index>(k - Index{tileK} * Config::kTileK, Config::kTileK);
      decltype(a_.inputs(0)) a = {};
      decltype(b_.inputs(0)) b = {};
      if (opaqueScalar(tileK) < end) {
        if (step == 0) {
          barrier();
          a_.copyGuarded(tileK, depth);
          b_.copyGuarded(tileK, depth);
          barrier();
        }
        a = a_.guardedInputs(step, depth);
        b = b_.guardedInputs(step, depth);
      }
      tile_.multiplyAll(a, b);
      tile_.pinAccums();
      const bool isLast = uniform(step + 1 == kSteps || (step + 1) * kStepDepth >= depth);
      step = isLast ? 0 : step + 1;
      tileK += isLast ? 1 : 0;
    } while (tileK < end);
  }

  Tile& tile_;
  A& a_;
  B& b_;
  // These are the offsets in LDS of the buffer that is being read, and of the one that was read
  // before it.
  int current_ = 0;
  int previous_ = kLastBuffer;
};

}  // namespace gemmtune
