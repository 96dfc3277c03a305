#include "device/cpu_device.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/shared_library.h"
#include "device/amx_permission.h"
#include "device/host.h"
#include "device/lent_threads.h"
#include "device/thread_pool.h"
#include "gemm/extensions.h"

namespace gemmtune {
namespace {

Descriptor fileInMemory(std::string_view bytes) {
  Descriptor file(memfd_create("gemmtune-kernel", MFD_CLOEXEC));
  if (file.get() < 0 || write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw Error("cannot load a kernel: {}", std::strerror(errno));
  }
  return file;
}

// No descriptor is kept, since a program may close it and give its number to a file of its own. So
// kernels share numbers. But dlopen knows libraries by path, which must therefore be spelt anew for
// each: here with the bits of the file's inode.
SharedLibrary libraryInMemory(std::string_view binary) {
  const Descriptor file = fileInMemory(binary);
  struct stat status{};
  fstat(file.get(), &status);
  std::string path = fmt::format("/proc/self/fd/{}", file.get());
  for (auto bits = status.st_ino; bits != 0; bits /= 2) path.insert(0, bits % 2 != 0 ? "/." : "//");
  while (void* const earlier = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(earlier);
    path.insert(0, "/.");
  }
  return SharedLibrary(path, SharedLibrary::Lifetime::Object);
}

class CpuKernel : public LoadedKernel {
 public:
  CpuKernel(std::string_view binary, const char* entry, BlockShape shape, ThreadPool& pool)
      : library_(libraryInMemory(binary)),
        entry_(library_.function<void(const CpuLaunch*)>(entry)),
        shape_(shape),
        pool_(pool) {}

  void launch(const Grid& grid, const void* arguments, void* stream) const override {
    struct Threads {
      ThreadPool& own;
      const LentThreads* lent;
      int most;
    } threads{pool_, static_cast<const LentThreads*>(stream),
              grid.threadLimit > 0 ? std::min(grid.threadLimit, pool_.size()) : pool_.size()};
    const auto parallelFor = [](const CpuLaunch* launch, CpuLaunch::Task task) {
      const auto [own, lent, most] = *static_cast<Threads*>(launch->pool);
      lent != nullptr ? lent->run(*launch, task, most) : own.run(*launch, task, most);
    };
    const CpuLaunch launch{arguments,          grid.blocks, shape_.threads,
                           shape_.sharedBytes, &threads,    parallelFor};
    entry_(&launch);
  }

 private:
  SharedLibrary library_;
  void (*entry_)(const CpuLaunch*);
  BlockShape shape_;
  ThreadPool& pool_;
};

DeviceInfo hostWith(int threads) {
  DeviceInfo info = describeHost();
  if (threads > 0) info.units = std::min(info.units, threads);
  return info;
}

class CpuDevice : public Device {
 public:
  explicit CpuDevice(int threads) : info_(hostWith(threads)) {}

  const DeviceInfo& info() const override { return info_; }
  void* stream() const override { return nullptr; }

  bool enable(std::string_view extension) override {
    return Device::enable(extension) && (!isAmx(extension) || isAmxPermitted());
  }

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
                                     BlockShape shape) override {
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
  DeviceInfo info_;
  ThreadPool pool_{info_.units};
};

class CpuContext : public Context {
 public:
  explicit CpuContext(int threads) : threads_(threads) {}

  DeviceId id() const override { return {}; }
  void within(const Work& work) const override { work(); }
  void despiteCapture(const Work& work) const override { work(); }
  std::unique_ptr<Device> open() const override { return openCpu(threads_); }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Device> openCpu(int threads) { return std::make_unique<CpuDevice>(threads); }

std::unique_ptr<Context> findCpuContext(int threads) {
  return std::make_unique<CpuContext>(threads);
}

}  // namespace gemmtune
