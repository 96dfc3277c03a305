#pragma once

#include <gemmtune/gemmtune.h>

#include <string_view>

#include "base/process.h"
#include "runtime/api/open_library.h"

namespace gemmtune {

// Takes the defaults from the environment. Throws InputError.
OpenOptions openOptionsOf(const gemmtune_options& given);

}  // namespace gemmtune
