// What the shim keeps from one call to the next.
#pragma once

#include <cstddef>

namespace gemmtune {

// Returns this thread's workspace, which only grows, or null if there is no memory for it.
void* threadWorkspace(size_t bytes);

// Returns whether GEMMTUNE_BLAS_COUNTS asks for calls to be counted.
bool countsCalls();
void countCall(bool ran);

}  // namespace gemmtune
