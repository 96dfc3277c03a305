#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "gemm/problem_type.h"

namespace gemmtune {

// A or B, as kernels see it.
struct OperandType {
  DataType stored, multiplied;
  bool isKMajor;
  bool conjugate;
};

OperandType operandA(const ProblemType& type);
OperandType operandB(const ProblemType& type);

// Returns whether Epilogue::finishAll() can complete the type's usual calls.
bool hasOnlyUsualOps(const ProblemType& type);

// All that is generated for a kernel: named constants, and one instantiation of a kernel
// template. No text of a user's gets into it.
class KernelText {
 public:
  struct Constant {
    Constant(std::string_view constantName, int number) : name(constantName), value(number) {}
    Constant(std::string_view constantName, bool truth)
        : name(constantName), value(truth ? 1 : 0), isBool(true) {}

    std::string_view name;
    int value;
    bool isBool = false;
  };

  KernelText(std::string_view header, const ProblemType& type);

  // Defines a macro, for what has to be text, such as the name of an instruction.
  KernelText& macro(std::string_view name, std::string_view value);

  // Adds to `Config`, or to a struct of that name within it.
  KernelText& constants(std::initializer_list<Constant> constants, std::string_view within = "");

  std::string instantiate(std::string_view kernelTemplate, int threads, int minBlocksPerSm = 1,
                          std::string_view entryMacro = "GEMMTUNE_KERNEL") const;

 private:
  std::string text_;
};

}  // namespace gemmtune
