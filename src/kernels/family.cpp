#include "kernels/family.h"

#include <fmt/core.h>

namespace gemmtune {

const Family& searchedFamily(const Target& target) {
  return target.backend == Backend::Cpu ? blockedFamily() : tiledFamily();
}

std::optional<std::string> whyUnsupported(const ProblemType& type) {
  for (const DataType used :
       {type.multiplyA, type.multiplyB, type.a, type.b, type.output, type.compute}) {
    if (used != DataType::F32) return fmt::format("{} data", nameOf(used));
  }
  if (type.batchMode == BatchMode::Pointers) return "batches given as arrays of pointers";
  const Epilogue& epilogue = type.epilogue;
  if (epilogue.bias != VectorSide::None) return "a bias";
  if (epilogue.activation) return "an activation";
  if (epilogue.scaleAB != ScaleKind::None || epilogue.scaleCD) return "scale factors";
  if (epilogue.alphaVector != VectorSide::None) return "an alpha vector";
  if (epilogue.outputE) return "the E output";
  if (epilogue.amax) return "the amax output";
  return std::nullopt;
}

}  // namespace gemmtune
