#include "runtime/threads/blas_threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "base/cores.h"
#include "base/error.h"
#include "base/shared_library.h"
#include "runtime/api/options.h"
#include "runtime/threads/loaded_objects.h"

namespace gemmtune {
namespace {

constexpr int kMklDomainOfBlas = 1;

// Returns the least of those that are set, or 0. OpenMP's may be a list, whose first item counts.
int leastCountIn(std::initializer_list<const char*> variables) {
  int64_t least = 0;
  for (const char* const variable : variables) {
    const char* const text = std::getenv(variable);
    const int64_t count = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
    if (count > 0) least = least == 0 ? count : std::min(least, count);
  }
  return static_cast<int>(std::min<int64_t>(least, INT_MAX));
}

// Returns the runtime that the code at the address is bound to. As for the loader, one in the
// global scope comes first, which is how programs put Intel's in the place of GCC's.
const OpenMp* openMpOf(const void* address, const char* entry = "GOMP_parallel") {
  void* const global = globalFunction(entry);
  return OpenMp::holding(global != nullptr ? global : functionNear(address, entry));
}

// As a shared library, oneMKL has a layer for each way of threading, and the program chooses one.
const OpenMp* openMpOfMklLayer(const void* caller) {
  const char* const entry = loadedLibrary("libmkl_intel_thread") ? "__kmpc_fork_call"
                            : loadedLibrary("libmkl_gnu_thread") ? "GOMP_parallel"
                                                                 : nullptr;
  if (entry == nullptr) return nullptr;
  const OpenMp* const runtime = openMpOf(caller, entry);
  return runtime != nullptr ? runtime : OpenMp::holding(loadedFunction(entry));
}

// OpenBLAS ends its threads before a fork, and hangs if they are at work. So a fork waits for ours.
pthread_rwlock_t borrowingLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
constinit thread_local int forkHandlersRun = 0;

// Handlers that were registered later run earlier, so each OpenBLAS needs one that follows its own.
void holdForksWhileBorrowing() {
  pthread_atfork(
      [] {
        if (forkHandlersRun++ == 0) pthread_rwlock_wrlock(&borrowingLock);
      },
      [] {
        if (--forkHandlersRun == 0) pthread_rwlock_unlock(&borrowingLock);
      },
      [] {
        forkHandlersRun = 0;
        borrowingLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
      });
}

using CountFunction = int (*)();

CountFunction countNear(const void* address, const std::string& name) {
  return reinterpret_cast<CountFunction>(functionNear(address, name.c_str()));
}

}  // namespace

void CallThreads::forEachShare(int shares, Work work, void* argument) const {
  if (openMp_ != nullptr) return openMp_->forEachShare(teamSize_, shares, work, argument);
  struct Share {
    Work work;
    void* argument;
    int number;
  };
  std::vector<Share> all(shares);
  for (int number = 0; number < shares; ++number) all[number] = {work, argument, number};
  const auto inThread = [](void* given) {
    const Share& share = *static_cast<Share*>(given);
    share.work(share.argument, share.number);
  };
  pthread_rwlock_rdlock(&borrowingLock);
  openBlas_(shares, inThread, all.data(), sizeof(Share));
  pthread_rwlock_unlock(&borrowingLock);
}

BlasThreads::BlasThreads(const void* function, const void* caller)
    : byVariables_(leastCountIn(
          {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"})),
      byOpenMpVariable_(leastCountIn({"OMP_NUM_THREADS"})) {
  try {
    usable_ = usableThreads();
    hasQuota_ = usable_ < std::ssize(usableCores());
    asked_ = openOptionsOf({}).threads;
  } catch (const Error&) {
    // Opening the library meets the same error, and reports it.
    asked_ = -1;
  }
  // These two hand calls on to a BLAS that they have loaded, and mimic some of its functions.
  if (functionNear(function, "flexiblas_get_num_threads") != nullptr ||
      functionNear(function, "lbt_get_num_threads") != nullptr) {
    recogniseBackEnd(caller);
  } else if (!recogniseOpenBlas(function) && !recogniseMkl(function, caller)) {
    recogniseBlis(function);
  }
  if (kind_ == Kind::Unknown || kind_ == Kind::OpenBlasOnPthreads) openMp_ = openMpOf(caller);
}

BlasThreads BlasThreads::ofObject(const void* address) {
  const CountFunction ofTorch = countNear(address, "_ZN2at15get_num_threadsEv");
  if (ofTorch == nullptr) return {address, address};
  BlasThreads threads(nullptr, reinterpret_cast<const void*>(ofTorch));
  threads.count_ = ofTorch;
  threads.kind_ = Kind::Torch;
  return threads;
}

bool BlasThreads::recogniseOpenBlas(const void* address) {
  for (const std::string prefix : {"openblas_", "scipy_openblas_"}) {
    for (const char* const suffix : {"", "64_", "_64"}) {
      const CountFunction threading = countNear(address, prefix + "get_parallel" + suffix);
      count_ = countNear(address, prefix + "get_num_threads" + suffix);
      if (threading == nullptr || count_ == nullptr) continue;
      const auto* const core = reinterpret_cast<const void*>(threading);
      if (threading() == 2) openMp_ = openMpOf(core);
      openBlas_ = reinterpret_cast<RunOnOpenBlas>(functionNear(core, "gotoblas_pthread"));
      if (openBlas_ != nullptr) holdForksWhileBorrowing();
      kind_ = threading() == 0     ? Kind::Serial
              : openMp_ != nullptr ? Kind::OpenBlasOnOpenMp
                                   : Kind::OpenBlasOnPthreads;
      return true;
    }
  }
  return false;
}

bool BlasThreads::recogniseMkl(const void* address, const void* caller) {
  count_ = countNear(address, "MKL_Get_Max_Threads");
  if (count_ == nullptr) return false;
  kind_ = Kind::Mkl;
  const auto* const core = reinterpret_cast<const void*>(count_);
  // The first call makes libmkl_rt load its layers.
  count_();
  const std::string file = std::filesystem::path(objectHolding(core)).filename();
  openMp_ = file.starts_with("libmkl_") ? openMpOfMklLayer(caller) : openMpOf(core);
  // With TBB, oneMKL reports one thread however many there are.
  if (openMp_ != nullptr) {
    countOfDomain_ =
        reinterpret_cast<int (*)(int)>(functionNear(core, "MKL_Domain_Get_Max_Threads"));
  }
  return true;
}

bool BlasThreads::recogniseBlis(const void* address) {
  count_ = countNear(address, "bli_thread_get_num_threads");
  if (count_ == nullptr) return false;
  kind_ = Kind::Blis;
  // On pthreads, BLIS starts its threads anew for every call, so none of them spin.
  const auto* const core = reinterpret_cast<const void*>(count_);
  if (functionNear(core, "GOMP_parallel") != nullptr) openMp_ = openMpOf(core);
  return true;
}

void BlasThreads::recogniseBackEnd(const void* caller) {
  if (!recogniseOpenBlas(loadedFunction("openblas_get_parallel")) &&
      !recogniseOpenBlas(loadedFunction("openblas_get_parallel64_"))) {
    if (const auto mkl = loadedLibrary("libmkl_rt")) {
      recogniseMkl(functionIn(mkl->c_str(), RTLD_NOLOAD, "MKL_Get_Max_Threads"), caller);
    }
  }
}

int BlasThreads::countOfBlas(bool inParallel) const {
  switch (kind_) {
    case Kind::Serial:
      return 1;
    case Kind::OpenBlasOnPthreads:
      return count_();
    case Kind::OpenBlasOnOpenMp:
      return inParallel ? 1 : openMp_->maxThreads();
    case Kind::Torch:
      return inParallel ? 1 : count_();
    case Kind::Mkl:
    case Kind::Blis:
      if (inParallel && !openMp_->nests()) return 1;
      // BLIS has -1 until it is set.
      return std::max(1, countOfDomain_ != nullptr ? countOfDomain_(kMklDomainOfBlas) : count_());
    case Kind::Unknown:
      break;
  }
  if (inParallel) return 1;
  if (byVariables_ > 0) return byVariables_;
  if (openMp_ != nullptr) return openMp_->maxThreads();
  return byOpenMpVariable_ > 0 ? byOpenMpVariable_ : usable_;
}

CallThreads BlasThreads::forThisCall() const {
  const bool inParallel = openMp_ != nullptr && openMp_->isInParallel();
  const int ofBlas = countOfBlas(inParallel);
  CallThreads threads;
  threads.count_ = asked_ < 0 ? 0 : std::min(asked_ > 0 && !inParallel ? asked_ : ofBlas, usable_);
  if (hasQuota_ && ofBlas > usable_ && asked_ == 0 && kind_ != Kind::Unknown) {
    // The BLAS's threads that we left idle would spin, and use up the CPU quota.
    threads.passOnReason_ =
        "its BLAS has more threads than the CPU quota; set OMP_NUM_THREADS to fit";
  }
  if (threads.count_ <= 1) return threads;

  if (kind_ == Kind::OpenBlasOnPthreads) {
    if (inParallel) {
      // Inside a parallel region, OpenBLAS prints a warning whenever its threads are used.
      threads.count_ = 1;
      threads.passOnReason_ = "it is in a parallel region, and OpenBLAS has threads of its own";
    } else if (openBlas_ == nullptr) {
      threads.passOnReason_ =
          "this OpenBLAS does not lend its threads, which ours would compete with";
    } else if (threads.count_ <= ofBlas) {
      threads.openBlas_ = openBlas_;
    }
  } else if (openMp_ != nullptr && openMp_->mayHang()) {
    if (kind_ != Kind::Unknown) threads.passOnReason_ = "its OpenMP threads may be lost to a fork";
  } else if (openMp_ != nullptr) {
    // GCC's runtime ends the threads that a smaller team leaves out, and starts them again later.
    const int usual = kind_ == Kind::Unknown ? openMp_->maxThreads() : ofBlas;
    threads.openMp_ = openMp_;
    threads.teamSize_ = std::max(threads.count_, usual);
  }
  return threads;
}

}  // namespace gemmtune
