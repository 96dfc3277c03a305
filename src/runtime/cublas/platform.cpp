#include "runtime/gpu_shim/platform.h"

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace gemmtune {
namespace {

constexpr int kMostGpus = 64;
// This is what a pool keeps of its memory when the program synchronises.
constexpr cuuint64_t kKeptPoolBytes = 64 << 20;

struct Driver {
  decltype(cuCtxGetId)* contextId;
  decltype(cuCtxGetDevice)* contextDevice;
  decltype(cuStreamIsCapturing)* isCapturing;
  decltype(cuThreadExchangeStreamCaptureMode)* exchangeCaptureMode;
  decltype(cuMemPoolCreate)* createPool;
  decltype(cuMemPoolDestroy)* destroyPool;
  decltype(cuMemPoolSetAttribute)* setPoolAttribute;
  decltype(cuMemAllocFromPoolAsync)* allocate;
  decltype(cuMemFreeAsync)* release;
  bool isComplete;
};

Driver loadDriver() {
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  Driver driver{.isComplete = library != nullptr};
  const auto import = [&]<typename Function>(Function*& function, const char* name) {
    if (driver.isComplete) function = reinterpret_cast<Function*>(dlsym(library, name));
    driver.isComplete = function != nullptr;
  };
  import(driver.contextId, "cuCtxGetId");
  import(driver.contextDevice, "cuCtxGetDevice");
  import(driver.isCapturing, "cuStreamIsCapturing");
  import(driver.exchangeCaptureMode, "cuThreadExchangeStreamCaptureMode");
  import(driver.createPool, "cuMemPoolCreate");
  import(driver.destroyPool, "cuMemPoolDestroy");
  import(driver.setPoolAttribute, "cuMemPoolSetAttribute");
  import(driver.allocate, "cuMemAllocFromPoolAsync");
  import(driver.release, "cuMemFreeAsync");
  return driver;
}

const Driver& driver() {
  static const Driver loaded = loadDriver();
  return loaded;
}

struct GpuState {
  // This is one more than the id of the first GEMM's context, which holds our kernels.
  std::atomic<unsigned long long> context;
  std::atomic<CUmemoryPool> pool;
};
constinit std::array<GpuState, kMostGpus> gpuStates{};

// The device's default pool has the program's settings and statistics.
CUmemoryPool poolOf(int index) {
  std::atomic<CUmemoryPool>& kept = gpuStates[index].pool;
  CUmemoryPool pool = kept;
  if (pool != nullptr) return pool;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, index};
  if (driver().createPool(&pool, &properties) != CUDA_SUCCESS) return nullptr;
  cuuint64_t bytes = kKeptPoolBytes;
  driver().setPoolAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
  // To save memory, the driver would make one of the program's streams wait for another.
  int mayWait = 0;
  driver().setPoolAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &mayWait);
  if (CUmemoryPool none = nullptr; !kept.compare_exchange_strong(none, pool)) {
    driver().destroyPool(pool);
  }
  return kept;
}

// Another stream's capture must not be broken by what we do on this one.
template <typename Work>
void outsideCapture(const Work& work) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver().exchangeCaptureMode(&mode);
  work();
  driver().exchangeCaptureMode(&mode);
}

}  // namespace

bool isVendorsName(std::string_view name) noexcept { return name.starts_with("cublas"); }

std::span<const char* const> exportedVersions() noexcept {
  static constexpr std::array kVersions{"libcublas.so.12", "libcublas.so.13", "libcublasLt.so.12",
                                        "libcublasLt.so.13"};
  return kVersions;
}

PassOnReason findCurrentGpu(DeviceId& gpu) noexcept {
  if (!driver().isComplete) return "there is no NVIDIA driver for CUDA 12 or later";
  unsigned long long id = 0;
  CUdevice index = 0;
  if (driver().contextId(nullptr, &id) != CUDA_SUCCESS ||
      driver().contextDevice(&index) != CUDA_SUCCESS || index < 0 || index >= kMostGpus) {
    return "its thread has no CUDA context";
  }
  // An id is never used again, so this also tells that cudaDeviceReset has unloaded our kernels.
  std::atomic<unsigned long long>& first = gpuStates[index].context;
  if (unsigned long long none = 0; first == none) first.compare_exchange_strong(none, id + 1);
  if (first != id + 1) return "it is not in the CUDA context of its GPU's first GEMM";
  gpu = {Backend::Cuda, index};
  return nullptr;
}

PassOnReason borrowWorkspace(DeviceId gpu, size_t bytes, void* stream, void*& workspace) noexcept {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (driver().isCapturing(static_cast<CUstream>(stream), &capture) != CUDA_SUCCESS ||
      capture != CU_STREAM_CAPTURE_STATUS_NONE) {
    return "in a graph, it needs more workspace than it was given";
  }
  CUdeviceptr address = 0;
  outsideCapture([&] {
    CUmemoryPool pool = poolOf(gpu.index);
    if (pool == nullptr ||
        driver().allocate(&address, bytes, pool, static_cast<CUstream>(stream)) != CUDA_SUCCESS) {
      address = 0;
    }
  });
  workspace = reinterpret_cast<void*>(address);
  return address != 0 ? nullptr : "there was no memory for its workspace";
}

void returnWorkspace(void* workspace, void* stream) noexcept {
  outsideCapture([&] {
    driver().release(reinterpret_cast<CUdeviceptr>(workspace), static_cast<CUstream>(stream));
  });
}

}  // namespace gemmtune
