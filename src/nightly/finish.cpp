#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "nightly/history.h"
#include "nightly/night.h"
#include "nightly/slowdowns.h"
#include "nightly/tuned_shard.h"
#include "tune/kept/kept_kernels.h"
#include "tune/output/merge.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

// The shards that ran on one model of device. Under Slurm, nodes and core counts can differ.
struct DeviceShare {
  std::string device;
  std::string method;
  std::vector<fs::path> parts;
  std::vector<TimedSize> sizes;
  fs::path output;
};

void addOutcome(const Outcome& one, const std::string& label, Outcome& all) {
  for (const auto lines :
       {&Outcome::failures, &Outcome::busy, &Outcome::unconfirmed, &Outcome::notCompared}) {
    for (const std::string& line : one.*lines) (all.*lines).push_back(label + line);
  }
  std::ranges::copy(one.wrongIncumbents, std::back_inserter(all.wrongIncumbents));
  for (const std::string& peer : one.peers) {
    if (std::ranges::count(all.peers, peer) == 0) all.peers.push_back(peer);
  }
  if (all.method.empty()) all.method = one.method;
  all.differentArithmetic = all.differentArithmetic || one.differentArithmetic;
  all.replaced += one.replaced;
  all.unfinished += one.unfinished;
}

class TargetFinisher {
 public:
  TargetFinisher(const Night& night, const std::string& target)
      : night_(night), target_(target), summary_{target} {}

  TargetSummary finish() {
    gatherShards();
    for (DeviceShare& share : shares_) {
      merge(share);
      succeeds([&] { writeHistory(share); });
      std::ranges::copy(share.sizes, std::back_inserter(outcome().sizes));
    }
    succeeds([&] { completeLogic(); });
    // Earlier logic, and shards that never tried the wrong incumbents, may have brought them back.
    for (const DeviceShare& share : shares_) {
      succeeds([&] { withdrawSolutions(outcome().wrongIncumbents, share.output); });
    }
    summary_.ratio = meanRatioOf(outcome().sizes);
    return summary_;
  }

 private:
  Outcome& outcome() { return summary_.outcome; }
  bool fellShort() { return !outcome().failures.empty() || !outcome().busy.empty(); }

  // A damaged file must not cost the other targets' night.
  bool succeeds(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      outcome().failures.emplace_back(error.what());
      return false;
    }
  }

  // The first share has the target's own folder. It is the last night's model, or else the one
  // that most shards had.
  void gatherShards() {
    for (int shard = 1; shard <= night_.shards(); ++shard) {
      const Outcome one = readRecord<Outcome>(night_.outcomeFile(target_, shard)).value();
      addOutcome(one,
                 night_.shards() > 1 ? fmt::format("shard {}/{}: ", shard, night_.shards()) : "",
                 outcome());
      // A lone shard's folder is the target's, whether or not its device opened.
      if (one.device.empty() && night_.shards() > 1) continue;
      auto share = std::ranges::find(shares_, one.device, &DeviceShare::device);
      if (share == shares_.end()) share = shares_.insert(share, {one.device});
      if (share->method.empty()) share->method = one.method;
      share->parts.push_back(night_.outputOf(target_, shard));
      std::ranges::copy(one.sizes, std::back_inserter(share->sizes));
    }
    if (shares_.empty()) shares_.emplace_back();
    succeeds([&] { last_ = earlierResults(night_, target_, ""); });
    std::ranges::stable_sort(shares_, std::greater(), [&](const DeviceShare& share) {
      return std::pair(last_ && last_->history.device == share.device, share.parts.size());
    });
    outcome().device = shares_.front().device;
    shares_.front().output = night_.folder / target_;
    for (int index = 1; index < std::ssize(shares_); ++index) {
      DeviceShare& share = shares_[index];
      share.output = otherDeviceFolder(shares_.front().output, index + 1);
      create_directories(share.output);
      summary_.otherDevices.push_back(fmt::format("{} shard(s) ran on {}, and are merged in {}",
                                                  share.parts.size(), share.device,
                                                  share.output.filename().string()));
    }
  }

  // With no results at all, even another model's logic is better than none.
  std::optional<EarlierResults> earlierFor(const DeviceShare& share) {
    std::optional<EarlierResults> earlier;
    succeeds([&] { earlier = earlierResults(night_, target_, share.device); });
    const bool isEmpty = share.sizes.empty() && std::ranges::none_of(share.parts, hasLogic);
    return !earlier && isEmpty && &share == &shares_.front() ? last_ : earlier;
  }

  void merge(DeviceShare& share) {
    const auto earlier = earlier_[&share] = earlierFor(share);
    const auto carried = earlier && fellShort() ? std::optional(earlier->output) : std::nullopt;
    if (!carried && share.parts == std::vector{share.output}) return;
    // A program may load the latest night's library, which holds this very logic.
    if (carried && exists(*carried / kLibraryFile) && outcome().wrongIncumbents.empty() &&
        std::ranges::none_of(share.parts, hasLogic)) {
      succeeds(
          [&] { replaceFile(share.output / kLibraryFile, readFile(*carried / kLibraryFile)); });
    }
    if (!succeeds([&] { mergeOutputs(carried, share.parts, share.output); })) {
      share.sizes.clear();
      if (!earlier || !succeeds([&] { mergeLogicAndKernels({earlier->output}, share.output); })) {
        return;
      }
    } else if (!carried) {
      return;
    }
    if (summary_.carriedFrom.empty()) summary_.carriedFrom = earlier->night;
  }

  void writeHistory(const DeviceShare& share) {
    EarlierResults times = earlier_.at(&share).value_or(EarlierResults{.history = {share.device}});
    if (!share.sizes.empty()) {
      // An outcome may lack its method, which is then read from the winners.
      times = earlierTimes(night_, target_, share.device,
                           share.method.empty() ? methodOfWinners(share.output) : share.method);
    }
    addToHistory(share.sizes, times.history);
    if (times.history.sizes.empty() && !hasLogic(share.output)) return;
    replaceFile(share.output / kHistoryFile, recordText(times.history));

    // The next night looks for its reference kernels here, whether or not they won tonight.
    Logic references;
    for (const auto& [key, recent] : times.history.sizes) {
      references.solutions.emplace_back().fingerprint = recent.kernels;
    }
    for (const fs::path& part : share.parts) copyKeptKernels(references, part, share.output);
    if (!times.output.empty()) copyKeptKernels(references, times.output, share.output);
  }

  // The target's logic gets the sizes that went to other devices, or that its own never reached.
  void completeLogic() {
    const DeviceShare& first = shares_.front();
    const bool isPartial = shares_.size() > 1 || fellShort() || outcome().unfinished > 0;
    if (!isPartial) return;
    if (const auto& own = earlier_.at(&first); own && shares_.size() > 1) {
      adoptMissingRows(own->output, first.output);
    }
    for (size_t index = 1; index < shares_.size(); ++index) {
      adoptMissingRows(shares_[index].output, first.output);
    }
    if (last_ && last_->history.device != first.device) {
      adoptMissingRows(last_->output, first.output);
    }
  }

  const Night& night_;
  std::string target_;
  TargetSummary summary_;
  std::vector<DeviceShare> shares_;
  std::optional<EarlierResults> last_;  // on any device
  std::map<const DeviceShare*, std::optional<EarlierResults>> earlier_;
};

}  // namespace

std::vector<std::string> lostShards(const Night& night) {
  std::vector<std::string> lines;
  for (int shard = 1; shard <= night.shards(); ++shard) {
    std::vector<std::string> names;
    for (const NightTarget& target : night.targetsLeft(shard)) names.push_back(target.name);
    if (names.empty()) continue;
    lines.push_back(fmt::format("shard {}/{} did not finish {}", shard, night.shards(),
                                fmt::join(names, ", ")));
  }
  return lines;
}

Summary finishNight(const Night& night, Observer& observer) {
  Summary summary{night.name()};
  for (const NightTarget& target : night.plan.targets) {
    summary.targets.push_back(TargetFinisher(night, target.name).finish());
  }
  pointLatestAt(night, observer);
  replaceFile(night.folder / kSummaryFile, recordText(summary));
  return summary;
}

}  // namespace gemmtune
