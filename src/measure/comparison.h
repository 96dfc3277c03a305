#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "measure/worker_client.h"

namespace gemmtune {

// Where one launch takes longer, a checked run is the warm-up for two timed ones.
inline constexpr double kSlowLaunchMicroseconds = 200000;
inline constexpr int kSlowSamples = 2;
inline constexpr int kFinalSamples = 7;

// Ours is at fault, and not the peer or the machine.
class WinnerFailed : public Error {
 public:
  WinnerFailed(Status outcome, const std::string& text) : Error("{}", text), status(outcome) {}

  Status status;
};

struct Comparison {
  Measurement ours;
  // This is the fastest of the peers' algorithms that gave the right result, if any did.
  std::optional<Measurement> best;
  std::string bestPeer;
  std::vector<std::string> peers;  // all that were asked
  // This is the first library's own first choice.
  std::optional<Measurement> firstChoice;
  std::vector<std::string> notices;
};

// Times a winner and the peers in alternation, on the same buffers, after checking each of them.
// `microseconds` is what the winner is known to take. Throws WinnerFailed, or Error if a peer
// cannot be used.
Comparison compareWithPeers(WorkerClient& worker, const Implementation& winner, double microseconds,
                            const Case& tuned, const TimingDemands& demands,
                            const std::vector<std::string>& libraries);

}  // namespace gemmtune
