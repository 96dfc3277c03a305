#include "measure/replay_peer.h"

#include "base/error.h"
#include "base/shared_library.h"
#include "measure/gpu_peer.h"
#include "measure/torch_peer.h"
#include "runtime/shim/settings.h"
#include "runtime/shim/torch_gpu_operators.h"

namespace gemmtune {
namespace {

// A stream of one HIP runtime means nothing to another.
void requireOneHipRuntime(const SharedLibrary& library, const std::string& path) {
  const auto ours = loadedLibrary("libamdhip64");
  if (!ours || library.find("hipGetDevice") != SharedLibrary(*ours).find("hipGetDevice")) {
    throw Error("{} uses another HIP runtime than this process does", path);
  }
}

}  // namespace

void loadReplayedLibrary(const Route& route) { const SharedLibrary kept(route.vendor->object); }

std::unique_ptr<Peer> openReplayPeer(const Route& route, Device& device) {
  const auto& [function, object, id] = *route.vendor;
  if (route.device.backend == Backend::Cpu ||
      route.device.backend != device.info().target.backend) {
    throw Error("{} cannot be replayed on {}", function, device.info().name);
  }
  SharedLibrary library(object);
  if (isTorchOperator(function)) {
    return openTorchPeer(object, device, route.settings[gpu_setting::kFastAccumulation] != 0);
  }
  if (route.device.backend == Backend::Hip) requireOneHipRuntime(library, object);
  return (function.ends_with("LtMatmul") ? openLtReplay : openBlasReplay)(route,
                                                                          std::move(library));
}

}  // namespace gemmtune
