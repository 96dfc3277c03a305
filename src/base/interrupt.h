// Ctrl-C as an exception, thrown wherever the program waits.
#pragma once

#include <exception>

namespace gemmtune {

struct Interrupted : std::exception {
  explicit Interrupted(int signalNumber) : signal(signalNumber) {}
  const char* what() const noexcept override { return "interrupted"; }

  int signal;
};

// From now on SIGINT, SIGTERM and SIGHUP make throwIfInterrupted() throw, unless they are ignored.
void catchInterrupts();

void throwIfInterrupted();

}  // namespace gemmtune
