// What a shim reads from the environment, and opens, once in a process. None of it is ever closed,
// since threads may still be multiplying while the process exits.
#pragma once

#include "runtime/shim/call_router.h"
#include "runtime/shim/recording.h"

namespace gemmtune {

// Returns null if calls are not recorded.
Recording* processRecording();

// The router is opened at the first call. Throws only std::bad_alloc.
CallRouter& routerFor(DeviceId device, int threads, Serve serve);

}  // namespace gemmtune
