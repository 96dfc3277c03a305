// cuBLAS has no function that tells a handle's workspace, so the shim watches those that set it.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>

namespace gemmtune {

struct GivenWorkspace {
  void* memory;
  size_t bytes;
  void* stream;  // the handle's at that time
};

// Threads may share a handle, and the launches of one's GEMM must not come between those of
// another's in the same workspace. So this is held for a GEMM, whoever runs it.
class HeldHandle {
 public:
  explicit HeldHandle(void* handle);

  // Returns none if the handle, which is now on this stream, has cuBLAS's default workspace.
  std::optional<GivenWorkspace> workspaceOn(void* stream) const;

 private:
  std::unique_lock<std::mutex> lock_;
  std::optional<GivenWorkspace> workspace_;
};

}  // namespace gemmtune
