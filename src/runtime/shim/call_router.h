#pragma once

#include <memory>
#include <string>

#include "runtime/api/memo.h"
#include "runtime/api/open_library.h"
#include "runtime/shim/call_kind.h"
#include "runtime/shim/side_filter.h"

namespace gemmtune {

// A library as the shims see it on one device, with one count of threads: which calls it takes.
// Threads may share it.
class CallRouter {
 public:
  // `library` is null if there is none, and `device` then only names the calls that are recorded.
  CallRouter(std::unique_ptr<OpenLibrary> library, DeviceInfo device, Serve serve);

  OpenLibrary* library() const { return library_.get(); }
  const DeviceInfo& device() const { return device_; }

  // Returns false only if no call with these sides is taken, whichever of M and N is which.
  bool mayTake(int64_t m, int64_t n, int64_t k) const { return sides_.mayAdmit(m, n, k); }
  const SideFilter& sides() const { return sides_; }
  Routing route(const Translation& translation, const CallKind& kind);

 private:
  struct MemoKey {
    CallKind kind;
    Shape shape;
  };

  Routing routeAnew(const Translation& translation, const CallKind& kind);
  Routing byVerdicts(const Translation& translation, const CallKind& kind, int64_t workspaceLimit);
  const char* whyNoVerdict(const Shape& shape) const;

  std::unique_ptr<OpenLibrary> library_;
  DeviceInfo device_;
  Serve serve_;
  Verdicts verdicts_;
  SideFilter sides_;
  Memo<MemoKey, Routing> routings_;
};

}  // namespace gemmtune
