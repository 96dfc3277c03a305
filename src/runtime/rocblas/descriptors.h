// hipBLASLt gives back only some of a descriptor's attributes, so the shim watches them being set.
#pragma once

#include "runtime/gpu_shim/lt_matmul.h"

namespace gemmtune {

// The call is passed on if the shim did not see a descriptor being made, or if one has an attribute
// that we have no field for.
PassOnReason recallDescriptors(const LtArguments& arguments, LtDescriptors& descriptors);

}  // namespace gemmtune
