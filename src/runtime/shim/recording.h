// A table of a program's distinct calls, in a file that all its processes map and add to without a
// lock. The system keeps what was written however they end.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/shim/shim.h"

namespace gemmtune {

// The first of the calls that are alike. Its pointers only tell what was null, and the alignment.
struct CallSample {
  gemmtune_call call{};  // struct_size is 0 if the shim could not describe it
  uint64_t vendor = 0;
  DeviceId device;
  int threads = 0;
  int units = 0;
  int64_t workspaceBytes = 0;
  VendorSettings settings{};
  VendorAlgorithm algorithm{};
  bool hasAlgorithm = false;
  std::array<char, 128> deviceName{};
  std::array<char, 104> reason{};  // why it was passed on; empty if it was served
};

struct RecordedCall {
  CallSample sample;
  Vendor vendor;
  uint64_t count = 0;
  double microseconds = 0;                // of them all; 0 on a GPU
  std::vector<std::string> surroundings;  // of the vendor, as surroundingsOf() gave them

  // The route points into this sample.
  Route route() const;
};

struct Recorded {
  std::vector<RecordedCall> calls;  // in the order that they first came
  uint64_t lost = 0;                // calls that the table had no room for
};

class Recording {
 public:
  static constexpr const char* kVariable = "GEMMTUNE_RECORD";

  // These throw Error.
  static void create(const std::filesystem::path& path);
  explicit Recording(const std::filesystem::path& path);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Counts a call with the others that have its key. For the first, it gives a sample to be filled
  // and published.
  CallSample* count(uint64_t key, int64_t nanoseconds);
  void publish(CallSample& sample, const Vendor& vendor);

  Recorded read() const;

 private:
  struct Table;
  Table* table_;
};

}  // namespace gemmtune
