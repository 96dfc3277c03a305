// PyTorch's own kernels for experts, row-wise scales and 4-bit weights on an NVIDIA GPU, as a peer.
// They are called as its operators call them, and without Python.
#pragma once

#include <memory>
#include <string>

#include "measure/peer.h"

namespace gemmtune {

// Returns whether it is a path to libtorch_cuda, or else `torch`, which stands for that of python3.
bool namesTorch(const std::string& library);

// The device's context must be its primary one, and be current. Throws Error.
std::unique_ptr<Peer> openTorchPeer(const std::string& library, Device& device,
                                    bool accumulatesFast = false);

}  // namespace gemmtune
