#include "support/program.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

const std::filesystem::path kQuickCompiler = "tests/support/quick_compiler.sh";

// The script gets `first` as $0, and the engine's command line as "$@".
Command inShell(const std::string& script, const std::string& first, const Command& arguments,
                const Command& environment = {}) {
  Command command{"sh", "-c", script, first};
  const Command engine = engineCommand(arguments, environment);
  command.insert(command.end(), engine.begin(), engine.end());
  return command;
}

}  // namespace

Command engineCommand(const Command& arguments, const Command& environment) {
  Command command{"env", "--default-signal"};
  // A compiler of a test's own must neither be spared by the shared cache, nor add to it.
  if (std::ranges::any_of(environment,
                          [](auto& word) { return word.starts_with("GEMMTUNE_CXX="); })) {
    command.push_back("GEMMTUNE_CACHE=" + (sandbox() / "cache").string());
  } else if (std::getenv("GEMMTUNE_CXX") == nullptr) {
    command.push_back("GEMMTUNE_CXX=" + absolute(kQuickCompiler).string());
  }
  command.insert(command.end(), environment.begin(), environment.end());
  command.push_back(enginePath());
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Outcome runEngine(const Command& arguments, const Command& environment) {
  const TemporaryFolder streams;
  const CommandResult result = runCommand(
      inShell(R"("$@" >"$0/out" 2>"$0/err"; echo $?)", streams.path(), arguments, environment),
      kHung);
  if (result.failure) throw Error("{}", *result.failure);
  return {std::stoi(result.output), readFile(streams.path() / "out"),
          readFile(streams.path() / "err")};
}

std::string runEngineOnTerminal(const Command& arguments) {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (unlockpt(terminal.get()) != 0) throw Error("cannot open a pseudo-terminal");
  const ChildProcess child(
      inShell(R"(exec "$@" >/dev/null 2>"$0")", ptsname(terminal.get()), arguments, {"TERM=xterm"}),
      ChildProcess::Errors::Inherit);
  std::string shown;
  std::array<char, 4096> chunk;
  for (ssize_t count = 0; (count = ::read(terminal.get(), chunk.data(), chunk.size())) > 0;) {
    shown.append(chunk.data(), count);
  }
  return shown;
}

Signalled signalEngine(const Command& arguments, std::string_view cue, int signal) {
  ChildProcess child(inShell(R"(echo $$; exec "$@")", "sh", arguments),
                     ChildProcess::Errors::Capture);
  std::string line;
  child.readLine(line, kHung);
  const pid_t id = std::stoi(line);
  Signalled outcome;
  bool sent = false;
  ChildProcess::Event event{};
  while ((event = child.readLine(line, kHung)) == ChildProcess::Event::Line) {
    outcome.log += line + '\n';
    if (!sent && line.find(cue) != std::string::npos) sent = kill(id, signal) == 0;
  }
  outcome.ending = event == ChildProcess::Event::Closed ? child.wait().value_or("success") : "hung";
  return outcome;
}

std::string TinyConfig::problem() const {
  return fmt::format(
      "- - {{OperationType: GEMM, DataType: s, Batched: True, {}}}\n"
      "  - ForkParameters: [{}]\n"
      "    BenchmarkFinalParameters:\n"
      "    - ProblemSizes: [{}]\n",
      type, fork, sizes);
}

std::string TinyConfig::text() const {
  return fmt::format("LibraryLogic:\nGlobalParameters: {{{}}}\nBenchmarkProblems:\n{}", globals,
                     problem());
}

std::filesystem::path TinyConfig::file() const { return newFile("tiny.yaml", text()); }

std::filesystem::path newFile(const std::string& name, std::string_view text) {
  auto path = newFolder() / name;
  replaceFile(path, text);
  return path;
}

std::filesystem::path newScript(std::string_view commands) {
  auto path = newFile("script", fmt::format("#!/bin/sh\n{}\n", commands));
  permissions(path, std::filesystem::perms::owner_all);
  return path;
}

}  // namespace gemmtune::test
