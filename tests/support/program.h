// Running the gemmtune program as a user does.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/process.h"

namespace gemmtune::test {

// Only a program that hangs takes this long.
inline constexpr Seconds kHung(300);

struct Outcome {
  int status = 0;  // as a shell gives it
  std::string out, err;
};

// Returns the command that runEngine() runs. `environment` holds NAME=VALUE words.
Command engineCommand(const Command& arguments, const Command& environment = {});

Outcome runEngine(const Command& arguments, const Command& environment = {});

// All that the program writes to standard error, when that is a terminal.
std::string runEngineOnTerminal(const Command& arguments);

struct Signalled {
  std::string ending;  // in ChildProcess's words
  std::string log;     // both streams
};

// Sends the signal once the program has written a line that holds `cue`.
Signalled signalEngine(const Command& arguments, std::string_view cue, int signal);

// A config with one fp32 problem. The parts are in flow style, without their brackets.
struct TinyConfig {
  std::string globals;
  std::string type = "TransposeB: False";
  std::string fork = "PackB: [0, 1]";
  std::string sizes = "Exact: [32, 24, 1, 16], Exact: [17, 9, 2, 5]";

  // The entry of BenchmarkProblems.
  std::string problem() const;
  std::string text() const;
  std::filesystem::path file() const;
};

// In a new folder of the sandbox.
std::filesystem::path newFile(const std::string& name, std::string_view text);
std::filesystem::path newScript(std::string_view commands);

}  // namespace gemmtune::test
