#pragma once

#include <deque>
#include <string>
#include <vector>

#include "simulator/tma_model.h"
#include "simulator/waiters.h"

namespace gemmtune::test::simulation {

struct Block;
struct Lane;

// An mbarrier, and the asynchronous work that signals it. That work lands only when a lane waits
// here, no other lane can run, and the phase needs nothing else.
class Mbarrier {
 public:
  Mbarrier(Block& block, unsigned address, int arrivals)
      : block_(block), address_(address), arrivals_(arrivals), pending_(arrivals) {}

  // Faults unless the address holds an initialised one.
  static Mbarrier& at(Block& block, unsigned address);

  void arrive(int expectedBytes);
  // The arrival follows those of the lane's copies that have started, if there is a lane.
  void arriveLater(Lane* copier);
  void addLoad(const Box& box);
  void wait(unsigned parity);

  // Its block has ended, so nothing may be on its way.
  void requireIdle() const;
  std::string describe() const;

 private:
  struct LateArrival {
    Lane* copier;
    int64_t copies;
  };

  bool canLand() const;
  void land();
  void update();

  Block& block_;
  unsigned address_;
  int arrivals_, pending_;
  int64_t bytes_ = 0;  // the tx-count
  unsigned parity_ = 0;
  std::vector<Box> loads_;
  std::deque<LateArrival> lateArrivals_;
  Waiters waiters_;
};

}  // namespace gemmtune::test::simulation
