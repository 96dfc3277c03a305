// What the shared code asks of the shim that it is linked into.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "gemm/device_info.h"

namespace gemmtune {

// Why a call is passed on, as a literal for notePassedOn(). Null means that nothing is against it.
using PassOnReason = const char*;

// Returns whether the name is of a library that the shim stands in front of. It must not allocate.
bool isVendorsName(std::string_view name) noexcept;
// Returns the symbol versions that the shim exports functions under. Null stands for none.
std::span<const char* const> exportedVersions() noexcept;

// Finds the GPU that the calling thread's launches go to.
PassOnReason findCurrentGpu(DeviceId& gpu) noexcept;

// The workspace serves the work that is queued on the stream between these two calls. Neither waits
// for the GPU.
PassOnReason borrowWorkspace(DeviceId gpu, size_t bytes, void* stream, void*& workspace) noexcept;
void returnWorkspace(void* workspace, void* stream) noexcept;

}  // namespace gemmtune
