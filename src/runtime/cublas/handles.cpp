#include "runtime/cublas/handles.h"

#include "runtime/cublas/exports.h"
#include "runtime/gpu_shim/address_table.h"

namespace gemmtune {
namespace {

struct WatchedHandle {
  std::mutex mutex;
  std::optional<GivenWorkspace> workspace;
};

// A handle that finds no room counts as having the default workspace.
constinit AddressTable<WatchedHandle, 256> watchedHandles;

struct StreamGetter {
  int (*getStream)(void* handle, void** stream) = nullptr;

  explicit StreamGetter(const VendorLibrary& library) {
    library.import(getStream, "cublasGetStream_v2");
  }
};

void noteWorkspace(WatchedHandle* watched, std::optional<GivenWorkspace> workspace) {
  if (watched == nullptr) return;
  // Inside a GEMM, this thread may hold the lock already.
  std::unique_lock lock(watched->mutex, std::defer_lock);
  if (!isInsideGemm) lock.lock();
  watched->workspace = workspace;
}

int setWorkspace(Routine<StreamGetter>& routine, const void* caller, void* handle, void* memory,
                 size_t bytes) {
  const auto* const binding = routine.bindingFor(caller);
  if (binding == nullptr) return kNotInitialised;
  const int status = binding->passOn(handle, memory, bytes);
  void* stream = nullptr;
  if (status == kSuccess && binding->api.getStream(handle, &stream) == kSuccess) {
    noteWorkspace(watchedHandles.add(handle), GivenWorkspace{memory, bytes, stream});
  } else {
    noteWorkspace(watchedHandles.find(handle), std::nullopt);
  }
  return status;
}

// cublasSetStream resets the workspace even if the stream stays the same.
int setStream(Routine<>& routine, const void* caller, void* handle, void* stream) {
  noteWorkspace(watchedHandles.find(handle), std::nullopt);
  return passOn(routine, caller, handle, stream);
}

int destroy(Routine<>& routine, const void* caller, void* handle) {
  noteWorkspace(watchedHandles.find(handle), std::nullopt);
  watchedHandles.remove(handle);
  return passOn(routine, caller, handle);
}

}  // namespace

HeldHandle::HeldHandle(void* handle) {
  WatchedHandle* const watched = isInsideGemm ? nullptr : watchedHandles.find(handle);
  if (watched == nullptr) return;
  lock_ = std::unique_lock(watched->mutex);
  workspace_ = watched->workspace;
}

// The stream differs if it was set by code that goes past the shim.
std::optional<GivenWorkspace> HeldHandle::workspaceOn(void* stream) const {
  return workspace_ && workspace_->stream == stream ? workspace_ : std::nullopt;
}

GEMMTUNE_EXPORT("libcublas", StreamGetter, cublasSetWorkspace_v2,
                (void* handle, void* memory, size_t bytes),
                setWorkspace(routine, caller, handle, memory, bytes))
GEMMTUNE_EXPORT("libcublas", NoOtherFunctions, cublasSetStream_v2, (void* handle, void* stream),
                setStream(routine, caller, handle, stream))
GEMMTUNE_EXPORT("libcublas", NoOtherFunctions, cublasDestroy_v2, (void* handle),
                destroy(routine, caller, handle))

}  // namespace gemmtune
