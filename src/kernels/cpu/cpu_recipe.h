// What the CPU's families have in common: the parameters that divide a product among threads.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/device_info.h"
#include "gemm/problem_type.h"
#include "gemm/recipe.h"
#include "kernels/parameter_reader.h"

namespace gemmtune {

// A family's own parameters, followed by those.
std::vector<std::string_view> withCpuParameters(std::vector<std::string_view> own);

// What a family decides for itself.
struct CpuKernelPlan {
  std::string source;
  std::array<int, 3> tile;
  CpuSchedule schedule;  // whose `cacheBlock` is the default, and whose threads are left open
  int accumulatorBytes;
  std::string_view extension;
};

Recipe cpuRecipeOf(CpuKernelPlan plan, const ParameterReader& parameters, const ProblemType& type,
                   const Target& target);

}  // namespace gemmtune
