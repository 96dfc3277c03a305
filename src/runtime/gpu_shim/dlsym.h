// JAX, TensorFlow and ctypes open a vendor's library and ask dlsym for its functions, which goes
// past anything preloaded. So a shim has a dlsym too, which gives out its own functions instead.
#pragma once

namespace gemmtune {

using Dlsym = void*(void* handle, const char* name) noexcept;

// Returns the dlsym that the program would call without the shim.
Dlsym* nextDlsym() noexcept;

}  // namespace gemmtune
