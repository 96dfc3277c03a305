// AMX in software, for an x86-64 CPU that lacks it. There a tile instruction raises SIGILL, and the
// model decodes it and does what Intel's manual describes. So kernels run as they were compiled.
#pragma once

#include <csignal>
#include <optional>
#include <string>

namespace gemmtune::test {

// Makes AMX usable in every thread for as long as it lives: the CPU's own, or else the model.
class AmxScope {
 public:
  AmxScope();
  AmxScope(const AmxScope&) = delete;
  ~AmxScope();

  // On another kind of CPU, or where the system refuses the CPU's own.
  static std::optional<std::string> whyUnavailable();

  bool isModelled() const { return isModelled_; }

  // Why the CPU would have faulted since the last call, or nothing. The model skips such an
  // instruction.
  static std::string takeFault();

 private:
  bool isModelled_;
  struct sigaction earlier_{};
};

}  // namespace gemmtune::test
