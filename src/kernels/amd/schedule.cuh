// When the main loop issues each access to memory. The matrix instructions of a K tile are numbered
// from 0 to kEnd, and an access at `slot` comes before the instruction of that number. With two
// steps, PrefetchGlobalRead 2 and one buffer in LDS:
//
//     slot       0           kFree      kPerStep      kPublish        kEnd
//     multiply   |-------- step 0 --------|---------- step 1 -----------|
//     LDS        read step 1   |  write the next K tile  |  read its step 0
//     global                   |  load the one after it  |
//                           barrier                   barrier
#pragma once

namespace gemmtune {

// Accesses are spread evenly over the slots [first, end), or are all at `first` if there are none.
// Only every `stride`th slot has any.
struct Window {
  int first, end, stride;

  // How many of `count` accesses come before the slot.
  constexpr int before(int slot, int count) const {
    const int iterations = (end - first + stride - 1) / stride;
    const int done = slot <= first ? 0 : (slot - first + stride - 1) / stride;
    return done == 0            ? 0
           : done >= iterations ? count
                                : (count * done + iterations - 1) / iterations;
  }
};

// Config::kAlgorithm is ScheduleIterAlg: accesses are kept together (0), are spread over the steps
// (1 and 2), or are spread over the instructions (3).
template <typename Config, int PerStep>
struct Schedule {
  static constexpr int kPerStep = PerStep;
  static constexpr int kSteps = Config::kSteps;
  static constexpr int kEnd = kSteps * kPerStep;
  static constexpr int kLastStep = kEnd - kPerStep;
  static constexpr int kPrefetch = Config::kPrefetch;
  static constexpr bool kIsFine = Config::kAlgorithm == 3;
  static constexpr int kStride = kIsFine ? 1 : kPerStep;
  static constexpr int kHalf = kIsFine ? kPerStep / 2 : 0;

  // The barrier at this slot makes the next K tile readable. All reads of the current one come
  // before it.
  static constexpr int kPublish =
      Config::kReadAhead || Config::kPingPong ? kLastStep + kHalf : kEnd;

  // A single LDS buffer needs a second barrier, at kFree, before it is overwritten. With more
  // buffers, one is always free.
  static constexpr bool kFrees = Config::kStages == 1;
  static constexpr int kFree = !kFrees                            ? 0
                               : kPrefetch == 0 || !kIsFine       ? kPublish
                               : Config::kReadAhead && kSteps > 1 ? kLastStep - kHalf / 2
                                                                  : kLastStep;

  static constexpr Window readsOf(int step) {
    if (!Config::kReadAhead) return {step * kPerStep, 0, 1};
    if (step == 0) return {kPublish, kPublish + kHalf / 2, 1};
    return {(step - 1) * kPerStep, (step - 1) * kPerStep + kHalf, 1};
  }

  // With PrefetchGlobalRead 1, the writes come as late as they can, since they wait for the loads.
  // With more, a load follows each write, into the registers that it has freed.
  static constexpr int kFirstWrite = kPrefetch == 0 || Config::kAlgorithm == 0 ? kPublish
                                     : kPrefetch == 1                          ? kPublish - kHalf
                                                                               : kFree;
  static constexpr int kLastWrite = kIsFine ? kPublish : kPublish + 1;
  static constexpr Window kWrites{kFirstWrite, kLastWrite, kStride};
  static constexpr Window kEarly{0, Config::kAlgorithm == 0 ? 0 : kLastStep / 2 + kHalf / 2,
                                 kStride};
  static constexpr Window kLoads = kPrefetch == 0 ? Window{kFree, 0, 1} : kEarly;

  // Where each buffer has a K tile in flight, DirectToLds refills the one that was just read.
  static constexpr bool kLoadsToLdsLate = kPrefetch == Config::kStages;
  static constexpr Window kLoadsToLds =
      kLoadsToLdsLate ? Window{kPublish, kIsFine ? kEnd : 0, 1} : kLoads;
};

}  // namespace gemmtune
