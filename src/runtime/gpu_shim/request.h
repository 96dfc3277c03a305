// A vendor's call in gemmtune's terms, and its way through the shims' core.
#pragma once

#include <gemmtune/gemmtune.h>

#include <algorithm>
#include <cstdint>

#include "runtime/gpu_shim/platform.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

struct Request {
  gemmtune_call call = gemmtune_default_call();
  Route route;
  void* workspace = nullptr;  // the program's, of route.workspaceBytes
  void* stream = nullptr;
  VendorAlgorithm algorithm{};  // for the route to point to

  void setWorkspace(void* memory, size_t bytes);
  void setAlgorithm(const void* bytes, size_t count);
};

// Returns whether the call has been queued on its stream.
bool serve(const Request& request);

// This returns the same as serve(). `describe` fills a Request or gives a reason to pass the call
// on, and is not called if M, N and K rule the call out.
template <typename Describe>
bool serveIfWanted(const Vendor& vendor, int64_t m, int64_t n, int64_t k,
                   const Describe& describe) {
  DeviceId gpu;
  PassOnReason passOnReason = std::min({m, n, k}) > 0 ? findCurrentGpu(gpu) : "it is empty";
  if (passOnReason == nullptr) {
    if (!isOfInterest(gpu, m, n, k)) return false;
    Request request{.route = {.vendor = &vendor, .device = gpu, .workspaceBytes = 0}};
    passOnReason = describe(request);
    if (passOnReason == nullptr) return serve(request);
  }
  notePassedOn(vendor, passOnReason);
  return false;
}

}  // namespace gemmtune
