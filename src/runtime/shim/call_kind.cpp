#include "runtime/shim/call_kind.h"

#include <fmt/format.h>

#include <bit>

#include "gemm/features.h"
#include "gemm/recipe.h"

namespace gemmtune {

CallKind kindOf(const Translation& translation, const Route& route) {
  const ProblemKey& problemKey = translation.problemKey;
  const Call& call = translation.call;
  const auto alignmentOf = [&](const void* data) {
    const uintptr_t address = problemKey.byPointers() ? 0 : reinterpret_cast<uintptr_t>(data);
    return static_cast<uint8_t>(1U << std::countr_zero(address | kAlignedBytes));
  };
  const bool betaIsOne = call.beta == 1 && call.betaImaginary == 0;
  return {problemKey,
          route.vendor->id,
          route.workspaceBytes,
          route.settings,
          route.threads,
          static_cast<int32_t>(call.epilogue.activation),
          {alignmentOf(call.a), alignmentOf(call.b), alignmentOf(call.c), alignmentOf(call.d)},
          !problemKey.readsC ? BetaClass::Zero
          : betaIsOne        ? BetaClass::One
                             : BetaClass::Other,
          call.alpha == 1 && call.alphaImaginary == 0,
          call.c == call.d,
          translation.rowMajor};
}

std::string verdictKeyOf(const CallKind& kind, std::string_view deviceName, int units) {
  const ProblemKey& problemKey = kind.problemKey;
  const ProblemType& type = problemKey.type;
  const Epilogue& epilogue = type.epilogue;
  const DataType bias = epilogue.biasTypes.empty() ? DataType::F32 : epilogue.biasTypes.at(0);
  std::vector<std::string> types;
  for (const DataType one : {type.a.stored, type.b.stored, type.a.multiplied, type.b.multiplied,
                             type.output, type.compute, bias, epilogue.typeE}) {
    types.emplace_back(nameOf(one));
  }
  for (const EpilogueOp* op : epilogueOpsOf(type)) {
    if (!op->isInFormat1) types.push_back(wordFor(*op, type.settingOf(*op)));
  }
  if (hasFeatures(type)) types.push_back(featureWords(type, Activation::None));
  const std::array flags{
      type.a.transposed,       type.b.transposed,  type.a.conjugated, type.b.conjugated,
      problemKey.byPointers(), problemKey.batched, epilogue.scaleCD,  epilogue.outputE,
      epilogue.amax,           kind.alphaIsOne,    kind.inPlace,      kind.rowMajor};
  const std::array classes{static_cast<int>(type.a.scale), static_cast<int>(epilogue.alphaVector),
                           static_cast<int>(epilogue.bias), static_cast<int>(kind.beta),
                           kind.activation};
  return fmt::format(
      "{}; {} units; {} threads; vendor {:016x} {}; workspace {}; {}; {:d}; {}; aligned {}",
      deviceName, units, kind.threads, kind.vendor, fmt::join(kind.settings, " "),
      kind.workspaceBytes, fmt::join(types, " "), fmt::join(flags, ""), fmt::join(classes, " "),
      fmt::join(kind.alignment, " "));
}

}  // namespace gemmtune
