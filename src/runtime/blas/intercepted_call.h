#pragma once

#include <optional>
#include <utility>

#include "runtime/blas/blas_product.h"
#include "runtime/blas/system_blas.h"
#include "runtime/shim/shim.h"

namespace gemmtune {

// One call of one of our routines, and the way from it to the system's.
class InterceptedCall {
 public:
  // `caller` is the address that the routine returns to.
  InterceptedCall(SystemRoutine& routine, const void* caller)
      : routine_(routine), binding_(routine.bindingFor(caller)), caller_(caller) {}

  const void* caller() const { return caller_; }
  IntegerWidth width() const { return binding_.width; }
  bool hasOtherBlas() const { return routine_.functionOf(binding_) != nullptr; }

  // Gives the arguments to the system's routine as they came, unless `serve` returns true.
  template <typename Serve, typename... Arguments>
  void serveOrPassOn(const Serve& serve, Arguments... arguments) {
    if (!passingOn) {
      if (binding_.width == IntegerWidth::Unknown) {
        noteUnreadable();
      } else if (serve()) {
        return;
      }
    }
    void* const function = routine_.functionOf(binding_);
    if (function == nullptr) giveUp();
    // A program's xerbla_ may never return.
    const bool before = std::exchange(passingOn, passingOn || !invalid_);
    reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
    passingOn = before;
  }

  // These return false, with nothing touched, if the call is to be passed on.
  bool run(const BlasProduct& product);
  bool decline(const char* reason);
  // The program's BLAS, if it has one, reports errors in its own way and its own integers.
  bool refuse(void (*report)(const char* routine, int position), int position);

  // Ends the program at a call that nothing can serve, since returning would give a wrong result.
  [[noreturn]] void giveUp() const;

 private:
  // The system's cblas_?gemm may call ?gemm_, which is ours again.
  static constinit inline thread_local bool passingOn = false;

  // It lasts until the system's routine has returned, since it times that.
  struct Attempt {
    Attempt(const BlasProduct& product, const Route& given)
        : call(product.described()), route(given), dispatch(call, route) {}

    gemmtune_call call;
    Route route;
    Dispatch dispatch;
  };

  bool isRuledOut(const BlasProduct& product);
  bool tryLibrary(const BlasProduct& product);
  void noteUnreadable();

  SystemRoutine& routine_;
  const SystemRoutine::Binding& binding_;
  const void* caller_;
  bool invalid_ = false;
  std::optional<Attempt> attempt_;
};

}  // namespace gemmtune
