#pragma once

#include "kernels/source/bulk_pipeline.h"
#include "kernels/source/mma.h"

namespace gemmtune {

template <typename Problem, typename Config>
using MmaBulk = LoadedInBulk<Problem, Config, Mma<Problem, Config>>;

}  // namespace gemmtune
