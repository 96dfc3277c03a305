#include "support/feature_types.h"

#include "formats/config/read_config.h"
#include "support/exhaustive.h"
#include "support/sandbox.h"

namespace gemmtune::test {

ProblemType featureType(const std::string& keys) {
  const std::string text =
      "GlobalParameters: {MinimumRequiredVersion: 5.0.0}\nBenchmarkProblems:\n"
      "- - {Batched: True, TransposeA: True, TransposeB: False, ComputeDataType: s, " +
      keys + "}\n";
  return readConfigText("c.yaml", text).problems.at(0).type;
}

std::vector<ProblemType> featureTypes() {
  const std::string fp8 = "DataType: F8, DataTypeMXSA: s, DataTypeMXSB: s, ";
  const std::string bf16 = "DataType: b, ";
  const std::string activated = "DataType: h, Activation: True, ActivationType: all, UseE: True, ";
  const std::string int8 = "DataType: I8, DestDataType: I, ComputeDataType: I, ";
  const std::string int4 = "DataTypeA: I4, UseScaleAB: Block, ";
  std::vector<std::string> all{
      bf16 + "DataTypeA: F4, MXBlockA: 32, Grouping: RaggedN, Gated: Interleaved, UseBias: 1",
      fp8 + "DestDataType: b, MXBlockA: [128, 128], MXBlockB: 128, Grouping: Masked, Gated: Halves",
      int4 + "DataType: h, DestDataType: s, ScaleBlockSizeA: 64, ScaleZeroPointA: True",
      bf16 +
          "DestDataType: s, Grouping: RaggedK, TransposeA: False, TransposeB: True, UseScaleAB: "
          "Vector",
      bf16 +
          "DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8, UseScaleAB: Scalar, Grouping: RaggedM"};
  if (isExhaustive()) {
    all.insert(
        all.end(),
        {int4 + "DataType: b, DestDataType: s, ScaleBlockSizeA: 32, ScaleZeroPointA: Offset",
         int4 + "DataType: h, ScaleBlockSizeA: 256, ScaleZeroPointA: Offset, StridedBatched: False",
         int4 + "DataType: b, ScaleBlockSizeA: -1, Grouping: Masked, TransposeB: True",
         int4 + "DataType: b, ScaleBlockSizeA: 128, Grouping: RaggedK, Gated: Halves",
         fp8 + "DestDataType: s, MXBlockA: 128, MXBlockB: 128, Grouping: RaggedK",
         fp8 +
             "DestDataType: b, MXBlockA: 128, MXBlockB: [128, 128], Grouping: RaggedM, UseBias: 3",
         fp8 + "DestDataType: F8, MXBlockA: [128, 64], MXBlockB: -1, Gated: Halves, UseScaleCD: "
               "True, OutputAmaxD: True",
         bf16 + "DataTypeA: F8, MXBlockA: -1, DataTypeMXSA: s",
         "DataType: h, DataTypeA: F8, MXBlockA: [128, 128], DataTypeMXSA: s, Grouping: RaggedN",
         "DataType: F8, DestDataType: b, UseScaleAB: Vector, Grouping: RaggedN, Gated: Halves",
         activated + "Grouping: RaggedN, UseBias: 3, UseScaleAlphaVec: 3, OutputAmaxD: True",
         activated + "Grouping: Masked", "DataType: s, Gated: Interleaved, Batched: False",
         "DataType: z, ComputeDataType: z, Grouping: RaggedN",
         "DataType: c, ComputeDataType: c, Grouping: RaggedK",
         int8 + "Grouping: Masked, UseScaleAB: Scalar",
         "DataType: F8B8, DestDataType: b, MXBlockA: 32, MXBlockB: 32, Grouping: RaggedK",
         "DataType: F8, DataTypeA: F4, DestDataType: s, MXBlockA: 32, MXBlockB: 32"});
  }
  std::vector<ProblemType> types;
  types.reserve(all.size());
  for (const std::string& keys : all) types.push_back(featureType(keys));
  return types;
}

Bench benchOn(const Platform& platform) {
  const DeviceInfo& device = platform.device().info();
  const KernelCache cache(findToolchain(device, enginePath()), defaultCacheFolder());
  return {platform.device(), readBinary(cache.require(probeSource(device.target.backend)).binary)};
}

}  // namespace gemmtune::test
