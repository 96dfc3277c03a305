// What stays of an output folder's results when another run writes there.
#pragma once

#include "store/results.h"
#include "tune/plan/incumbents.h"
#include "tune/sweep/sweep.h"

namespace gemmtune {

struct EarlierOutputs {
  std::vector<LogicFile> logic;  // for a size in two files, the later file wins
  std::optional<FinishedRun> run;
};

// Sets each problem's `earlierWinners`, if the run was on this model of device.
void addEarlierWinners(Plan& plan, const FinishedRun& run, const DeviceInfo& device);

// A problem's results, as they are written.
struct JoinedResults {
  Logic logic;
  std::vector<Winner> winners;
  // This counts earlier results that would be lost, since one logic cannot mix devices.
  size_t ofOtherDevices = 0;
  std::string otherDevice;  // the device of the first such result
  size_t withdrawn = 0;     // earlier rows whose very binaries have now given a wrong result
};

// Earlier results are kept for sizes that have no winner, belong to other shards, or had only the
// general kernel to try, and for all sizes if the whole problem failed. `result.kept` lists them.
JoinedResults joinWithEarlier(ProblemResult& result, const EarlierOutputs& earlier,
                              const Config& config, const DeviceInfo& device);

}  // namespace gemmtune
