#include <xxhash.h>

#include <chrono>
#include <cstring>

#include "runtime/api/refusal.h"
#include "runtime/api/scalars.h"
#include "runtime/shim/process_state.h"
#include "runtime/shim/shim.h"

namespace gemmtune {
namespace {

int64_t nanosecondsNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Serve serveModeOn(const Route& route) {
  return route.vendor->object.empty() ? Serve::All : serveMode();
}

uint64_t withText(uint64_t key, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), key);
}

template <size_t kLength>
void copyText(std::string_view text, std::array<char, kLength>& field) {
  text.copy(field.data(), kLength - 1);
}

}  // namespace

Dispatch::Dispatch(const gemmtune_call& call, const Route& route) noexcept
    : call_(call), route_(route) {
  try {
    decide();
  } catch (const Refusal&) {
    decline("its arguments are invalid, or beyond our kernels");
  } catch (const std::exception& error) {
    complainOnce(error.what());
    decline("the library failed");
  }
  if (processRecording() != nullptr) startNanoseconds_ = nanosecondsNow();
}

void Dispatch::decide() {
  const Serve serve = serveModeOn(route_);
  router_ = &routerFor(route_.device, route_.threads, serve);
  if (!router_->mayTake(call_.m, call_.n, call_.k) && processRecording() == nullptr) return;
  const Translation& translation = translation_.emplace(translate(call_));
  if (isEmptyProduct(translation.call.shape)) return decline("it is empty");
  if (serve == Serve::None) return decline("GEMMTUNE_SERVE is none");
  OpenLibrary* const library = router_->library();
  if (library == nullptr) return decline("there is no library for its device");
  if (library->logsUntuned()) {
    Translation logged = translation;
    logged.problemKey.invariance = Invariance::Preferred;
    library->logIfUntuned(logged);
  }
  routing_ = router_->route(translation, kindOf(translation, route_));
  if (!takes()) return;
  checkScalars(translation.call, translation.problemKey.type.compute);
  checkPointers(translation);
}

size_t Dispatch::workspaceBytes() const { return withAllowance(routing_.workspaceBytes); }

void Dispatch::setOutput(void* d) { translation_->call.c = translation_->call.d = d; }

void Dispatch::decline(const char* reason) { routing_ = {.reason = reason}; }

void Dispatch::withdraw(const char* reason) {
  decline(reason);
  translation_.reset();
}

bool Dispatch::run(void* workspace, size_t bytes, void* stream) noexcept {
  if (!takes()) return false;
  Call& call = translation_->call;
  call.stream = stream;
  giveWorkspace(call, workspace, bytes);
  if (call.workspaceBytes < routing_.workspaceBytes) {
    decline("there was no memory for its workspace");
    return false;
  }
  try {
    router_->library()->run(*routing_.kernelTable, routing_.solution, *translation_);
    ran_ = true;
  } catch (const std::exception& error) {
    complainOnce(error.what());
    decline("its kernel could not be launched");
  }
  return ran_;
}

Dispatch::~Dispatch() {
  Recording* const recording = processRecording();
  if (recording == nullptr) return;
  const char* const reason = ran_ ? "" : takes() ? "the shim declined it" : routing_.reason;
  if (!translation_) {
    notePassedOn(*route_.vendor, reason);
    return;
  }

  // A GPU's calls are only queued, and to wait for them would change the program.
  const bool isTimed = route_.device.backend == Backend::Cpu;
  const int64_t nanoseconds = isTimed ? nanosecondsNow() - startNanoseconds_ : 0;
  const DeviceInfo& device = router_->device();
  const CallKind kind = kindOf(*translation_, route_);
  const Shape& shape = translation_->call.shape;
  const uint64_t key = XXH3_64bits_withSeed(&kind, sizeof kind, XXH3_64bits(&shape, sizeof shape));
  CallSample* const sample =
      recording->count(withText(withText(key + device.units, device.name), reason), nanoseconds);
  if (sample == nullptr) return;
  *sample = {.call = call_,
             .device = route_.device,
             .threads = route_.threads,
             .units = device.units,
             .workspaceBytes = route_.workspaceBytes,
             .settings = route_.settings,
             .algorithm = route_.algorithm != nullptr ? *route_.algorithm : VendorAlgorithm{},
             .hasAlgorithm = route_.algorithm != nullptr};
  copyText(device.name, sample->deviceName);
  copyText(reason, sample->reason);
  recording->publish(*sample, *route_.vendor);
}

bool isOfInterest(DeviceId device, int64_t m, int64_t n, int64_t k) noexcept {
  // A CPU's library is opened for a count of threads, which is not known here.
  if (processRecording() != nullptr || device.backend == Backend::Cpu) return true;
  try {
    return routerFor(device, 0, serveMode()).mayTake(m, n, k);
  } catch (const std::bad_alloc&) {
    return false;
  }
}

const SideFilter* filterFor(const Route& route) noexcept {
  if (processRecording() != nullptr) return nullptr;
  try {
    return &routerFor(route.device, route.threads, serveModeOn(route)).sides();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void notePassedOn(const Vendor& vendor, const char* reason) noexcept {
  Recording* const recording = processRecording();
  if (recording == nullptr) return;
  if (CallSample* const sample = recording->count(withText(vendor.id, reason), 0)) {
    copyText(reason, sample->reason);
    recording->publish(*sample, vendor);
  }
}

}  // namespace gemmtune
