#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "gemm/call.h"
#include "gemm/case.h"
#include "measure/arena.h"
#include "measure/buffers.h"
#include "measure/probes.h"

namespace gemmtune {

// Poison that lies before and after every operand and the workspace.
inline constexpr int64_t kGuardBytes = 256;

// Returns the memory that one copy of a case's operands takes.
long double bytesOf(const Case& subject);

// Returns why a case cannot be measured on a device, if it cannot.
std::optional<std::string> whyNotMeasurable(const Case& subject, const DeviceInfo& device);

// A case's operands on the device. Whatever is not an element of an input is poison.
class Operands {
 public:
  // Successive launches take successive copies, so that their inputs are not in the cache.
  struct Rotation {
    int64_t bytes = 0;
    int64_t leastCopies = 1;
  };

  Operands(Device& device, const Probes& probes) : device_(device), probes_(probes) {}

  // All copies get the same content.
  void load(const Case& given, Rotation rotation);

  // Returns how many launches go by before an input is used again.
  int64_t copies() const { return copies_; }
  // Returns how many launches go by before the groups' lengths repeat. It divides copies().
  int64_t routings() const { return routings_; }
  // Returns the case as it is called, which for masked groups has their capacity as N.
  const Case& subject() const { return subject_; }
  // Returns the ends or counts of the first routing.
  const std::vector<int32_t>& groups() const { return groups_; }
  // The call has no workspace.
  Call call(int64_t turn) const;
  // Views the first copy. A and B are seen as op(A) and op(B).
  MatrixView view(Buffer buffer) const;
  // Returns whether anything around or between the elements of an output's first copy was written.
  // It spoils the output.
  bool wroteOutside(Buffer output) const;

 private:
  struct Region {
    BufferPlan plan;
    int64_t start = 0;  // of the first copy's guard, in the arena
    int64_t lead = 0;   // from there to the first element
    int64_t copyBytes = 0;
    int64_t copies = 1;
    int64_t tables = 0;  // where its arrays of pointers start, if it has them: one per copy
  };

  const Region& region(Buffer buffer) const { return regions_[static_cast<size_t>(buffer)]; }
  bool hasTables(Buffer buffer) const;
  std::byte* address(Buffer buffer, int64_t turn) const;
  void* argument(Buffer buffer, int64_t turn) const;
  MatrixView storedView(Buffer buffer) const;
  bool copiesOnHost() const;
  void fill(Buffer buffer) const;
  void writeTables(Buffer buffer) const;
  void writeGroups(const Case& given);
  BlockScales blockScales(Buffer buffer, int64_t turn) const;

  Device& device_;
  const Probes& probes_;
  Arena arena_{device_};
  Case subject_;
  std::array<Region, kBuffers.size()> regions_;
  int64_t copies_ = 1;
  int64_t routings_ = 1;
  int64_t groupsStart_ = 0;  // in the arena, where each routing has a row
  std::vector<int32_t> groups_;
};

}  // namespace gemmtune
