// Plans the pipeline of the tiled, mma and mfma families: how K tiles are loaded, and how they are
// laid out in shared memory (LDS).
#pragma once

#include "kernels/common/kernel_text.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

inline constexpr int kVectorBytes = 16;

// Counts the 4-byte registers of a compute unit that any instruction can use.
int registerFileOf(const Target& target);

// One operand's part of a stage. Its `tile` is along M for A, and along N for B.
struct SmemTile {
  std::string name;  // as in parameters: A or B
  int tile = 0;
  int elementBytes = 0;
  bool repacked = false;
  bool isKMajor = false;  // in global memory, once it is repacked
  bool isKMajorInSmem = false;
  int loadWidth = 1;
  int smemStride = 0;
  int64_t smemBytes = 0;
  // Padding beyond the stride, after every so many lines.
  int linesPerPad = 1;
  int blockPad = 0;
  bool swizzled = false;  // in boxes of 128 bytes of K, instead of padded
  int rowsPerLine = 1;    // A packed weight's elements are words, and its lines have several rows.

  bool transposes() const { return isKMajor && !isKMajorInSmem; }
  int widest() const { return kVectorBytes / elementBytes; }
  // Returns the width asked for, as a power of two within 16 bytes that divides `length`.
  int narrowed(std::optional<int> asked, int length) const;
};

// Ways of loading that only some types have.
struct Loading {
  bool tma = false;
  bool repacksA = false, repacksB = false;  // into workspace, with M or N contiguous
  bool withScales = false;                  // They come with the K tiles, and only by cp.async.
};

Loading loadingOf(const ParameterReader& parameters, const ProblemType& type, const Target& target);

struct PipelinePlan {
  PipelinePlan(const ParameterReader& parameters, const ProblemType& type, const Target& target,
               std::array<int, 3> tile, int blockThreads, const Loading& loading = {});

  // Padding is rounded up so that reads of `readWidth` elements stay aligned.
  void layOut(SmemTile& smem, const ParameterReader& parameters, int usualPad, int readWidth) const;
  // After layOut(), this pads a K-major tile only once in so many lines.
  void padInBlocks(SmemTile& smem, int lines) const;
  // After layOut(), TMA may swizzle instead of padding. Its padded lines would straddle cache
  // lines, and take up to twice as long.
  bool maySwizzle(const SmemTile& smem, const ParameterReader& parameters) const;
  void swizzle(SmemTile& smem);
  int64_t bytes() const { return stages * (a.smemBytes + b.smemBytes); }

  // Counts the registers left to a thread when MinWorkGroupsPerCU blocks share a compute unit.
  int registersPerThread(const ParameterReader& parameters) const;

  // Completes a kernel's text, and makes the recipe around it.
  std::variant<Recipe, Rejection> recipeOf(KernelText& text, std::string_view kernelTemplate,
                                           int64_t stagingBytes, const ParameterReader& parameters,
                                           const Target& target) const;

  SmemTile a, b;
  int depth;
  int threads;
  int registerFile;
  int stages;
  bool readsAhead;
  bool tma;
  bool usesCpAsync;
};

// Adds the parameters of the pipeline, the scheduler and the macro tile to a family's own.
std::vector<std::string_view> withPipelineParameters(std::vector<std::string_view> own);

}  // namespace gemmtune
