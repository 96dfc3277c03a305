#include "kernels/hard_samples.h"

#include "support/problem_types.h"

namespace gemmtune::test {
namespace {

using enum DataType;

ProblemType withFeatures(ProblemType type) {
  type.setScales(ScaleKind::Vector);
  type.epilogue = {.scaleCD = true,
                   .alphaVector = VectorSide::N,
                   .bias = VectorSide::M,
                   .biasTypes = {type.compute},
                   .activation = true,
                   .outputE = true,
                   .amax = true};
  return type;
}

ProblemType byPointers(ProblemType type) {
  type.grouping = Grouping::PointerBatch;
  return type;
}

Parameters smallTileOf(const Family& family) {
  if (family.name == "hopper") return {{"WarpGroupTile", IntList{64, 64}}};
  if (family.name == "mma") return {{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 1, 1, 1, 1}}};
  return {{"WorkGroup", IntList{8, 4, 1}}, {"ThreadTile", IntList{4, 2}}, {"DepthU", 4}};
}

Parameters splitInThree(const char* algorithm, Parameters others = {}) {
  others.insert({{"GlobalSplitU", 3}, {"GlobalSplitUAlgorithm", algorithm}});
  return others;
}

void addSwizzledTiles(const auto& add) {
  const auto tile = [](const IntList& each, const IntList& threads, int depth, Parameters others) {
    others.insert(
        {{"ThreadTile", each}, {"WorkGroup", threads}, {"DepthU", depth}, {"BulkLoads", 1}});
    return others;
  };
  const ProblemType single;
  // Rows that do not fill their last set of 8, and splits that share a line.
  add(single, 1, tile({3, 5}, {2, 4, 16}, 64, {{"LocalReadVectorWidth", 2}}));
  add(typeOf(F64, F64, F64), 1, tile({3, 2}, {4, 4, 4}, 32, {}));
  // A split of several lines.
  add(single, 1, tile({2, 2}, {8, 2, 2}, 128, {{"StreamK", 2}}));
  add(single, 0, tile({12, 3}, {3, 8, 4}, 32, splitInThree("Cluster", {{"StageVectors", 1}})));
  add(single, 0, tile({18, 3}, {2, 8, 16}, 128, {{"StageVectors", 1}, {"FenceSteps", 1}}));
  add(single, 0, tile({4, 4}, {16, 1, 8}, 64, {{"StageVectors", 1}, {"EarlyPrefetch", 64}}));
}

void addHopperTiles(const auto& add) {
  const auto tile = [](const IntList& each, const IntList& groups, Parameters others = {}) {
    others.insert({{"WarpGroupTile", each}, {"WarpGroups", groups}});
    return others;
  };
  const ProblemType half = typeOf(F16, F16, F32);
  const ProblemType bfloat = typeOf(BF16, BF16, F32);
  add(half, 0, tile({64, 256}, {2, 1}, {{"Cluster", IntList{2, 1}}, {"DeferStores", 1}}));
  // Its registers hold only a part of a finished tile.
  add(bfloat, 0, tile({128, 160}, {2, 1}, {{"DeferStores", 1}}));
  // Its 32-bit pieces outnumber the staging area's slots.
  add(typeOf(I8, I32, I32), 1, tile({128, 96}, {1, 2}, {{"DeferStores", 1}}));
  add(typeOf(F8, F16, F32), 1, tile({64, 128}, {1, 1}, {{"DepthU", 256}}));
  // Its last subtile is narrower, and its boxes of B overlap.
  add(half, 0, tile({128, 184}, {1, 1}, {{"Cluster", IntList{2, 1}}, {"PingPong", 1}}));
  // Its blocks each load a slice of K of A and of B.
  add(half, 2, tile({64, 192}, {1, 1}, {{"Cluster", IntList{2, 4}}, {"DepthU", 128}}));
  // Neither operand's boxes go evenly round these clusters.
  add(half, 0, tile({64, 56}, {2, 1}, {{"Cluster", IntList{2, 3}}}));
  add(half, 0, tile({64, 24}, {1, 1}, {{"Cluster", IntList{5, 1}}}));
  ProblemType layer = bfloat;
  layer.epilogue = {.bias = VectorSide::M, .biasTypes = {BF16, F32}, .activation = true};
  add(layer, 1, tile({64, 104}, {2, 1}, {{"PingPong", 1}}));
  add(layer, 0, tile({64, 176}, {2, 1}, {{"DeferStores", 1}}));
  add(half, 0, tile({64, 96}, {1, 1}, {{"StreamK", 2}}));
  for (const size_t layout : {0, 3}) {
    const ProblemType triple{{F32, TF32x3}, {F32, TF32x3}};
    add(triple, layout, tile({64, 64}, {2, 1}, {{"RegisterOperand", "A"}}));
    add(triple, layout,
        tile({40, 64}, {1, 2}, {{"RegisterOperand", "B"}, {"Cluster", IntList{1, 2}}}));
  }

  // With these rows, the operands are exchanged.
  const Parameters exchanged = tile({48, 128}, {2, 1});
  add(bfloat, 1, tile({160, 128}, {1, 2}, {{"PipelineStages", 4}}));
  add(typeOf(F8, F32, F32), 1, tile({104, 64}, {1, 2}, {{"Cluster", IntList{1, 2}}}));
  add(bfloat, 2, splitInThree("MultipleBuffer", exchanged));
  add({{F8, F8}, {BF8, BF8}}, 1, exchanged);
  add(typeOf(I8, I32, I32), 0, exchanged);
  add(withFeatures(typeOf(F8, F8, F32)), 3, splitInThree("MultipleBufferSingleKernel", exchanged));
  add(half, 0, tile({40, 64}, {1, 1}, {{"StreamK", 2}}));
  add(half, 1, splitInThree("Cluster", tile({40, 64}, {1, 2})));
  add(half, 1, splitInThree("Cluster", tile({8, 64}, {2, 1})));
}

}  // namespace

std::vector<Sample> hardSamples(const Family& family, const Target& target) {
  std::vector<Sample> samples;
  const auto add = [&](const ProblemType& type, size_t layout, Parameters parameters = {}) {
    if (family.reads("StreamK")) parameters.merge(smallTileOf(family));
    std::erase_if(parameters, [&](const auto& given) { return !family.reads(given.first); });
    samples.push_back(sampleOf(family, parameters, inLayout(type, layout), target));
  };
  const ProblemType half = typeOf(F16, F16, F32);
  const ProblemType bfloat = typeOf(BF16, BF16, F32);
  const ProblemType bytes = typeOf(I8, I32, I32);
  const ProblemType eight = family.name == "mma" ? typeOf(I8, I8, F32) : typeOf(F8, F8, F32);
  ProblemType wide;
  if (family.name == "mma" || family.name == "hopper") wide.a.multiplied = wide.b.multiplied = TF32;

  if (family.name == "general") {
    add(wide, 0);
    add(withFeatures(eight), 3);
    add(byPointers(half), 1);
  } else if (family.name == "blocked") {
    const Parameters small{{"CacheBlock", IntList{16, 12, 4}}};
    add(wide, 0, {{"PackA", 0}, {"PackB", 0}});
    add(wide, 3, {{"PackB", 0}});
    add(bytes, 0, small);
    add(withFeatures(eight), 3, small);
    add(byPointers(bfloat), 1);
  } else {
    const Parameters asynchronous{{"PipelineStages", 3}, {"TransposeLDS", 1}};
    add(half, 0, {{"RepackMisaligned", 1}});
    add(wide, 3, splitInThree("SingleBuffer", asynchronous));
    add(byPointers(bfloat), 2, splitInThree("SingleBuffer"));
    add(bytes, 1, splitInThree("MultipleBuffer", asynchronous));
    add(withFeatures(eight), 3, splitInThree("MultipleBufferSingleKernel"));
    add(wide, 0, {{"StreamK", 2}, {"PipelineStages", 3}});
    add(wide, 1, {{"StreamK", 1}, {"StreamKAtomic", 1}});
    add(half, 2, splitInThree("MultipleBufferSingleKernel", {{"AdaptiveGemmGSUA", 1}}));
    if (wide.a.multiplied == TF32)
      add({{F32, TF32x3}, {F32, TF32x3}}, 0, splitInThree("MultipleBuffer"));
    if (family.name == "hopper") addHopperTiles(add);
    if (target.computeCapability < 90) return samples;
    if (family.name == "tiled") {
      add(wide, 0, {{"BulkLoads", 1}, {"StreamK", 2}});
      add(wide, 1, splitInThree("MultipleBuffer", {{"BulkLoads", 1}, {"RepackOperand", "AB"}}));
      addSwizzledTiles(add);
      // Its sums cross the cluster one by one, since the tile's rows are not whole vectors.
      add(wide, 0,
          splitInThree("Cluster",
                       {{"WorkGroup", IntList{1, 16, 2}}, {"ThreadTile", IntList{7, 2}}}));
    }
    if (family.reads("BulkLoads")) {
      add(typeOf(F64, F64, F64), 2, {{"BulkLoads", 1}, {"PipelineStages", 3}});
      add(typeOf(F64, F64, F64), 1,
          splitInThree("Cluster", {{"BulkLoads", 1}, {"EarlyPrefetch", 64}}));
    }
    add(withFeatures(half), 0, splitInThree("Cluster"));
    Parameters prefetching = asynchronous;
    prefetching.insert({"EarlyPrefetch", 64});
    add(half, 3, splitInThree("Cluster", prefetching));
  }
  return samples;
}

bool reducesAtomically(const Sample& sample) {
  const SplitKReduction reduction = sample.recipe.reduction();
  return reduction == SplitKReduction::AtomicToD || reduction == SplitKReduction::AtomicToWorkspace;
}

Case denseCase(const ProblemType& type, int64_t m, int64_t n, int64_t batch, int64_t k,
               Inputs inputs) {
  inputs.a.fill = Fill::Integers;
  inputs.activation = Activation::LeakyRelu;
  return {type, denseShape(type, m, n, batch, k), inputs};
}

}  // namespace gemmtune::test
