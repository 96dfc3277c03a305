#pragma once

#include <memory>

#include "base/shared_library.h"
#include "measure/peer.h"

namespace gemmtune {

// Null if the library is not oneDNN. Throws Error for a version that cannot be used.
std::unique_ptr<Peer> oneDnnIn(const SharedLibrary& library);

}  // namespace gemmtune
