#pragma once

#include <dlfcn.h>
#include <ucontext.h>

#include <csetjmp>

#include "support/reserved_pages.h"

namespace gemmtune::test {

// A function with a stack of its own, which can stop part way and go on later. Switches are jumps,
// since swapcontext makes a system call each time.
class Fiber {
 public:
  // `body` must end by pausing, never by returning.
  explicit Fiber(void (*body)()) : body_(body) {
    stack_.open(0, kStackBytes);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack_.data(), .ss_size = kStackBytes};
    makecontext(&context, settle, 0);
    settling = this;
    if (_setjmp(caller_) == 0) setcontext(&context);
  }

  // Both return at the fiber's next pause.
  void restart() { jump(caller_, start_); }
  void resume() { jump(caller_, paused_); }

  void pause() { jump(paused_, caller_); }

 private:
  static constexpr int kStackBytes = 128 << 10;

  static void jump(std::jmp_buf& from, std::jmp_buf& to) {
    if (_setjmp(from) == 0) longJump(to, 1);
  }

  // The C library's own. AddressSanitizer's stand-in makes a system call, and allows one stack.
  static inline const auto longJump = reinterpret_cast<void (*)(std::jmp_buf, int)>(
      dlsym(dlopen("libc.so.6", RTLD_LAZY), "_longjmp"));

  static void settle() {
    Fiber* const volatile self = settling;
    if (_setjmp(self->start_) == 0) longJump(self->caller_, 1);
    self->body_();
  }

  static inline thread_local Fiber* settling = nullptr;

  void (*body_)();
  ReservedPages stack_{kStackBytes};
  std::jmp_buf start_, paused_, caller_;
};

}  // namespace gemmtune::test
