#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gemmtune::test::simulation {

struct Warp;
using LaneMask = uint64_t;

// The lanes that wait at one barrier.
class Waiters {
 public:
  void addRunningLane();
  // Makes them ready, and forgets them.
  void wake();
  // Lets them run once no other lane can.
  void wakeWhenIdle() const;

 private:
  std::vector<std::pair<Warp*, LaneMask>> warps_;
};

}  // namespace gemmtune::test::simulation
