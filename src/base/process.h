#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace gemmtune {

using Seconds = std::chrono::duration<double>;
using Command = std::vector<std::string>;

// Returns an environment variable. It is empty if it is not set, or if the program runs with
// privileges.
std::string_view environment(const char* name);

// A program run without a shell. One socket is its standard input and output. It ends with this
// object.
class ChildProcess {
 public:
  enum class Errors { Inherit, Capture };
  // Ctrl-C and Ctrl-Z do not reach a process group of its own, and the whole of one is ended.
  enum class Group { Own, Parents };
  enum class Event { Line, Closed, TimedOut };

  ChildProcess(const Command& command, Errors errors, Group group = Group::Own);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // If the child has gone, the next read says so.
  void writeLine(std::string_view line);
  // Throws Interrupted.
  Event readLine(std::string& line, Seconds limit);
  // Call this after Closed. It returns nothing for a success, and otherwise text such as "exit
  // status 1".
  std::optional<std::string> wait();

 private:
  pid_t id_ = -1;
  Group group_;
  Descriptor socket_;
  std::string unread_;
};

struct CommandResult {
  std::optional<std::string> failure;
  std::string output;  // standard output and standard error
};

// Throws Error if the program cannot be started.
CommandResult runCommand(const Command& command, Seconds limit);

}  // namespace gemmtune
