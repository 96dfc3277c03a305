#pragma once

#include "measure/arena.h"
#include "measure/operands.h"

namespace gemmtune {

// Works out every element in fp64 on the device, a block at a time, and compares.
class Reference {
 public:
  Reference(Device& device, const Probes& probes) : device_(device), probes_(probes) {}

  // The operands hold a case from withCheckInputs(), whose D is not empty. Each element of D is
  // also added to its line's entry in `lineSums`, if that is not null.
  Finding judge(const Operands& operands, LineSums* lineSums);

 private:
  Device& device_;
  const Probes& probes_;
  Arena scratch_{device_};
};

}  // namespace gemmtune
