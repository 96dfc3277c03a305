#include "base/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/interrupt.h"

namespace gemmtune {

std::string_view environment(const char* name) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

ChildProcess::ChildProcess(const Command& command, Errors errors, Group group) : group_(group) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot start {}: {}", command.front(), std::strerror(errno));
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor childEnd(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, childEnd.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, childEnd.get(), STDOUT_FILENO);
  if (errors == Errors::Capture) {
    posix_spawn_file_actions_adddup2(&actions, childEnd.get(), STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group == Group::Own) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const int error = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot start {}: {}", command.front(), std::strerror(error));
}

ChildProcess::~ChildProcess() {
  if (id_ < 0) return;
  kill(group_ == Group::Own ? -id_ : id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void ChildProcess::writeLine(std::string_view line) {
  const std::string bytes = std::string(line) + '\n';
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

ChildProcess::Event ChildProcess::readLine(std::string& line, Seconds limit) {
  // Time is counted in short waits, so that a suspended run does not time out when it resumes.
  constexpr std::chrono::milliseconds kWait(100);
  while (unread_.find('\n') == std::string::npos) {
    throwIfInterrupted();
    if (limit <= Seconds::zero()) return Event::TimedOut;
    pollfd watched{socket_.get(), POLLIN, 0};
    if (poll(&watched, 1, kWait.count()) <= 0) {
      limit -= kWait;
      continue;
    }
    std::array<char, 16384> chunk;
    const ssize_t count = read(socket_.get(), chunk.data(), chunk.size());
    if (count <= 0 && unread_.empty()) return Event::Closed;
    unread_ += count > 0 ? std::string_view(chunk.data(), count) : "\n";
  }
  const size_t end = unread_.find('\n');
  line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return Event::Line;
}

std::optional<std::string> ChildProcess::wait() {
  int status = 0;
  waitpid(std::exchange(id_, -1), &status, 0);
  // A signal that was sent to the whole job is no failure of the child's.
  throwIfInterrupted();
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("exit status {}", WEXITSTATUS(status));
  return std::nullopt;
}

CommandResult runCommand(const Command& command, Seconds limit) {
  ChildProcess child(command, ChildProcess::Errors::Capture);
  CommandResult result;
  std::string line;
  ChildProcess::Event event{};
  while ((event = child.readLine(line, limit)) == ChildProcess::Event::Line) {
    result.output += line + '\n';
  }
  result.failure = event == ChildProcess::Event::Closed
                       ? child.wait()
                       : fmt::format("no answer in {:.0f} s", limit.count());
  return result;
}

}  // namespace gemmtune
