#pragma once

#include <optional>
#include <string>

namespace gemmtune {

// Hears how a run is getting on.
class Observer {
 public:
  virtual ~Observer() = default;
  // What is being done now. It comes often.
  virtual void working(const std::string& what, std::optional<double> secondsLeft) = 0;
  // A step that is done, and worth a line in a log.
  virtual void finished(const std::string& what) = 0;
  virtual void notice(const std::string& text) = 0;
};

}  // namespace gemmtune
