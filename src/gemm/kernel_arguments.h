// What the host and the kernels agree on. Kernels include this file too, so it includes nothing.
// Compiled kernels outlive releases: fields and enumerators are only ever appended.
#pragma once

namespace gemmtune {

using Index = long long;

struct KernelStrides {
  Index element, ld, batch;
};

enum class Activation {
  None,
  Abs,
  Clamp,
  ClippedRelu,
  DGelu,
  DRelu,
  Exp,
  Gelu,
  GeluScaling,
  LeakyRelu,
  Relu,
  Sigmoid,
  Silu,
  Swish,
  Tanh,
};

// A kernel reads those that its problem type has. Scales, the alpha vector and amax are of the
// compute type. All batches share the scales and the vectors.
struct EpilogueOperands {
  const void* scaleA;  // one value, or M of them
  const void* scaleB;  // one value, or N of them
  const void* scaleC;
  const void* scaleD;
  const void* alphaVector;
  const void* bias;
  int biasType;  // a position among the problem type's
  bool alongN;   // for the vectors that may run along either side
  Activation activation;
  double activationP, activationQ;
  void* e;  // an array of pointers where D is
  KernelStrides stridesE;
  void* amax;
};

// How the sums over the parts of a split K come together.
enum class Meeting {
  None,
  AddToD,          // atomically, once D holds beta C
  AddInWorkspace,  // atomically, in one copy of D that a second kernel finishes
  SecondKernel,    // a copy of D per split
  LastArrival,     // copies too, summed by whichever group completes a tile
  Cluster,         // through the shared memory of a cluster of groups
};

// For x below 2^31, x / value is x * multiplier >> shift.
struct Divisor {
  unsigned value, multiplier, shift;
};

// The order of a GPU's tiles and of their slices of K. A cluster's tiles count as one.
struct TileOrder {
  unsigned tilesM, tilesN;
  unsigned slices;  // per tile
  unsigned items;   // the splits of all batches' tiles
  Divisor tilesPerBatch, splits;

  bool bandsRunAlongM;
  unsigned lastBand;
  Divisor tilesPerBand, bandWidth, lastBandWidth;

  Divisor staggerCount;
  int staggerSlices, staggerMapping;
};

struct KernelArguments {
  // With batches given as arrays of pointers, these four point to the arrays.
  const void* a;
  const void* b;
  const void* c;  // null when beta is 0
  void* d;
  void* workspace;
  Index m, n, batch;
  Index k;  // 0 when alpha is 0, so that A and B are not read
  KernelStrides stridesA, stridesB, stridesC, stridesD;
  double alpha, beta;
  double alphaImaginary, betaImaginary;

  Meeting meeting;
  int splits;
  int partials;  // copies of D at the start of the workspace
  Index partialLd;
  int* counters;  // of arrivals
  Index counterCount;
  // Stream-K: this many tiles have their slices dealt out evenly, before or after the other tiles.
  unsigned streamedTiles;
  bool streamFirst;

  TileOrder order;

  // Where a repacking pass puts A and B. Null for one that is used as it is.
  void* repackedA;
  void* repackedB;
  KernelStrides repackedStridesA, repackedStridesB;
  bool hasMapOfD;  // D is fit for bulk copies

  // A CPU task's part of D, the blocks it is worked through in, and each thread's workspace.
  bool workspacePerTask;  // instead, where there are no more tasks than threads
  Index taskM, taskN;
  Index blockM, blockK;
  Index threadWorkspaceBytes, packedBOffset, sumsOffset;

  EpilogueOperands epilogue;

  // How many slices a group brings into L2 before it waits for earlier launches.
  int earlySlicesA, earlySlicesB;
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
