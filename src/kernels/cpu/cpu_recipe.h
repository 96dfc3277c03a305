// What the CPU's families have in common: the parameters that divide a product among threads.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"
#include "kernels/common/kernel_text.h"
#include "kernels/family.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// Adds the parameters that every CPU family reads to a family's own.
std::vector<std::string_view> withCpuParameters(std::vector<std::string_view> own);

// Returns whether the target has the instructions, beyond its architecture's own.
bool hasExtension(const Target& target, std::string_view extension);

// What a family decides for itself.
struct CpuKernelPlan {
  KernelText text;
  std::string_view kernel;  // the template that it instantiates
  std::array<int, 3> tile;
  // Its `cacheBlock` is the default, its threads are left open, and it shares what the kernel can.
  CpuSchedule schedule;
  int accumulatorBytes;
  std::string_view extension;
};

std::variant<Recipe, Rejection> cpuRecipeOf(CpuKernelPlan plan, const ParameterReader& parameters,
                                            const ProblemType& type, const Target& target);

}  // namespace gemmtune
