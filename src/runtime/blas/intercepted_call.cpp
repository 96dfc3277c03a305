#include "runtime/blas/intercepted_call.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "runtime/blas/passed_on_calls.h"
#include "runtime/blas/session.h"
#include "runtime/shim/settings.h"

namespace gemmtune {

bool InterceptedCall::isRuledOut(const BlasProduct& product) {
  const SideFilter* const filter = std::atomic_ref(binding_.filter).load();
  if (filter == nullptr) return false;
  if (SideFilter::volumeOf(product.m, product.n, product.k) >= filter->leastVolume()) {
    return !filter->mayAdmit(product.m, product.n, product.k);
  }
  if (!countsCalls()) routine_.openShortcut(binding_, filter->leastVolume());
  return true;
}

bool InterceptedCall::tryLibrary(const BlasProduct& product) {
  const SystemRoutine::Facts& facts = routine_.factsOf(binding_, caller_);
  CallThreads threads = facts.threads.forThisCall();
  Route route{.vendor = &facts.vendor, .threads = threads.count()};
  const std::atomic_ref known(binding_.filter);
  if (known.load() == nullptr) {
    if (const SideFilter* const found = filterFor(route)) known = found;
  }
  // Calls that are recorded have no filter, and those that are logged have one that admits all.
  const SideFilter* const filter = known.load();
  const bool remembers =
      filter != nullptr && filter->leastVolume() > 0 && product.batch == 1 && !product.byPointers;
  const PlainCall plain(&binding_, product, threads.count());
  if (remembers && plain.wasPassedOn()) return false;

  route.settings[blas_setting::kIntegerBits] = binding_.width == IntegerWidth::Bits64 ? 64 : 32;
  Dispatch& dispatch = attempt_.emplace(product, route).dispatch;
  if (remembers && !dispatch.takes()) plain.rememberPassedOn();
  if (threads.passOnReason() != nullptr && (!dispatch.takes() || dispatch.mayDecline())) {
    dispatch.withdraw(threads.passOnReason());
  }
  if (!dispatch.takes()) return false;
  const size_t bytes = dispatch.workspaceBytes();
  return dispatch.run(threadWorkspace(bytes), bytes, threads.lent());
}

bool InterceptedCall::run(const BlasProduct& product) {
  if (product.doesNothing()) return true;
  const bool ran = !isRuledOut(product) && tryLibrary(product);
  countCall(ran);
  return ran;
}

bool InterceptedCall::decline(const char* reason) {
  countCall(false);
  notePassedOn(routine_.factsOf(binding_, caller_).vendor, reason);
  return false;
}

bool InterceptedCall::refuse(void (*report)(const char* routine, int position), int position) {
  invalid_ = true;
  if (binding_.function != nullptr) return false;
  report(routine_.name(), position);
  return true;
}

void InterceptedCall::noteUnreadable() {
  decline("its integers may have 32 or 64 bits");
  static std::atomic_flag said;
  if (serveMode() == Serve::None || said.test() || said.test_and_set()) return;
  std::fprintf(
      stderr,
      "gemmtune: the program's %s may take 32-bit or 64-bit integers; passing its calls on\n",
      routine_.name());
}

void InterceptedCall::giveUp() const {
  std::fprintf(stderr,
               "gemmtune: GEMMTUNE_LIBRARY cannot serve a call of %s, and there is no other BLAS\n",
               routine_.name());
  std::abort();
}

}  // namespace gemmtune
