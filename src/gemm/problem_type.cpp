#include "gemm/problem_type.h"

namespace gemmtune {

DataType sumTypeOf(const ProblemType& type) {
  if (isInteger(type.multiplyA)) return DataType::I32;
  return bytesOf(type.multiplyA) > 4 ? type.multiplyA : DataType::F32;
}

bool isPlain(const ProblemType& type) {
  return type.output == sumTypeOf(type) && type.compute == type.output &&
         type.epilogue == Epilogue{};
}

}  // namespace gemmtune
