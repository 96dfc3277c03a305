#include "device/cuda_device.h"

#include "base/error.h"

#ifdef GEMMTUNE_WITH_CUDA

#include <cuda.h>
#include <fmt/format.h>

#include <algorithm>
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

constexpr int kGraphsKeepOverlap = 12030;

// Copies only move bits, so the element's size is all that matters of its type.
CUtensorMap encoded(const TensorMap& map) {
  CUtensorMap result{};
  if (map.address == nullptr) return result;
  const auto type = map.elementBytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                    : map.elementBytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                    : map.elementBytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                            : CU_TENSOR_MAP_DATA_TYPE_UINT64;
  std::array<cuuint64_t, 3> extents{};
  std::array<cuuint64_t, 2> strides{};
  std::array<cuuint32_t, 3> box{1, 1, 1};
  constexpr std::array<cuuint32_t, 3> kSteps{1, 1, 1};
  std::ranges::copy(map.extents, extents.begin());
  std::ranges::copy(map.strideBytes, strides.begin());
  std::ranges::copy(map.box, box.begin());
  CUDA_CALL(cuTensorMapEncodeTiled, &result, type, extents.size(), const_cast<void*>(map.address),
            extents.data(), strides.data(), box.data(), kSteps.data(),
            CU_TENSOR_MAP_INTERLEAVE_NONE,
            map.swizzled ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
            map.promotesTo256Bytes ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                   : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result;
}

int countCudaDevices() {
  CUDA_CALL(cuInit, 0);
  int count = 0;
  CUDA_CALL(cuDeviceGetCount, &count);
  return count;
}

CUdevice cudaDeviceAt(int index) {
  const int count = countCudaDevices();
  if (index >= count) throw Error("the NVIDIA driver shows {} GPU(s), numbered from 0", count);
  CUdevice device = 0;
  CUDA_CALL(cuDeviceGet, &device, index);
  return device;
}

using HeldContext = std::shared_ptr<std::remove_pointer_t<CUcontext>>;

HeldContext primaryContextOf(CUdevice device) {
  CUcontext context = nullptr;
  CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device);
  return {context,
          [device](CUcontext /*done*/) { CUDA_FUNCTION(cuDevicePrimaryCtxRelease)(device); }};
}

struct InCurrentContext {};

class CudaDriver {
 public:
  using Stream = CUstream;
  using Event = CUevent;
  using Module = CUmodule;
  using Function = CUfunction;

  // This uses the device's primary context, and makes it current.
  explicit CudaDriver(int index) : CudaDriver(cudaDeviceAt(index), InCurrentContext{}) {
    primary_ = primaryContextOf(device_);
    CUDA_CALL(cuCtxSetCurrent, primary_.get());
  }
  CudaDriver(CUdevice device, InCurrentContext /*tag*/) : device_(device) {
    CUDA_CALL(cuDriverGetVersion, &version_);
  }

  DeviceInfo describe() const {
    Target target = Target::named(
        fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
    target.maxSharedBytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    target.maxThreadsPerUnit = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    std::array<char, 256> name{};
    CUDA_CALL(cuDeviceGetName, name.data(), name.size(), device_);
    size_t memory = 0;
    CUDA_CALL(cuDeviceTotalMem, &memory, device_);
    CUuuid uuid{};
    // Only the second version tells the MIG instances of a GPU apart.
    CUDA_CALL(cuDeviceGetUuid_v2, &uuid, device_);
    const std::span id(reinterpret_cast<const uint8_t*>(uuid.bytes), sizeof uuid.bytes);
    return {.target = target,
            .name = name.data(),
            .driver = versionText(),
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
    const CUresult result = CUDA_FUNCTION(cuModuleLoadData)(&module, binary.data());
    if (result == CUDA_ERROR_INVALID_IMAGE) {
      throw Error(
          "cuModuleLoadData: the kernel's image is invalid. This driver is for {}, and loads no "
          "kernel of a later major release",
          versionText());
    }
    require(result, "cuModuleLoadData");
    return module;
  }
  Function findFunction(Module module, const char* entry) const {
    Function function = nullptr;
    CUDA_CALL(cuModuleGetFunction, &function, module, entry);
    CUDA_CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    return function;
  }
  // A kernel that takes no tensor maps has no second parameter, and the driver then reads none.
  void launch(Function function, const Grid& grid, BlockShape shape, const void* arguments,
              Stream stream) const {
    std::array<void*, 2> parameters{const_cast<void*>(arguments)};
    std::array<CUtensorMap, 3> maps{};
    std::ranges::transform(grid.maps, maps.begin(), encoded);
    parameters[1] = maps.data();
    std::array<CUlaunchAttribute, 2> attributes{};
    unsigned count = 0;
    if (grid.cluster > 1) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      attributes[count++].value.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
    }
    if (grid.usePdl && version_ >= kGraphsKeepOverlap) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      attributes[count++].value.programmaticStreamSerializationAllowed = 1;
    }
    const CUlaunchConfig config{
        static_cast<unsigned>(grid.blocks),
        1,
        1,
        static_cast<unsigned>(shape.threads),
        1,
        1,
        static_cast<unsigned>(std::max(shape.sharedBytes, grid.minSharedBytes)),
        stream,
        attributes.data(),
        count};
    CUDA_CALL(cuLaunchKernelEx, &config, function, parameters.data(), nullptr);
  }

  Event createEvent() const {
    Event event = nullptr;
    CUDA_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
    return event;
  }
  static constexpr bool kTimersInGraph = true;
  void recordInGraph(Event event, Stream stream) const {
    CUDA_CALL(cuEventRecordWithFlags, event, stream, CU_EVENT_RECORD_EXTERNAL);
  }
  float millisecondsBetween(Event start, Event stop) const {
    float milliseconds = 0;
    // CUDA 13's header renames it to a function that drivers before 12.8 lack.
    constexpr const char* kName = "cuEventElapsedTime";
    static auto* const elapsed = cudaLibrary().function<decltype(cuEventElapsedTime)>(kName);
    require(elapsed(&milliseconds, start, stop), kName);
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
  std::string versionText() const {
    return fmt::format("CUDA {}.{}", version_ / 1000, version_ % 1000 / 10);
  }

  int attribute(CUdevice_attribute which) const {
    int value = 0;
    CUDA_CALL(cuDeviceGetAttribute, &value, which, device_);
    return value;
  }

  CUdevice device_ = 0;
  int version_ = 0;
  HeldContext primary_;
};

class CudaContext : public Context {
 public:
  explicit CudaContext(std::optional<int> index) {
    const int count = countCudaDevices();
    CUcontext current = nullptr;
    CUDA_CALL(cuCtxGetCurrent, &current);
    std::optional<int> currentIndex;
    CUdevice ofCurrent = 0;
    if (current != nullptr && CUDA_FUNCTION(cuCtxGetDevice)(&ofCurrent) == CUDA_SUCCESS) {
      for (int each = 0; each < count; ++each) {
        if (cudaDeviceAt(each) == ofCurrent) currentIndex = each;
      }
    }
    index_ = index.value_or(currentIndex.value_or(0));
    device_ = cudaDeviceAt(index_);
    // An active primary context may be the current one, so it is retained to keep it alive.
    unsigned flags = 0;
    int active = 0;
    CUDA_CALL(cuDevicePrimaryCtxGetState, device_, &flags, &active);
    if (active != 0 || currentIndex != index_) primary_ = primaryContextOf(device_);
    context_ = currentIndex == index_ ? current : primary_.get();
    // The runtime API may make the primary context current before it has initialised it.
    if (unsigned version = 0; CUDA_FUNCTION(cuCtxGetApiVersion)(context_, &version) != 0) {
      primary_ = primaryContextOf(device_);
      context_ = primary_.get();
    }
  }

  DeviceId id() const override { return {Backend::Cuda, index_}; }

  void within(const Work& work) const override {
    CUcontext current = nullptr;
    CUDA_CALL(cuCtxGetCurrent, &current);
    if (current == context_) return work();
    CUDA_CALL(cuCtxPushCurrent, context_);
    thenRestore(work, [&] { CUDA_FUNCTION(cuCtxPopCurrent)(&current); });
  }

  void despiteCapture(const Work& work) const override {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUDA_CALL(cuThreadExchangeStreamCaptureMode, &mode);
    thenRestore(work, [&] { CUDA_FUNCTION(cuThreadExchangeStreamCaptureMode)(&mode); });
  }

  std::unique_ptr<Device> open() const override {
    return std::make_unique<GpuDevice<CudaDriver>>(device_, InCurrentContext{});
  }

 private:
  int index_ = 0;
  CUdevice device_ = 0;
  HeldContext primary_;
  CUcontext context_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> openCuda(int index) {
  return std::make_unique<GpuDevice<CudaDriver>>(index);
}

std::unique_ptr<Context> findCudaContext(std::optional<int> index) {
  return std::make_unique<CudaContext>(index);
}

}  // namespace gemmtune

#else

namespace gemmtune {

constexpr const char* kNoCudaBackend =
    "this build has no CUDA back end, because no headers of CUDA 12 or later were found for it. "
    "Install the CUDA toolkit that make names for this GPU, and build again";

std::unique_ptr<Device> openCuda(int /*index*/) { throw Error("{}", kNoCudaBackend); }

std::unique_ptr<Context> findCudaContext(std::optional<int> /*index*/) {
  throw Error("{}", kNoCudaBackend);
}

}  // namespace gemmtune

#endif
