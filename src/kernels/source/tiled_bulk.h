#pragma once

#include "kernels/source/bulk_pipeline.h"
#include "kernels/source/tiled.h"

namespace gemmtune {

template <typename Problem, typename Config>
using TiledBulk = LoadedInBulk<Problem, Config, Tiled<Problem, Config>>;

}  // namespace gemmtune
