#include "kernels/kernel_text.h"

#include <fmt/format.h>

#include <iterator>

#include "gemm/recipe.h"

namespace gemmtune {

KernelText::KernelText(std::string_view header, const ProblemType& type)
    : text_(fmt::format(R"(#include "kernels/source/{}"

namespace gemmtune {{

struct Problem {{
  using Compute = float;
  static constexpr bool kTransposeA = {};
  static constexpr bool kTransposeB = {};
}};

struct Config {{
)",
                        header, type.transposeA, type.transposeB)) {}

KernelText& KernelText::constants(std::initializer_list<Constant> constants,
                                  std::string_view within) {
  const auto out = std::back_inserter(text_);
  if (!within.empty()) fmt::format_to(out, "  struct {} {{\n", within);
  for (const Constant& constant : constants) {
    text_ += within.empty() ? "  static constexpr " : "    static constexpr ";
    if (constant.isBool) {
      fmt::format_to(out, "bool {} = {};\n", constant.name, constant.value != 0);
    } else {
      fmt::format_to(out, "int {} = {};\n", constant.name, constant.value);
    }
  }
  if (!within.empty()) text_ += "  };\n";
  return *this;
}

std::string KernelText::instantiate(std::string_view kernelTemplate, int lanes,
                                    int minGroupsPerUnit) const {
  return text_ + fmt::format(R"(}};

using Kernel = {}<Problem, Config>;
GEMMTUNE_KERNEL({}, KernelArguments, {}, {}, Kernel::run)

}}  // namespace gemmtune
)",
                             kernelTemplate, kKernelEntry, lanes, minGroupsPerUnit);
}

}  // namespace gemmtune
