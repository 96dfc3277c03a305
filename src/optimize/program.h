// Running a user's program under the shims, as if nothing stood between it and its caller.
#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "base/process.h"
#include "optimize/places.h"
#include "runtime/shim/recording.h"

namespace gemmtune {

// What a program gets on top of this process's environment.
using Variables = std::map<std::string, std::string>;

// Returns the variables that preload the shims, ahead of whatever the user preloads.
Variables preloading(const Shims& shims);

// Takes the shims out of this process's LD_PRELOAD, where a user may have set them for a whole job.
// Our own children would otherwise time the shim as if it were the vendor.
void forgetPreloadedShims();

class NotStarted : public InputError {
 public:
  NotStarted(const std::string& program, int error);

  int status;  // 126 or 127, as in a shell
};

// The program takes this process's place. Throws NotStarted.
[[noreturn]] void becomeProgram(const Command& program, const Variables& variables);

struct ProgramRun {
  int exitStatus = 0;
  int signal = 0;      // the signal that ended it, or 0
  int stopSignal = 0;  // the last of SIGINT, SIGTERM and SIGHUP that came meanwhile
  double seconds = 0;
  Recorded recorded;

  bool failed() const { return exitStatus != 0 || signal != 0; }
  // Returns a text such as "exit status 3".
  std::string ending() const;
};

enum class ProgramOutput { Usual, ToStandardError };

// Runs the program to its end, and forwards the signals that it did not also receive. Throws
// NotStarted.
ProgramRun runRecorded(const Command& program, Variables variables, ProgramOutput output);

}  // namespace gemmtune
