// What the host and the kernels agree on. Kernels include this file too, so it includes nothing.
// Compiled kernels outlive releases: fields are only ever appended.
#pragma once

namespace gemmtune {

using Index = long long;

struct KernelStrides {
  Index element, ld, batch;
};

struct KernelArguments {
  const void* a;
  const void* b;
  const void* c;  // null when beta is 0
  void* d;
  void* workspace;
  Index m, n, batch;
  Index k;  // 0 when alpha is 0, so that A and B are not read
  KernelStrides stridesA, stridesB, stridesC, stridesD;
  double alpha, beta;

  // Splitting K. Without partial sums, more than one split adds to D atomically.
  int splits;
  int partials;  // copies of D in workspace, one per split, or 0
  Index partialLd;

  // The order of tiles and of K slices.
  int tileBand;
  int staggerCount, staggerSlices, staggerMapping;

  // A CPU task's part of D, the blocks it is worked through in, and each thread's workspace.
  Index taskM, taskN;
  Index blockM, blockK;
  Index threadWorkspaceBytes, packedBOffset;
};

// A CPU kernel is called once, and spreads its groups over the caller's threads.
struct CpuLaunch {
  using Task = void (*)(const CpuLaunch* launch, Index group, int thread);

  const void* arguments;
  Index groups;
  int lanes, sharedBytes;  // as a GPU would be asked for them
  void* pool;
  void (*parallelFor)(const CpuLaunch* launch, Task task);
};

}  // namespace gemmtune
