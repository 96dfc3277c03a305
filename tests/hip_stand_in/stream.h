#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace stand_in {

using Commands = std::vector<std::function<void()>>;

// Nothing runs until the stream is waited for, so a missing wait gives wrong results.
struct Stream {
  Commands queued;
  std::optional<Commands> captured;
};

// Whatever it computes, a launch takes this long on the events' clock.
inline constexpr double kLaunchMilliseconds = 4;

// A launch of a library's own, which every release can capture.
void launchOn(void* stream, const std::function<void()>& kernel);

}  // namespace stand_in
