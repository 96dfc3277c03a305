#pragma once

#include <chrono>
#include <string>

#include "tune/observer.h"

namespace gemmtune {

// Progress and notices on standard error: one line that is redrawn on a terminal, plain lines in
// a log.
class Console : public Observer {
 public:
  Console();
  ~Console() override;

  void working(const std::string& what, std::optional<double> secondsLeft) override;
  void finished(const std::string& what) override;
  void notice(const std::string& text) override;
  void relay(const std::string& line) override;
  // Call this before printing anything else.
  void clear();

 private:
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point lastShown_ = std::chrono::steady_clock::now();
  std::string timeLeft_;
};

}  // namespace gemmtune
