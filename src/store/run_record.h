// A finished run as a reader wants it: the winners, joined with what was measured around them.
// No Recipe is decoded, so a run of any age can be read.
#pragma once

#include <memory>

#include "store/results.h"

namespace gemmtune {

enum class Round { Final, Heat, Screen };

struct RunnerUp {
  std::shared_ptr<const Solution> candidate;
  Round round = Round::Final;  // the last in which it met the winner
  Measurement time, winnersTime;
};

struct Screening {
  std::shared_ptr<const Solution> candidate;
  double microseconds = 0;
};

// Every time here was taken at the full size. Candidates that failed anywhere are left out.
struct SizeRecord {
  std::string caseHash, recipeHash;
  Case subject;
  Solution winner;
  Measurement time;
  bool racedCropped = false;
  std::optional<PeerTimes> comparison;
  std::vector<RunnerUp> runnersUp;  // the closest first
  // This includes candidates that only met the winner in a heat or the final, as they do when an
  // earlier run has screened them. Their times are scaled by the winner's in that round.
  std::vector<Screening> screened;
  std::string method;      // of timing; times compare only within one
  std::string kernelsKey;  // of the winner's recipe and compiled kernels
};

// A candidate's first failure.
struct FailureRecord {
  std::string recipeKey, name;
  Case subject;  // of no size, if the failure was at none
  Measurement outcome;
};

struct RunRecord {
  DeviceInfo device;
  std::string finished;  // when the last measurement was taken: "YYYY-MM-DD HH:MM:SS", in UTC
  std::optional<MeasuredPeaks> peaks;
  std::vector<SizeRecord> sizes;
  std::vector<UntunedSize> untuned;
  std::vector<SpaceSummary> spaces;
  std::vector<FailureRecord> failures;
};

// `Winners` leaves out solutions, runners-up, screenings and failures.
enum class Detail { Winners, Everything };

// Returns nothing if no run has finished. Changes no file.
std::optional<RunRecord> readRunRecord(const std::filesystem::path& file, Detail detail);

}  // namespace gemmtune
