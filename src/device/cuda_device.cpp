#include "device/cuda_device.h"

#include "base/error.h"

#ifdef GEMMTUNE_WITH_CUDA

#include <cuda.h>
#include <fmt/format.h>

#include <array>
#include <span>

#include "base/shared_library.h"
#include "device/gpu_device.h"

// Each function is looked up once, where it is first called.
#define CUDA_FUNCTION(name)                                             \
  [] {                                                                  \
    static auto* const function = GEMMTUNE_IMPORT(cudaLibrary(), name); \
    return function;                                                    \
  }()
#define CUDA_CALL(name, ...) require(CUDA_FUNCTION(name)(__VA_ARGS__), #name)

namespace gemmtune {
namespace {

const SharedLibrary& cudaLibrary() {
  static const SharedLibrary library = [] {
    try {
      return SharedLibrary("libcuda.so.1");
    } catch (const Error& error) {
      throw Error("no NVIDIA driver was found ({})", error.what());
    }
  }();
  return library;
}

void require(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  CUDA_FUNCTION(cuGetErrorString)(result, &text);
  throw Error("{}: {}", call, text != nullptr ? text : "unknown error");
}

CUdeviceptr addressOf(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

class CudaDriver {
 public:
  using Stream = CUstream;
  using Event = CUevent;
  using Module = CUmodule;
  using Function = CUfunction;

  explicit CudaDriver(int index) {
    CUDA_CALL(cuInit, 0);
    int count = 0;
    CUDA_CALL(cuDeviceGetCount, &count);
    if (index >= count) throw Error("the NVIDIA driver shows {} GPU(s), numbered from 0", count);
    CUDA_CALL(cuDeviceGet, &device_, index);
    CUcontext context = nullptr;
    CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device_);
    CUDA_CALL(cuCtxSetCurrent, context);
  }
  ~CudaDriver() { CUDA_FUNCTION(cuDevicePrimaryCtxRelease)(device_); }
  CudaDriver(const CudaDriver&) = delete;
  CudaDriver& operator=(const CudaDriver&) = delete;

  DeviceInfo describe() const {
    Target target = Target::named(
        fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
    target.maxSharedBytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    target.maxThreadsPerUnit = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    std::array<char, 256> name{};
    CUDA_CALL(cuDeviceGetName, name.data(), name.size(), device_);
    int version = 0;
    CUDA_CALL(cuDriverGetVersion, &version);
    size_t memory = 0;
    CUDA_CALL(cuDeviceTotalMem, &memory, device_);
    CUuuid uuid{};
    CUDA_CALL(cuDeviceGetUuid, &uuid, device_);
    const std::span id(reinterpret_cast<const uint8_t*>(uuid.bytes), sizeof uuid.bytes);
    return {.target = target,
            .name = name.data(),
            .driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
            .units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            .lastLevelCacheBytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
            .memoryBytes = static_cast<int64_t>(memory),
            .uniqueId = fmt::format("{:02x}", fmt::join(id, ""))};
  }

  std::byte* allocate(int64_t bytes) const {
    CUdeviceptr address = 0;
    const CUresult result = CUDA_FUNCTION(cuMemAlloc)(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      size_t available = 0;
      size_t total = 0;
      CUDA_CALL(cuMemGetInfo, &available, &total);
      throw OutOfMemory("cannot allocate {} bytes of GPU memory; {} of {} are free", bytes,
                        available, total);
    }
    require(result, "cuMemAlloc");
    return reinterpret_cast<std::byte*>(address);
  }
  void setBytes(void* memory, uint8_t value, int64_t bytes, Stream stream) const {
    CUDA_CALL(cuMemsetD8Async, addressOf(memory), value, bytes, stream);
  }
  void write(void* memory, const void* host, int64_t bytes, Stream stream) const {
    CUDA_CALL(cuMemcpyHtoDAsync, addressOf(memory), host, bytes, stream);
  }
  void read(void* host, const void* memory, int64_t bytes, Stream stream) const {
    CUDA_CALL(cuMemcpyDtoHAsync, host, addressOf(memory), bytes, stream);
  }

  Stream createStream() const {
    Stream stream = nullptr;
    CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
  }
  void synchronize(Stream stream) const { CUDA_CALL(cuStreamSynchronize, stream); }

  Module loadModule(std::string_view binary) const {
    Module module = nullptr;
    CUDA_CALL(cuModuleLoadData, &module, binary.data());
    return module;
  }
  Function findFunction(Module module, const char* entry, int sharedBytes) const {
    Function function = nullptr;
    CUDA_CALL(cuModuleGetFunction, &function, module, entry);
    CUDA_CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              sharedBytes);
    return function;
  }
  void launch(Function function, int64_t groups, GroupShape shape, const void* arguments,
              Stream stream) const {
    void* parameter = const_cast<void*>(arguments);
    CUDA_CALL(cuLaunchKernel, function, groups, 1, 1, shape.lanes, 1, 1, shape.sharedBytes, stream,
              &parameter, nullptr);
  }

  Event createEvent() const {
    Event event = nullptr;
    CUDA_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
    return event;
  }
  void recordInGraph(Event event, Stream stream) const {
    CUDA_CALL(cuEventRecordWithFlags, event, stream, CU_EVENT_RECORD_EXTERNAL);
  }
  float millisecondsBetween(Event start, Event stop) const {
    float milliseconds = 0;
    CUDA_CALL(cuEventElapsedTime, &milliseconds, start, stop);
    return milliseconds;
  }

  void beginCapture(Stream stream) const {
    CUDA_CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  }
  CUgraph endCapture(Stream stream) const {
    CUgraph graph = nullptr;
    CUDA_CALL(cuStreamEndCapture, stream, &graph);
    return graph;
  }
  void abandonCapture(Stream stream) const {
    CUgraph graph = nullptr;
    if (CUDA_FUNCTION(cuStreamEndCapture)(stream, &graph) == CUDA_SUCCESS) release(graph);
  }
  CUgraphExec instantiate(CUgraph graph, Stream stream) const {
    CUgraphExec executable = nullptr;
    CUDA_CALL(cuGraphInstantiateWithFlags, &executable, graph, 0);
    CUDA_CALL(cuGraphUpload, executable, stream);
    return executable;
  }
  void launchGraph(CUgraphExec executable, Stream stream) const {
    CUDA_CALL(cuGraphLaunch, executable, stream);
  }

  // These ignore errors: after a kernel's fault, every call fails.
  void release(std::byte* memory) const { CUDA_FUNCTION(cuMemFree)(addressOf(memory)); }
  void release(Stream stream) const { CUDA_FUNCTION(cuStreamDestroy)(stream); }
  void release(Event event) const { CUDA_FUNCTION(cuEventDestroy)(event); }
  void release(Module module) const { CUDA_FUNCTION(cuModuleUnload)(module); }
  void release(CUgraph graph) const { CUDA_FUNCTION(cuGraphDestroy)(graph); }
  void release(CUgraphExec executable) const { CUDA_FUNCTION(cuGraphExecDestroy)(executable); }

 private:
  int attribute(CUdevice_attribute which) const {
    int value = 0;
    CUDA_CALL(cuDeviceGetAttribute, &value, which, device_);
    return value;
  }

  CUdevice device_ = 0;
};

}  // namespace

std::unique_ptr<Device> openCuda(int index) {
  return std::make_unique<GpuDevice<CudaDriver>>(index);
}

}  // namespace gemmtune

#else

std::unique_ptr<gemmtune::Device> gemmtune::openCuda(int /*index*/) {
  throw Error("this build has no CUDA back end, because no CUDA headers were found for it");
}

#endif
