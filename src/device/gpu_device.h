// The host logic of a GPU, written once. `Driver` is a thin layer over a vendor's API: it has the
// handle types and one throwing function per call.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "device/device.h"

namespace gemmtune {

template <typename Driver>
class GpuDevice : public Device {
 public:
  template <typename... Arguments>
  explicit GpuDevice(Arguments... ofDriver)
      : driver_(ofDriver...),
        info_(driver_.describe()),
        stream_(owned(driver_.createStream())),
        start_(owned(driver_.createEvent())),
        stop_(owned(driver_.createEvent())) {}

  const DeviceInfo& info() const override { return info_; }
  void* stream() const override { return stream_.get(); }

  Memory allocate(int64_t bytes) override { return owned(driver_.allocate(bytes)); }

  void setBytes(void* memory, uint8_t value, int64_t bytes) override {
    driver_.setBytes(memory, value, bytes, stream_.get());
  }
  void write(void* memory, const void* host, int64_t bytes) override {
    driver_.write(memory, host, bytes, stream_.get());
    driver_.synchronize(stream_.get());
  }
  void read(void* host, const void* memory, int64_t bytes) override {
    driver_.read(host, memory, bytes, stream_.get());
    driver_.synchronize(stream_.get());
  }

  std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                     BlockShape shape) override {
    auto module = owned(driver_.loadModule(binary));
    const auto function = driver_.findFunction(module.get(), entry);
    return std::make_unique<Kernel>(driver_, std::move(module), function, shape);
  }

  Replay record(std::function<void()> work) override {
    if constexpr (Driver::kTimersInGraph) {
      // The events are recorded inside the graph, so that the host's launch overhead is not timed.
      return timed(captured([&] {
        driver_.recordInGraph(start_.get(), stream_.get());
        work();
        driver_.recordInGraph(stop_.get(), stream_.get());
      }));
    } else {
      return timed([this, launch = driver_.capturesLaunches() ? captured(work) : work] {
        driver_.record(start_.get(), stream_.get());
        launch();
        driver_.record(stop_.get(), stream_.get());
      });
    }
  }

 private:
  template <typename Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  class Kernel : public LoadedKernel {
   public:
    Kernel(const Driver& driver, Owned<typename Driver::Module> module,
           typename Driver::Function function, BlockShape shape)
        : driver_(driver), module_(std::move(module)), function_(function), shape_(shape) {}

    void launch(const Grid& grid, const void* arguments, void* stream) const override {
      driver_.launch(function_, grid, shape_, arguments,
                     static_cast<typename Driver::Stream>(stream));
    }

   private:
    const Driver& driver_;
    Owned<typename Driver::Module> module_;
    typename Driver::Function function_;
    BlockShape shape_;
  };

  template <typename Handle>
  Owned<Handle> owned(Handle handle) {
    return {handle, [this](Handle done) { driver_.release(done); }};
  }

  // Captures `work` in a graph, and returns a function that launches the graph.
  std::function<void()> captured(const std::function<void()>& work) {
    driver_.beginCapture(stream_.get());
    try {
      work();
    } catch (...) {
      driver_.abandonCapture(stream_.get());
      throw;
    }
    const auto graph = owned(driver_.endCapture(stream_.get()));
    return [this, executable = owned(driver_.instantiate(graph.get(), stream_.get()))] {
      driver_.launchGraph(executable.get(), stream_.get());
    };
  }

  Replay timed(std::function<void()> launchWithTimers) {
    return [this, launchWithTimers = std::move(launchWithTimers)] {
      launchWithTimers();
      driver_.synchronize(stream_.get());
      return 1000.0 * driver_.millisecondsBetween(start_.get(), stop_.get());
    };
  }

  Driver driver_;
  DeviceInfo info_;
  Owned<typename Driver::Stream> stream_;
  Owned<typename Driver::Event> start_, stop_;
};

}  // namespace gemmtune
