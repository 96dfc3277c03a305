#include "runtime/gpu_shim/request.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/shim/settings.h"

namespace gemmtune {
namespace {

// XLA, for one, calls a matmul with each algorithm in turn. Two may be due to alignment alone.
bool isBeingAutotuned(const Request& request) {
  struct Series {
    std::array<int64_t, 13> kind;
    VendorAlgorithm first, second;
    bool hasSecond;
  };
  static constinit thread_local Series series{};
  if (request.route.algorithm == nullptr) return false;
  const gemmtune_call& call = request.call;
  const decltype(series.kind) kind{call.m,
                                   call.n,
                                   call.k,
                                   call.batch,
                                   call.a.op,
                                   call.b.op,
                                   call.a.ld,
                                   call.b.ld,
                                   call.a.type,
                                   call.multiply_a,
                                   call.bias_type,
                                   call.activation,
                                   request.route.workspaceBytes};
  if (kind != series.kind) series = {kind, request.algorithm};
  if (request.algorithm == series.first) return false;
  if (!std::exchange(series.hasSecond, true)) series.second = request.algorithm;
  return request.algorithm != series.second;
}

}  // namespace

void Request::setWorkspace(void* memory, size_t bytes) {
  workspace = memory;
  route.workspaceBytes = memory != nullptr ? std::min<size_t>(bytes, INT64_MAX) : 0;
}

void Request::setAlgorithm(const void* bytes, size_t count) {
  if (bytes == nullptr) return;
  std::memcpy(algorithm.data(), bytes, count);
  route.algorithm = &algorithm;
}

bool serve(const Request& request) {
  Dispatch dispatch(request.call, request.route);
  if (!dispatch.takes()) {
    if (isBeingAutotuned(request)) dispatch.decline(kProgramAutotunes);
    return false;
  }
  const size_t bytes = dispatch.workspaceBytes();
  if (bytes == 0 ||
      (request.workspace != nullptr && std::cmp_less_equal(bytes, request.route.workspaceBytes))) {
    return dispatch.run(request.workspace, bytes, request.stream);
  }
  void* borrowed = nullptr;
  if (const PassOnReason passOnReason =
          borrowWorkspace(request.route.device, bytes, request.stream, borrowed)) {
    dispatch.decline(passOnReason);
    return false;
  }
  const bool ran = dispatch.run(borrowed, bytes, request.stream);
  returnWorkspace(borrowed, request.stream);
  return ran;
}

}  // namespace gemmtune
