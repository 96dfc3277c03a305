#include "device/cpu_device.h"

#include <sys/mman.h>

#include <cerrno>
#include <chrono>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/shared_library.h"
#include "device/host.h"
#include "device/thread_pool.h"

namespace gemmtune {
namespace {

Descriptor fileInMemory(std::string_view bytes) {
  Descriptor file(memfd_create("gemmtune-kernel", MFD_CLOEXEC));
  if (file.get() < 0 || write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw Error("cannot load a kernel: {}", std::strerror(errno));
  }
  return file;
}

class CpuKernel : public LoadedKernel {
 public:
  CpuKernel(std::string_view binary, const char* entry, GroupShape shape, ThreadPool& pool)
      : file_(fileInMemory(binary)),
        library_(fmt::format("/proc/self/fd/{}", file_.get()), SharedLibrary::Lifetime::Object),
        entry_(library_.function<void(const CpuLaunch*)>(entry)),
        shape_(shape),
        pool_(pool) {}

  void launch(const Grid& grid, const void* arguments, void* /*stream*/) const override {
    const auto parallelFor = [](const CpuLaunch* launch, CpuLaunch::Task task) {
      static_cast<ThreadPool*>(launch->pool)->run(*launch, task);
    };
    const CpuLaunch launch{arguments,          grid.groups, shape_.lanes,
                           shape_.sharedBytes, &pool_,      parallelFor};
    entry_(&launch);
  }

 private:
  // Open for as long as the library is loaded: dlopen knows libraries by path, and would return
  // this one for the next kernel that got the same descriptor.
  Descriptor file_;
  SharedLibrary library_;
  void (*entry_)(const CpuLaunch*);
  GroupShape shape_;
  ThreadPool& pool_;
};

class CpuDevice : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  void* stream() const override { return nullptr; }

  Memory allocate(int64_t bytes) override {
    // The system would promise the memory, and kill the process when it is used.
    const int64_t available = availableHostBytes();
    void* memory = bytes > available ? MAP_FAILED
                                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      throw OutOfMemory("cannot allocate {} bytes of memory; {} are available", bytes, available);
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
  }

  void setBytes(void* memory, uint8_t value, int64_t bytes) override {
    std::memset(memory, value, bytes);
  }
  void write(void* memory, const void* host, int64_t bytes) override {
    std::memcpy(memory, host, bytes);
  }
  void read(void* host, const void* memory, int64_t bytes) override {
    std::memcpy(host, memory, bytes);
  }

  std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                     GroupShape shape) override {
    return std::make_unique<CpuKernel>(binary, entry, shape, pool_);
  }

  Replay record(std::function<void()> work) override {
    return [work = std::move(work)] {
      const auto start = std::chrono::steady_clock::now();
      work();
      const auto elapsed = std::chrono::steady_clock::now() - start;
      return std::chrono::duration<double, std::micro>(elapsed).count();
    };
  }

 private:
  DeviceInfo info_ = describeHost();
  ThreadPool pool_{info_.units};
};

}  // namespace

std::unique_ptr<Device> openCpu() { return std::make_unique<CpuDevice>(); }

}  // namespace gemmtune
