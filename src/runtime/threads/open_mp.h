#pragma once

#include "device/lent_threads.h"

namespace gemmtune {

// An OpenMP runtime that the program has loaded. GCC's, LLVM's and Intel's all have GCC's entry
// points. The answers are for the calling thread.
class OpenMp {
 public:
  // Returns the runtime that has this function, which is never freed. Returns null if the function
  // is null, or if the runtime lacks one that is needed.
  static const OpenMp* holding(const void* function);

  int maxThreads() const { return maxThreads_(); }
  bool isInParallel() const { return activeLevel_() > 0; }
  // Returns whether a region inside this one would have threads of its own.
  bool nests() const;
  // In a child of fork(), GCC's runtime waits for ever for the threads that the parent had.
  bool mayHang() const;

  // Threads of the team that have no share only wait.
  void forEachShare(int teamSize, int shares, LentThreads::Work work, void* argument) const;

 private:
  explicit OpenMp(const void* function);

  void (*parallel_)(void (*region)(void*), void* argument, unsigned threads, unsigned flags);
  int (*threadNumber_)();
  int (*teamSize_)();
  int (*maxThreads_)();
  int (*activeLevel_)();
  int (*maxActiveLevels_)();
  int (*nested_)();
  int (*pause_)(int kind);  // null before OpenMP 5
  bool isGnu_;
};

}  // namespace gemmtune
