// A program's own call of a GPU vendor's library, made again as the baseline for its verdict.
#pragma once

#include <memory>

#include "measure/peer.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

// Replays the function, library file, modes, workspace and algorithm of a route that a GPU shim
// recorded. The route must outlive the peer, which has one way of computing a case, or none. With
// no algorithm in the route, a matmul takes its library's first heuristic. Throws Error.
std::unique_ptr<Peer> openReplayPeer(const Route& route, Device& device);

// Loads the route's library. On ROCm this must come before the device is opened, so that both use
// the HIP runtime that the library brings. Throws Error.
void loadReplayedLibrary(const Route& route);

}  // namespace gemmtune
