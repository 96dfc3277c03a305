#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/config/config.h"
#include "gemm/device_info.h"

namespace gemmtune {

// The shipped fragments, by path below solutions/.
const std::map<std::string_view, std::string_view>& embeddedSpaces();

// Gives every group the shipped large and skinny spaces in place of its own. `level` is quick, 3,
// 5 or 7. Without one, the config's BuiltinSolutions decides, for the groups that name no
// parameter.
// Then the families' proposals become spaces too.
void resolveSpaces(Config& config, const DeviceInfo& device,
                   const std::optional<std::string>& level);

}  // namespace gemmtune
