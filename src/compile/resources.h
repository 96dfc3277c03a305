// What a compiled GPU kernel takes of its device, read from its binary.
#pragma once

#include <string_view>

#include "gemm/device_info.h"

namespace gemmtune {

struct Resources {
  int registers = 0;         // per thread, accumulation registers included
  int scalarRegisters = 0;   // per wave; AMD only
  int spilledRegisters = 0;  // per thread; AMD only, as a cubin does not count them
  int scratchBytes = 0;      // per thread: spills, and arrays that did not fit in registers
  int sharedBytes = 0;       // per block, without what the launch adds
  int waveSize = 32;
};

// Reads the resources of the kernel `entry` in an AMD code object or a cubin. Throws Error for
// anything else.
Resources resourcesOf(std::string_view binary, std::string_view entry);

// Counts the blocks that a compute unit (on RDNA, a pair of them) can hold at once, as far as
// registers, shared memory and the number of waves decide. `launchSharedBytes` is
// Pass::sharedBytes.
int residentBlocks(const Resources& resources, int threads, int launchSharedBytes,
                   const Target& target);

}  // namespace gemmtune
