#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "runtime/shim/shim.h"

namespace gemmtune {

enum class BetaClass : uint8_t { Zero, One, Other };

// All that the speed of a call depends on, the vendor's or ours, but for its shape and its device.
// It has no padding, so that it can be hashed and compared as bytes.
struct CallKind {
  ProblemKey problemKey;
  uint64_t vendor;
  int64_t workspaceBytes;
  VendorSettings settings;
  int32_t threads;
  int32_t activation;
  std::array<uint8_t, 4> alignment;  // in bytes, up to 16, in the order of Operand
  BetaClass beta;
  bool alphaIsOne, inPlace, rowMajor;
};

CallKind kindOf(const Translation& translation, const Route& route);

// A library stores verdicts under this key, so changing the text makes the stored ones unreachable.
std::string verdictKeyOf(const CallKind& kind, std::string_view deviceName, int units);

}  // namespace gemmtune
