// A call runs on the threads that the program's BLAS would use for it, and on as many.
#pragma once

#include <cstdint>

#include "device/lent_threads.h"
#include "runtime/threads/open_mp.h"

namespace gemmtune {

// OpenBLAS's gotoblas_pthread. Each thread's argument is `stride` bytes after the one before.
using RunOnOpenBlas = int (*)(int threads, void (*work)(void*), void* arguments, int stride);

// The threads that one call runs on.
class CallThreads final : public LentThreads {
 public:
  // Returns 0 if GEMMTUNE_THREADS is not a valid count.
  int count() const { return count_; }
  // Returns why the BLAS may be faster than any verdict says, or null.
  const char* passOnReason() const { return passOnReason_; }
  // Returns null where our own pool is to run the call.
  LentThreads* lent() { return openMp_ != nullptr || openBlas_ != nullptr ? this : nullptr; }

 private:
  friend class BlasThreads;

  void forEachShare(int shares, Work work, void* argument) const override;

  int count_ = 1;
  const char* passOnReason_ = nullptr;
  const OpenMp* openMp_ = nullptr;
  int teamSize_ = 0;
  RunOnOpenBlas openBlas_ = nullptr;
};

// How one BLAS counts and keeps its threads.
class BlasThreads {
 public:
  // `function` is one of the BLAS's, or null if there is none. `caller` is in the code that calls.
  BlasThreads(const void* function, const void* caller);
  // Finds the threads of the object that holds the address: PyTorch's own if it links libtorch, or
  // else its BLAS's.
  static BlasThreads ofObject(const void* address);

  // Programs change the count as they run, and for each of their threads, so every call asks.
  CallThreads forThisCall() const;

 private:
  enum class Kind { Unknown, Serial, OpenBlasOnPthreads, OpenBlasOnOpenMp, Mkl, Blis, Torch };

  bool recogniseOpenBlas(const void* address);
  bool recogniseMkl(const void* address, const void* caller);
  bool recogniseBlis(const void* address);
  void recogniseBackEnd(const void* caller);
  int countOfBlas(bool inParallel) const;

  Kind kind_ = Kind::Unknown;
  int (*count_)() = nullptr;
  int (*countOfDomain_)(int domain) = nullptr;  // oneMKL's
  // This is the BLAS's OpenMP runtime. For an unknown BLAS, and for OpenBLAS on pthreads, it is the
  // program's.
  const OpenMp* openMp_ = nullptr;
  RunOnOpenBlas openBlas_ = nullptr;
  int byVariables_;  // the least that a BLAS's variable names, or 0
  int byOpenMpVariable_;
  int asked_ = 0;  // by GEMMTUNE_THREADS; negative if that is no count
  int usable_ = 1;
  bool hasQuota_ = false;
};

}  // namespace gemmtune
