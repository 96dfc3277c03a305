#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "base/process.h"
#include "base/text.h"

namespace gemmtune {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRedrawEvery(100);
constexpr std::chrono::seconds kLogEvery(30);

std::string describeTimeLeft(std::optional<double> seconds) {
  if (!seconds) return "";
  const auto whole = static_cast<long long>(std::ceil(*seconds));
  if (whole >= 3600) return fmt::format(", about {} h {} min left", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format(", about {} min {} s left", whole / 60, whole % 60);
  return fmt::format(", about {} s left", whole);
}

// A line that wraps cannot be redrawn.
size_t usableColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

// This avoids fmt::print, which throws when the terminal has gone.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console() {
  const std::string_view kind = environment("TERM");
  terminal_ = isatty(STDERR_FILENO) != 0 && !kind.empty() && kind != "dumb";
}

Console::~Console() { clear(); }

void Console::working(const std::string& what, std::optional<double> secondsLeft) {
  timeLeft_ = describeTimeLeft(secondsLeft);
  const auto waited = Clock::now() - lastShown_;
  if (terminal_ ? drawn_ && waited < kRedrawEvery : waited < kLogEvery) return;
  const std::string line = escapeControls(what) + timeLeft_;
  show(terminal_ ? "\r" + line.substr(0, usableColumns()) + "\033[K" : line + "\n");
  drawn_ = terminal_;
  lastShown_ = Clock::now();
}

void Console::finished(const std::string& what) {
  if (terminal_) return;
  show(escapeControls(what, "\n") + (timeLeft_ == describeTimeLeft(0) ? "" : timeLeft_) + "\n");
  lastShown_ = Clock::now();
}

void Console::notice(const std::string& text) {
  clear();
  show("notice: " + escapeControls(text, "\n\t") + "\n");
}

void Console::relay(const std::string& line) {
  clear();
  show(escapeControls(line, "\n\t") + "\n");
}

void Console::clear() {
  if (drawn_) show("\r\033[K");
  drawn_ = false;
}

}  // namespace gemmtune
