#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

using Event = ChildProcess::Event;

CommandResult runScript(const std::string& script, Seconds limit = kHung) {
  return runCommand({"sh", "-c", script}, limit);
}

TEST_CASE("a command gives both its streams, and how it failed in words") {
  const CommandResult result = runScript("echo out; printf 'no newline' >&2");
  CHECK(result.output == "out\nno newline\n");
  CHECK_FALSE(result.failure);
  CHECK(runScript("exit 3").failure == "exit status 3");
  CHECK(runScript("kill -KILL $$").failure == "Killed");
  CHECK_THAT(runScript("sleep 1000", Seconds(0.1)).failure.value(), containing("no answer"));
  CHECK_THROWS_WITH(runCommand({sandbox() / "absent"}, kHung),
                    containing("absent: No such file or directory"));
}

TEST_CASE("no shell reads a command's words") {
  const std::string word = "a  b; $HOME `c` 'd\" *";
  CHECK(runCommand({"printf", "%s", word}, kHung).output == word + '\n');
}

TEST_CASE("long lines reach a child and come back, and writing to one that has gone is harmless") {
  ChildProcess child({"head", "-n", "2"}, ChildProcess::Errors::Inherit);
  const std::string longLine(50000, 'x');
  child.writeLine(longLine);
  child.writeLine("");
  std::string line;
  CHECK(child.readLine(line, kHung) == Event::Line);
  CHECK(line == longLine);
  CHECK(child.readLine(line, kHung) == Event::Line);
  CHECK(line.empty());
  CHECK(child.readLine(line, kHung) == Event::Closed);
  child.writeLine("too late");
  CHECK_FALSE(child.wait());
}

TEST_CASE("a child's own children end with it") {
  const auto pipe = newFolder() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  {
    ChildProcess child({"sh", "-c", R"(exec 3>"$0"; sleep 100 & echo started; wait)", pipe},
                       ChildProcess::Errors::Inherit);
    std::string line;
    REQUIRE(child.readLine(line, kHung) == Event::Line);
  }
  // The pipe hangs up when its last writer has gone.
  pollfd watched{reader.get(), POLLIN, 0};
  CHECK(poll(&watched, 1, 50000) == 1);
}

}  // namespace
}  // namespace gemmtune::test
