#pragma once

#include <sys/types.h>

#include <cstdint>

namespace gemmtune {

// Tells a signal that was sent to the whole process group from one that was sent to this process
// alone, which siginfo cannot. It keeps an idle child in the group, on which the first kind stays
// pending. The signals must be blocked for as long as the witness lives.
class SignalWitness {
 public:
  SignalWitness();
  ~SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;

  // Call this once for each signal that this process takes.
  bool groupGot(int signal);

 private:
  pid_t child_;
  uint64_t seen_ = 0;  // pending on earlier children, and not yet asked about
};

}  // namespace gemmtune
