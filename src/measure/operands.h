#pragma once

#include <array>
#include <optional>
#include <string>

#include "gemm/call.h"
#include "gemm/case.h"
#include "measure/arena.h"
#include "measure/probes.h"

namespace gemmtune {

// Poison that lies before and after every operand and the workspace.
inline constexpr int64_t kGuardBytes = 256;

// The memory that one copy of a case's operands takes.
long double bytesOf(const Case& subject);

// Why a case cannot be measured on a device, if it cannot.
std::optional<std::string> whyNotMeasurable(const Case& subject, const DeviceInfo& device);

// A case's matrices on the device. Whatever is not an element of A, B or C is poison.
class Operands {
 public:
  // Successive launches take successive copies, so that their inputs are not in the cache.
  struct Rotation {
    int64_t bytes = 0;
    int64_t leastCopies = 1;
  };

  Operands(Device& device, const Probes& probes) : device_(device), probes_(probes) {}

  // All copies get the same content.
  void load(const Case& subject, Rotation rotation);

  // How many launches go by before an input is used again.
  int64_t copies() const { return copies_; }
  // Without workspace.
  Call call(int64_t turn) const;
  // The first copy; for A and B, after any transposing.
  MatrixView view(Operand operand) const;
  // Whether anything around or between the elements of D's first copy was written. Spoils D.
  bool wroteOutsideD() const;

 private:
  struct Region {
    MatrixLayout layout;
    int64_t start = 0;  // of the first copy's guard, in the arena
    int64_t lead = 0;   // from there to the first element
    int64_t copyBytes = 0;
    int64_t copies = 1;
  };

  const Region& region(Operand operand) const { return regions_[static_cast<size_t>(operand)]; }
  std::byte* address(Operand operand, int64_t turn) const;
  MatrixView storedView(Operand operand) const;
  void fill(Operand operand, Operand contentOf, Content content) const;

  Device& device_;
  const Probes& probes_;
  Arena arena_{device_};
  Case subject_;
  std::array<Region, 4> regions_;
  int64_t copies_ = 1;
};

}  // namespace gemmtune
