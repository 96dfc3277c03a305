// What the parent asks of a worker, and what it answers: a line of JSON each way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gemm/case.h"
#include "measure/bench.h"

namespace gemmtune {

// What is checked or timed: a compiled recipe, or one algorithm of a vendor's library.
struct Implementation {
  std::string key;
  std::string recipe;  // encoded; empty for a peer
  std::vector<std::string> binaries;
  std::string peer;
  int algorithm = 0;
};

struct Request {
  enum class Action { Check, CheckEdges, CheckBits, Sample, ListAlgorithms };

  Action action = Action::Check;
  std::string probes;  // their binary's path
  Implementation implementation;
  Case subject;
  CheckInputs inputs = CheckInputs::Integers;
  TimingDemands demands;
  SampleKind sampleKind = SampleKind::Careful;
  Implementation reference;  // whose bits the implementation must give
};

// A worker's first reply, unasked, has its DeviceInfo as the text.
struct Reply {
  enum class Outcome { Done, Wrong, OutOfMemory, CacheChanged, Failed };

  Outcome outcome = Outcome::Done;
  std::string text;
  double number = 0;
};

std::string toLine(const Request& request);
std::string toLine(const Reply& reply);
Request requestFrom(std::string_view line);
Reply replyFrom(std::string_view line);

}  // namespace gemmtune
