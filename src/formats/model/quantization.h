// Which of a model's modules are quantized, and the problem types that multiply them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/model/module_patterns.h"
#include "gemm/problem_type.h"

namespace gemmtune::model {

// Returns the product of a Linear's weight, as A, with activations of the same type.
ProblemType linearTypeOf(DataType dataType);

// These take the type of the model's activations, and throw InputError if gemmtune has no such
// product. A depth is along K, and -1 stands for all of it.
ProblemType eightBitTypeOf(DataType dataType, DataType both, ScaleKind scales);
ProblemType blockFp8TypeOf(DataType dataType, int64_t rows, int64_t depth);
// Only the weight is fp8. With no rows, it has one scale.
ProblemType fp8WeightTypeOf(DataType dataType, int64_t rows, int64_t depth);
ProblemType int4TypeOf(DataType dataType, int64_t depth, bool symmetric);
// NVFP4 has a depth of 16, and MXFP4 one of 32.
ProblemType fp4TypeOf(DataType dataType, int64_t depth);

struct QuantizationRule {
  ModulePatterns modules;
  std::optional<ProblemType> type;  // none if they stay in the model's own
  std::string refusal;              // which counts only if one of them is imported
};

struct Quantization {
  std::string method;
  std::vector<QuantizationRule> rules;  // the first that matches a module decides

  // A module has several paths if it is fused, or if checkpoints name it in several ways. Returns
  // nothing if it is not quantized. Throws InputError.
  std::optional<ProblemType> typeOf(std::span<const std::string> paths) const;
};

[[noreturn]] void refuseQuantization(const std::string& what);

}  // namespace gemmtune::model
