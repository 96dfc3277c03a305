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

// gemm/activation.h checks this against its table.
constexpr int kActivationCount = static_cast<int>(Activation::Tanh) + 1;

// What a gated epilogue makes of a row of the gate, g, and its row of the up projection, u.
enum class GateFunction {
  SwiGlu,  // silu(g) u
  GeGlu,   // gelu(g) u
  GptOss,  // h logistic(p h) (1 + u clamped to [-q, q]), where h is min(g, q)
};

// How the products of one call are given. From RaggedM on they are groups, whose lengths are on the
// device, and the batch is their number.
enum class Grouping : unsigned char {
  None,
  StridedBatch,
  PointerBatch,
  RaggedM,  // Groups divide the rows of one A, C and D, and each has its own B.
  RaggedN,  // They divide the columns of one B, C and D, and each has its own A.
  RaggedK,  // They divide the K of one A and B, and each has its own C and D.
  Masked,   // a strided batch, in each of whose products only the first columns are live
};

// What an int4 weight's code q stands for, with its block's scale s and second number z.
enum class ZeroPoint : unsigned char {
  None,     // (q - 8) s
  Integer,  // (q - z) s
  Offset,   // (q - 8) s + z
};

// A packed weight is padded to whole tiles of this many rows, and this much of K.
constexpr int kPackedRows = 8, kPackedDepth = 128;

// A prepacked weight is a header, and then strips of this many rows. Each row is padded to whole
// lines.
constexpr int kPrepackedHeaderBytes = 64, kStripRows = 32, kStripLineBytes = 64;

// This is a line of shared memory under TMA's 128-byte swizzle, and so the K of the shallowest such
// K tile.
constexpr int kSwizzleBytes = 128;

// This is the depth of a block that takes in all of K.
constexpr Index kAllOfK = Index{1} << 40;

// The memory that a call points to. The tuner's reference reads those from C up to ScaleC on the
// device, and the rest of the epilogue's on the host. Nothing stores these numbers, so they may be
// reordered.
enum class Buffer {
  A,
  B,
  BlockScalesA,
  BlockScalesB,
  C,
  D,
  E,
  ScaleA,
  ScaleB,
  AlphaVector,
  Bias,
  ScaleC,
  ScaleD,
  Amax
};

// A kernel reads those that its problem type has. Scales, the alpha vector and amax are of the
// compute type. All batches share the scales and the vectors, but groups need not.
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

struct GroupOperands {
  // There is one for each group: the end of its range, or under Masked its count of columns. They
  // may hold anything, so kernels read them only through kernels/common/groups.cuh.
  const int* ends;
  // These are the elements between two groups' operands of the epilogue, or 0 where they share one.
  Index scaleAStride, scaleBStride, alphaVectorStride, biasStride;
};

// The scales of A's or B's blocks. Strides count scales and zero points, not bytes. Blocks start at
// multiples of their size in the whole operand, wherever a group starts.
struct BlockScales {
  const void* data;
  Index rowStride;    // between blocks along M or N
  Index depthStride;  // between blocks along K, or between fours of them if scales are bytes
  Index batchStride;
};

// A or B as the call gave it.
struct GivenOperand {
  const void* data;
  KernelStrides strides;
  const void* scale;
};

// How the partial sums of split-K or Stream-K are added up.
enum class SplitKReduction {
  None,
  AtomicToD,          // Blocks add atomically to D, which a zero pass has set to beta C.
  AtomicToWorkspace,  // They add atomically to one buffer, which a reduce pass finishes.
  SecondKernel,       // Each split has a buffer, and a reduce pass adds them.
  LastArrival,        // Each split has a buffer, and a tile's last block to finish adds them.
  Cluster,            // A tile's blocks are a cluster, and read each other's shared memory.
};

// For x below 2^31, x / value is x * multiplier >> shift.
struct Divisor {
  unsigned value, multiplier, shift;
};

// What a GPU's tile scheduler needs, worked out by the host. A cluster's tiles count as one.
struct TileOrder {
  unsigned tilesM, tilesN;
  unsigned tilesK;  // per tile
  unsigned items;   // the splits of all batches' tiles
  Divisor tilesPerBatch, splits;

  // Tiles are rasterised in groups of `groupSize` columns of tiles, or rows of them.
  bool groupsRunAlongM;
  unsigned lastGroup;
  Divisor tilesPerGroup, groupSize, lastGroupSize;

  Divisor staggerCount;
  int staggerStride, staggerMapping;
};

// A CPU task's part of D, the cache blocks it is worked through in, and each thread's workspace.
struct CpuBlocking {
  Index taskM, taskN;
  Index blockM, blockK;
  Index threadWorkspaceBytes, packedBOffset, sumsOffset;
};

struct HopperArguments {
  int lastTileRow, lastTileColumn;  // No tile starts beyond this row or column of D.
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

  SplitKReduction reduction;
  int splits;
  int partials;  // buffers of partial sums, each the size of D, at the start of the workspace
  Index partialLd;
  int* counters;  // of arrivals
  Index counterCount;
  // Under Stream-K, the K tiles of this many tiles are divided evenly among the blocks, before or
  // after the other tiles.
  unsigned streamKTiles;
  bool streamKFirst;

  TileOrder order;

  // A repacking pass puts A and B here. Each is null for an operand that is used as it is. A CPU's
  // strides count bytes, and its `ld` leads from one block of K to the next.
  void* repackedA;
  void* repackedB;
  KernelStrides repackedStridesA, repackedStridesB;

  // These two flags belong with `hopper` and `cpu`, but stored kernels read them from one word at
  // this offset.
  bool tmaStoresD;        // D is aligned as TMA needs, and has a tensor map.
  bool workspacePerTask;  // Where there are no more tasks than threads, each task has one.
  CpuBlocking cpu;

  EpilogueOperands epilogue;

  // This is how many K tiles a block prefetches into L2 before it waits for the previous kernel.
  int earlyTilesA, earlyTilesB;
  HopperArguments hopper;

  // A matrix that the groups divide has a batch stride of 0, and so do its blocks' scales.
  GroupOperands groups;
  BlockScales blockScalesA, blockScalesB;
  GateFunction gate;  // It takes the activation's p and q.

  // The passes that round A and B, or sum them, read these. A rounded operand is a copy in the
  // workspace, which `a` or `b` then points to.
  GivenOperand givenA, givenB;
  void* unroundedD;  // dense and in the compute type, for the bias's gradient; or null
  unsigned long long roundingSeed;
};

// A CPU kernel is called once, and spreads its blocks, which are tasks, over the caller's threads.
struct CpuLaunch {
  using Task = void (*)(const CpuLaunch* launch, Index block, int worker);

  const void* arguments;
  Index blocks;
  int threads, sharedBytes;  // as a GPU would be asked for them
  void* pool;
  void (*parallelFor)(const CpuLaunch* launch, Task task);
};

}  // namespace gemmtune
