#include "support/training_types.h"

#include <algorithm>

#include "support/cases.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"
#include "support/parameter_values.h"

namespace gemmtune::test {

const std::vector<ProblemType>& trainingTypes() {
  static const std::vector<ProblemType> types = [] {
    const std::string gradient = "Gradient: True, ";
    const std::string activated = gradient + "Activation: True, ActivationType: all, ";
    const std::string rounded = "StochasticRounding: True, ";
    const std::string asNT = "TransposeA: False, TransposeB: True, ";
    const std::vector<std::string> allKeys{
        activated + rounded +
            "DataType: F8, DataTypeA: h, DataTypeB: s, DataTypeE: b, UseBias: 3, "
            "BiasDataTypeList: [s, h], UseScaleAB: Scalar, UseScaleCD: True",
        gradient + "DataType: s, UseBias: 1, BiasSrc: A",
        activated + asNT + "DataType: b, UseBias: 1, OutputAmaxD: True",
        gradient + asNT + "DataType: h, UseBias: 1, BiasSrc: B, StridedBatched: False",
        activated + "DataType: h, UseScaleAlphaVec: 1",
        activated + "DataType: s, F32XdlMathOp: x, UseBias: 2, StridedBatched: False",
        gradient + "DataType: d, ComputeDataType: d, UseBias: 1, BiasSrc: B",
        rounded + "DataType: B8",
        rounded + gradient + asNT +
            "DataType: F8B8N, DataTypeA: b, DestDataType: h, UseScaleAB: Scalar, UseBias: 1, "
            "BiasSrc: A",
        rounded + "DataType: B8N, DataTypeB: h, DestDataType: F8N, UseScaleAB: Vector",
        rounded + "DataType: F8, DataTypeA: h, DestDataType: s, StridedBatched: False",
    };
    std::vector<ProblemType> all(allKeys.size());
    std::ranges::transform(allKeys, all.begin(), featureType);
    return all;
  }();
  return types;
}

std::vector<Sample> trainingSamples(Dice& dice, const Family& family, const Target& target,
                                    const Parameters& fixed) {
  constexpr int kMostDraws = 400;
  std::vector<Sample> samples;
  for (const ProblemType& type : everyNth(trainingTypes().size(), trainingTypes())) {
    for (int draw = 0; draw < kMostDraws; ++draw) {
      const Parameters parameters = !fixed.empty()
                                        ? fixed
                                        : withDrawn(withDrawn({}, Binding::Compile, family, dice),
                                                    Binding::Launch, family, dice);
      const bool isItsOwn =
          &family == &generalFamily() || &familyFor(parameters, type, target) == &family;
      if (!isItsOwn || !std::holds_alternative<Recipe>(family.build(parameters, type, target)))
        continue;
      Sample& sample = samples.emplace_back(sampleOf(family, parameters, type, target));
      while (sample.cases.size() < 4) sample.cases.push_back(randomCase(dice, type, sample.recipe));
      break;
    }
  }
  return samples;
}

}  // namespace gemmtune::test
