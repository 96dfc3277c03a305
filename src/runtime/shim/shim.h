// What every shim shares: the library, the decision to take a call, and the recording of calls.
// Nothing here throws. A call that has been seen before takes no lock and allocates nothing.
#pragma once

#include <gemmtune/gemmtune.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "gemm/device_info.h"
#include "runtime/api/translation.h"
#include "runtime/shim/side_filter.h"

namespace gemmtune {

// One function of the library that a program calls without us.
struct Vendor {
  std::string function;
  std::string object;  // the file's path; empty if the program has no such function
  uint64_t id = 0;     // of the name and the file's content, wherever the file lies
};

// `address` is the vendor's function, or null if there is none. It reads the file, so keep the
// answer, which lives for ever.
const Vendor& vendorAt(const char* function, const void* address);

// Whatever else a vendor's speed or ours depends on. runtime/shim/settings.h gives the positions.
using VendorSettings = std::array<int64_t, 8>;
// A cublasLtMatmulAlgo_t or a hipblasLtMatmulAlgo_t, padded with zeros.
using VendorAlgorithm = std::array<uint64_t, 8>;

// Where a call would go without us. A verdict holds only for the route that it was taken on.
struct Route {
  const Vendor* vendor = nullptr;
  DeviceId device;
  int threads = 0;                     // on a CPU: the vendor's for this call, and so ours
  int64_t workspaceBytes = INT64_MAX;  // on a GPU: what the program gave the vendor
  VendorSettings settings{};
  const VendorAlgorithm* algorithm = nullptr;  // is recorded, but has no say in a decision
};

class CallRouter;
class KernelTable;

// What serves a call, or else why nothing does.
struct Routing {
  const KernelTable* kernelTable = nullptr;
  size_t solution = 0;
  int64_t workspaceBytes = 0;
  bool onlyForSpeed = false;
  const char* reason = "";
};

// One intercepted call. It is counted when this ends, and on a CPU timed until then, so it must
// outlive the vendor's call if that is made. The arguments must outlive it.
class Dispatch {
 public:
  Dispatch(const gemmtune_call& call, const Route& route) noexcept;
  ~Dispatch();
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;

  bool takes() const { return routing_.kernelTable != nullptr; }
  // Returns false if the call is taken for more than speed: under GEMMTUNE_SERVE=all, to keep its
  // bits, or because there is no vendor.
  bool mayDecline() const { return routing_.onlyForSpeed; }
  // The call must be taken. The size is at most the route's, and allows for any alignment.
  size_t workspaceBytes() const;
  // Sets D where it is allocated only after the call is taken. D must be aligned to 16 bytes.
  void setOutput(void* d);
  // False, with nothing touched, if the call is to be passed on after all.
  bool run(void* workspace, size_t bytes, void* stream) noexcept;
  // Notes a call that the shim passes on although it could be taken. The reason is a literal.
  void decline(const char* reason);
  // Declines a call that no verdict could change. Its size is not recorded, and so not tuned.
  void withdraw(const char* reason);

 private:
  void decide();

  const gemmtune_call& call_;
  const Route& route_;
  std::optional<Translation> translation_;
  CallRouter* router_ = nullptr;
  Routing routing_;
  bool ran_ = false;
  int64_t startNanoseconds_ = 0;
};

// Returns false if no call with these sides can be taken, in either order, and none is recorded. A
// shim can then pass the call on without reading the rest of it.
bool isOfInterest(DeviceId device, int64_t m, int64_t n, int64_t k) noexcept;
// Returns the filter behind isOfInterest(), for a caller to keep and test inline. It holds for any
// count of threads, and is null while every call is recorded.
const SideFilter* filterFor(const Route& route) noexcept;

// Notes a call that is passed on because no gemmtune_call can express it. The reason is a literal
// of under 100 characters that follows "passed on: ", such as "its scalars are on the GPU".
void notePassedOn(const Vendor& vendor, const char* reason) noexcept;

// Prints the shim's one line on standard error. Later ones are dropped.
void complainOnce(const std::string& reason) noexcept;

enum class Serve { Wins, All, None };
// Returns the mode that GEMMTUNE_SERVE sets.
Serve serveMode() noexcept;

}  // namespace gemmtune
