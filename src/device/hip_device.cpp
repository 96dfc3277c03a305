#include "device/hip_device.h"

#include "base/error.h"

#ifdef GEMMTUNE_WITH_HIP

// Without its C++ overloads, each of the header's names is one function.
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>

#include "base/shared_library.h"
#include "device/gpu_device.h"

// Each function is looked up once, where it is first called.
#define HIP_FUNCTION(name)                                             \
  [] {                                                                 \
    static auto* const function = GEMMTUNE_IMPORT(hipLibrary(), name); \
    return function;                                                   \
  }()
#define HIP_CALL(name, ...) require(HIP_FUNCTION(name)(__VA_ARGS__), #name)
#define HIP_TRY(name, ...) (std::ignore = HIP_FUNCTION(name)(__VA_ARGS__))

namespace gemmtune {
namespace {

const SharedLibrary& hipLibrary() {
  static const SharedLibrary library = [] {
    try {
      return loadRocmLibrary({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"});
    } catch (const Error& error) {
      throw Error("the HIP runtime does not load: {}", error.what());
    }
  }();
  return library;
}

void require(hipError_t result, const char* call) {
  if (result != hipSuccess) throw Error("{}: {}", call, HIP_FUNCTION(hipGetErrorString)(result));
}

// Releases differ in which call fails without a GPU, and in its code.
int countGpus() {
  int count = 0;
  hipError_t result = HIP_FUNCTION(hipInit)(0);
  if (result == hipSuccess) result = HIP_FUNCTION(hipGetDeviceCount)(&count);
  if (result == hipSuccess && count > 0) return count;
  if (!hardwareIsPresent(Backend::Hip)) throw Error("no AMD GPU was found (there is no /dev/kfd)");
  if (access("/dev/kfd", R_OK | W_OK) != 0) {
    throw Error("this user may not open /dev/kfd; the group render, or video, usually may");
  }
  throw Error("no AMD GPU was found by the HIP runtime ({})",
              HIP_FUNCTION(hipGetErrorString)(result));
}

// ROCm 6 changed hipDeviceProp_t, and gave its function a new name. The runtime need not be the
// headers' release, so the one field that no attribute gives is taken by its offset.
std::string architectureOf(int index) {
  constexpr size_t kOffsetIn5 = 396;
  constexpr size_t kOffsetIn6 = 1160;
  static_assert(offsetof(hipDeviceProp_t, gcnArchName) == kOffsetIn5 ||
                offsetof(hipDeviceProp_t, gcnArchName) == kOffsetIn6);
  constexpr const char* kNameIn6 = "hipGetDevicePropertiesR0600";
  const bool recent = hipLibrary().find(kNameIn6) != nullptr;
  const char* name = recent ? kNameIn6 : "hipGetDeviceProperties";
  alignas(hipDeviceProp_t) std::array<char, 4096> properties{};
  require(hipLibrary().function<hipError_t(void*, int)>(name)(properties.data(), index), name);
  // The name looks like gfx942:sramecc+:xnack-. Our code objects load under any features.
  const std::string withFeatures(&properties.at(recent ? kOffsetIn6 : kOffsetIn5));
  return withFeatures.substr(0, withFeatures.find(':'));
}

int numberOf(const std::string& architecture) {
  return std::stoi(architecture.substr(3), nullptr, 16);
}

// On RDNA the runtime counts workgroup processors, each a pair of compute units, unless told not
// to.
int computeUnitsPerMultiprocessor(const std::string& architecture) {
  const char* mode = std::getenv("GPU_ENABLE_WGP_MODE");
  const bool pairs =
      mode == nullptr || std::string_view(mode) == "true" || std::strtol(mode, nullptr, 10) != 0;
  const int number = numberOf(architecture);
  return pairs && number >= 0x1000 && number < 0x1250 ? 2 : 1;
}

// The runtime reports only L2. This is the most that a GPU of the generation has beyond it.
int64_t infinityCacheBytes(const std::string& architecture) {
  const int number = numberOf(architecture);
  if (number >= 0x940 && number < 0x1000) return 256 << 20;
  return number >= 0x1030 ? 128 << 20 : 0;
}

// The runtime may go on reading the code object that it was given.
struct HipModule {
  std::string image;
  hipModule_t handle = nullptr;
};

class HipDriver {
 public:
  using Stream = hipStream_t;
  using Event = hipEvent_t;
  using Module = HipModule*;
  using Function = hipFunction_t;

  explicit HipDriver(int index) : index_(index) {
    const int count = countGpus();
    if (index >= count) throw Error("the HIP runtime shows {} GPU(s), numbered from 0", count);
    HIP_CALL(hipRuntimeGetVersion, &version_);
    HIP_CALL(hipSetDevice, index);
  }

  DeviceInfo describe() const {
    Target target = Target::named(architectureOf(index_));
    target.maxSharedBytes = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
    hipDevice_t device = 0;
    HIP_CALL(hipDeviceGet, &device, index_);
    std::array<char, 256> name{};
    HIP_CALL(hipDeviceGetName, name.data(), name.size() - 1, device);
    size_t memory = 0;
    HIP_CALL(hipDeviceTotalMem, &memory, device);
    // Not every GPU has a UUID.
    std::array<char, 64> bus{};
    HIP_CALL(hipDeviceGetPCIBusId, bus.data(), bus.size() - 1, index_);
    return {.target = target,
            .name = name.front() != 0 ? name.data() : "AMD " + target.architecture,
            .driver = fmt::format("HIP {}.{}", majorVersion(), version_ / 100'000 % 100),
            .units = attribute(hipDeviceAttributeMultiprocessorCount) *
                     computeUnitsPerMultiprocessor(target.architecture),
            .lastLevelCacheBytes = std::max<int64_t>(attribute(hipDeviceAttributeL2CacheSize),
                                                     infinityCacheBytes(target.architecture)),
            .memoryBytes = static_cast<int64_t>(memory),
            .uniqueId = fmt::format("pci-{}", bus.data())};
  }

  std::byte* allocate(int64_t bytes) const {
    void* memory = nullptr;
    const hipError_t result = HIP_FUNCTION(hipMalloc)(&memory, bytes);
    if (result == hipErrorOutOfMemory) {
      // The error is cleared, or a vendor's library would take it for its own.
      std::ignore = HIP_FUNCTION(hipGetLastError)();
      size_t available = 0;
      size_t total = 0;
      HIP_CALL(hipMemGetInfo, &available, &total);
      throw OutOfMemory("cannot allocate {} bytes of GPU memory; {} of {} are free", bytes,
                        available, total);
    }
    require(result, "hipMalloc");
    return static_cast<std::byte*>(memory);
  }
  void setBytes(void* memory, uint8_t value, int64_t bytes, Stream stream) const {
    HIP_CALL(hipMemsetAsync, memory, value, bytes, stream);
  }
  void write(void* memory, const void* host, int64_t bytes, Stream stream) const {
    HIP_CALL(hipMemcpyAsync, memory, host, bytes, hipMemcpyHostToDevice, stream);
  }
  void read(void* host, const void* memory, int64_t bytes, Stream stream) const {
    HIP_CALL(hipMemcpyAsync, host, memory, bytes, hipMemcpyDeviceToHost, stream);
  }

  Stream createStream() const {
    Stream stream = nullptr;
    HIP_CALL(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
    return stream;
  }
  void synchronize(Stream stream) const { HIP_CALL(hipStreamSynchronize, stream); }

  Module loadModule(std::string_view binary) const {
    auto module = std::make_unique<HipModule>(HipModule{std::string(binary)});
    HIP_CALL(hipModuleLoadData, &module->handle, module->image.data());
    return module.release();
  }
  // Unlike CUDA, HIP gives a launch all of the LDS without being asked.
  Function findFunction(Module module, const char* entry) const {
    Function function = nullptr;
    HIP_CALL(hipModuleGetFunction, &function, module->handle, entry);
    return function;
  }
  // The runtime packs the arguments by the code object's own sizes. Its header says that only
  // `extra` is implemented, but its source takes either.
  void launch(Function function, const Grid& grid, BlockShape shape, const void* arguments,
              Stream stream) const {
    // A dispatch packet counts threads in 32 bits, and so does the kernel that reads it.
    if (grid.blocks > UINT32_MAX / shape.threads) {
      throw Error("{} blocks of {} threads are more than one HIP launch can count", grid.blocks,
                  shape.threads);
    }
    void* parameter = const_cast<void*>(arguments);
    HIP_CALL(hipModuleLaunchKernel, function, grid.blocks, 1, 1, shape.threads, 1, 1,
             shape.sharedBytes, stream, &parameter, nullptr);
  }

  Event createEvent() const {
    Event event = nullptr;
    HIP_CALL(hipEventCreateWithFlags, &event, hipEventDefault);
    return event;
  }
  // An event that hipEventRecord puts in a graph only orders it, and takes no time stamp.
  static constexpr bool kTimersInGraph = false;
  void record(Event event, Stream stream) const { HIP_CALL(hipEventRecord, event, stream); }
  float millisecondsBetween(Event start, Event stop) const {
    float milliseconds = 0;
    HIP_CALL(hipEventSynchronize, stop);
    HIP_CALL(hipEventElapsedTime, &milliseconds, start, stop);
    return milliseconds;
  }

  // ROCm 5.2 has no capture of a module's kernel.
  bool capturesLaunches() const { return majorVersion() >= 6; }
  void beginCapture(Stream stream) const {
    HIP_CALL(hipStreamBeginCapture, stream, hipStreamCaptureModeRelaxed);
  }
  hipGraph_t endCapture(Stream stream) const {
    hipGraph_t graph = nullptr;
    HIP_CALL(hipStreamEndCapture, stream, &graph);
    return graph;
  }
  void abandonCapture(Stream stream) const {
    hipGraph_t graph = nullptr;
    if (HIP_FUNCTION(hipStreamEndCapture)(stream, &graph) == hipSuccess) release(graph);
  }
  // Returns null for a graph with no nodes, which an empty product gives.
  hipGraphExec_t instantiate(hipGraph_t graph, Stream /*stream*/) const {
    size_t nodes = 0;
    HIP_CALL(hipGraphGetNodes, graph, nullptr, &nodes);
    hipGraphExec_t executable = nullptr;
    if (nodes > 0) HIP_CALL(hipGraphInstantiate, &executable, graph, nullptr, nullptr, 0);
    return executable;
  }
  void launchGraph(hipGraphExec_t executable, Stream stream) const {
    if (executable != nullptr) HIP_CALL(hipGraphLaunch, executable, stream);
  }

  // These ignore errors: after a kernel's fault, every call fails.
  void release(std::byte* memory) const { HIP_TRY(hipFree, memory); }
  void release(Stream stream) const { HIP_TRY(hipStreamDestroy, stream); }
  void release(Event event) const { HIP_TRY(hipEventDestroy, event); }
  void release(Module module) const {
    const std::unique_ptr<HipModule> owner(module);
    HIP_TRY(hipModuleUnload, module->handle);
  }
  void release(hipGraph_t graph) const { HIP_TRY(hipGraphDestroy, graph); }
  void release(hipGraphExec_t executable) const {
    if (executable != nullptr) HIP_TRY(hipGraphExecDestroy, executable);
  }

 private:
  int majorVersion() const { return version_ / 10'000'000; }

  int attribute(hipDeviceAttribute_t which) const {
    int value = 0;
    HIP_CALL(hipDeviceGetAttribute, &value, which, index_);
    return value;
  }

  int index_;
  int version_ = 0;
};

class HipContext : public Context {
 public:
  explicit HipContext(std::optional<int> index) {
    const int count = countGpus();
    index_ = index ? *index : current();
    if (index_ >= count) throw Error("the HIP runtime shows {} GPU(s), numbered from 0", count);
  }

  DeviceId id() const override { return {Backend::Hip, index_}; }

  void within(const Work& work) const override {
    const int before = current();
    if (before == index_) return work();
    HIP_CALL(hipSetDevice, index_);
    thenRestore(work, [&] { HIP_TRY(hipSetDevice, before); });
  }

  void despiteCapture(const Work& work) const override {
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    HIP_CALL(hipThreadExchangeStreamCaptureMode, &mode);
    thenRestore(work, [&] { HIP_TRY(hipThreadExchangeStreamCaptureMode, &mode); });
  }

  std::unique_ptr<Device> open() const override { return openHip(index_); }

 private:
  static int current() {
    int index = 0;
    HIP_CALL(hipGetDevice, &index);
    return index;
  }

  int index_ = 0;
};

}  // namespace

std::unique_ptr<Device> openHip(int index) { return std::make_unique<GpuDevice<HipDriver>>(index); }

std::unique_ptr<Context> findHipContext(std::optional<int> index) {
  return std::make_unique<HipContext>(index);
}

}  // namespace gemmtune

#else

namespace gemmtune {

constexpr const char* kNoHipBackend =
    "this build has no HIP back end, because no HIP headers were found for it";

std::unique_ptr<Device> openHip(int /*index*/) { throw Error("{}", kNoHipBackend); }

std::unique_ptr<Context> findHipContext(std::optional<int> /*index*/) {
  throw Error("{}", kNoHipBackend);
}

}  // namespace gemmtune

#endif
