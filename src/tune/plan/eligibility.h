// Which sizes can be tuned, and which recipes may run at each.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/config/config.h"
#include "gemm/case.h"
#include "gemm/device_info.h"
#include "gemm/recipe.h"

namespace gemmtune {

// Memory does not bound the sizes of an empty product, or of operands with strides of 0. This
// keeps every count of elements or tiles within 64 bits.
std::optional<std::string> whyNotCountable(const Shape& shape);

// Checks the recipe's preconditions, and the config's limit on workspace.
std::optional<std::string_view> whyNotEligible(const Recipe& recipe, const Case& subject,
                                               const Settings& settings, const DeviceInfo& device);

}  // namespace gemmtune
