#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"
#include "gemm/speed.h"
#include "measure/device_lock.h"
#include "nightly/history.h"
#include "nightly/night.h"
#include "nightly/slurm.h"
#include "report/report.h"
#include "tune/output/output_folder.h"
#include "tune/tuner_process.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

struct NightlyOptions {
  std::vector<std::filesystem::path> configs;
  std::filesystem::path output;
  DeviceChoice device;
  std::optional<std::string> budget;
  std::string search = "auto";
  std::vector<std::filesystem::path> from;
  int keep = 0;
  bool noCompare = false;
  std::vector<std::string> peers;
  bool fresh = false;
  bool slurm = false;
  int shards = 2;
  SlurmOptions jobs;
  bool wait = false;
  bool json = false;
};

// What Slurm's jobs run.
struct NightStepOptions {
  std::filesystem::path night;
  int shard = 1;
};

void checkTargetNames(const std::vector<fs::path>& configs) {
  std::set<std::string> names;
  for (const fs::path& config : configs) {
    const std::string name = config.stem();
    if (!canNameTarget(name)) {
      throw InputError("a night's target cannot be named after '{}'", config.string());
    }
    if (!names.insert(name).second) throw InputError("two of the targets are named {}", name);
  }
}

// Returns a device for each shard. A named device is not opened here: it may be on other machines,
// and one that cannot be used fails only its own shard.
std::vector<std::string> devicesOfShards(const NightlyOptions& options) {
  Console console;
  std::vector<std::string> devices =
      options.device.name ? devicesIn(*options.device.name)
                          : std::vector{openWorker(options.device, 0, console).device().text()};
  if (!options.slurm) return devices;
  if (devices.size() > 1) {
    throw InputError("under Slurm each shard has one device, so name one, such as {}", devices[0]);
  }
  if (!options.device.name && devices[0] == "cpu" && !options.jobs.gres.empty()) {
    throw InputError("there is no GPU here to go by, so name the nodes' device, such as cuda:0");
  }
  return std::vector(options.shards, devices[0]);
}

NightPlan planOf(const NightlyOptions& options) {
  NightPlan plan{.devices = devicesOfShards(options),
                 .budgetSeconds = options.budget ? parseDuration(*options.budget) : 0,
                 .search = options.search,
                 .keep = options.keep,
                 .compare = !options.noCompare};
  // A bare name is for the loader to find. Slurm's jobs start in another folder.
  for (const std::string& peer : options.peers) {
    plan.peers.push_back(peer.find('/') == peer.npos ? peer : fs::absolute(peer).string());
  }
  for (const fs::path& logic : options.from) plan.firstLogic.push_back(absolute(logic));
  return plan;
}

// What needs a person's attention has a line of its own.
void printTarget(const TargetSummary& target) {
  const auto& [name, outcome, carriedFrom, ratio, otherDevices] = target;
  const std::string carried =
      carriedFrom.empty() ? "" : fmt::format("; its logic of {} is carried forward", carriedFrom);
  fmt::print("{}: {} size(s) timed, {} with a new winner, {} unfinished\n", name,
             outcome.sizes.size(), outcome.replaced, outcome.unfinished);
  if (ratio > 0) {
    const auto compared =
        std::ranges::count_if(outcome.sizes, [](const TimedSize& size) { return size.ratio > 0; });
    fmt::print("ratio: {}: {:.3f}{} (the time of {} over ours; geometric mean of {})\n", name,
               ratio, ratioLabel(outcome.differentArithmetic), fmt::join(outcome.peers, " or "),
               compared);
  }
  for (const std::string& why : outcome.notCompared)
    fmt::print("not compared: {}: {}\n", name, why);
  for (const std::string& where : otherDevices) fmt::print("other device: {}: {}\n", name, where);
  for (const std::string& why : outcome.unconfirmed) fmt::print("unconfirmed: {}: {}\n", name, why);
  for (const std::string& why : outcome.failures)
    fmt::print("failed: {}: {}{}\n", name, why, carried);
  for (const std::string& why : outcome.busy) fmt::print("busy: {}: {}{}\n", name, why, carried);
  for (const TimedSize& size : outcome.sizes) {
    if (!size.slower) continue;
    const auto [m, n, batch, k] = size.size;
    fmt::print("regression: {}: {} took {:.1f} us, up {:.0f}% from {:.1f} us\n", name,
               describe(Shape{m, n, batch, k}), size.us, 100 * (size.us / size.earlierUs - 1),
               size.earlierUs);
  }
}

int tell(const Summary& summary, const fs::path& folder, bool json) {
  bool bad = false;
  for (const TargetSummary& target : summary.targets) {
    const Outcome& outcome = target.outcome;
    bad =
        bad || !outcome.failures.empty() || std::ranges::any_of(outcome.sizes, &TimedSize::slower);
    if (!json) printTarget(target);
  }
  fmt::print("{}", json ? recordText(summary) : fmt::format("night: {}\n", folder.string()));
  return bad ? kFailed : 0;
}

[[noreturn]] void failUnfinished(const Night& night) {
  std::vector<std::string> reasons = lostShards(night);
  if (reasons.empty()) reasons.emplace_back("its shards were not merged");
  throw Error("{} is unfinished: {}. The same command again runs only what is missing",
              night.folder.string(), fmt::join(reasons, "; "));
}

// Reports tonight's targets over the kept nights. A night without its report is still finished.
void reportNights(const Night& night, Console& console) {
  std::vector<fs::path> stores;
  for (const fs::path& kept : finishedNights(night.folder.parent_path())) {
    for (const NightTarget& target : night.plan.targets) {
      std::vector<fs::path> outputs = outputsWithHistory(kept / target.name);
      outputs.push_back(kept / target.name);
      for (const fs::path& output : outputs) {
        if (exists(storeIn(output))) stores.push_back(storeIn(output));
      }
    }
  }
  if (stores.empty()) return;
  try {
    console.relay("report: " + writeReport(stores, night.folder / kNightReportFile).string());
  } catch (const Error& error) {
    console.notice(fmt::format("there is no report: {}", error.what()));
  }
}

int conclude(const Night& night, bool json) {
  if (!lostShards(night).empty()) failUnfinished(night);
  Console console;
  const int status = tell(finishNight(night, console), night.folder, json);
  std::fflush(stdout);
  pruneNights(night, console);
  reportNights(night, console);
  return status;
}

int submit(const Night& night, const NightlyOptions& options, Descriptor lock) {
  const Submission jobs = submitNight(night, fs::read_symlink("/proc/self/exe"), options.jobs);
  lock = Descriptor();
  Console console;
  if (!jobs.shards.empty()) {
    console.notice(fmt::format("job {} tunes shard(s) {} of {}", jobs.arrayJob,
                               fmt::join(jobs.shards, ", "), night.shards()));
  }
  console.notice(fmt::format("job {} merges, and writes its verdict to {}", jobs.mergeJob,
                             (night.folder / "slurm/merge.log").string()));
  if (!options.wait) {
    if (options.json) {
      fmt::print("{{\"night\":\"{}\",\"merge_job\":{}}}\n", night.name(), jobs.mergeJob);
    }
    return 0;
  }
  waitForJobs(night.folder);
  const auto summary = readRecord<Summary>(night.folder / kSummaryFile);
  if (!summary) failUnfinished(night);
  return tell(*summary, night.folder, options.json);
}

int nightlyCommand(const NightlyOptions& options) {
  checkTargetNames(options.configs);
  NightPlan plan = planOf(options);
  // Children take paths as arguments, where a leading dash would make a flag.
  const fs::path root =
      options.output.string().starts_with('-') ? "." / options.output : options.output;
  makeOutputFolder(root);
  Descriptor lock = lockNights(root, WhenLocked::Refuse);
  if (const auto unfinished = unfinishedNight(root)) {
    if (const auto jobs = queuedJobs(*unfinished); !jobs.empty()) {
      throw Error("another night is running in {}, as Slurm job(s) {}", root.string(),
                  fmt::join(jobs, ", "));
    }
  }
  Console console;
  const Night night = beginNight(root, options.configs, std::move(plan), !options.fresh, console);
  if (options.slurm) return submit(night, options, std::move(lock));

  catchInterrupts();
  try {
    forEachShard(night.shards(), console,
                 [&](int shard, Observer& shared) { runShard(night, shard, shared); });
  } catch (const Interrupted&) {
    console.notice(fmt::format("stopped. To resume this night, run the same command again{}",
                               options.fresh ? ", without --fresh or FRESH=1" : ""));
    throw;
  }
  return conclude(night, options.json);
}

int nightShardCommand(const NightStepOptions& options) {
  catchInterrupts();
  Console console;
  const Night night = Night::open(options.night);
  // Slurm binds a job to its cores only with a task plugin. Without one, the shards on a node would
  // each take all of them, and so wait for each other.
  const char* allotted = std::getenv("SLURM_CPUS_ON_NODE");
  const Descriptor cores = allotted != nullptr && night.plan.devices.front() == "cpu"
                               ? bindToOwnCores(std::strtoul(allotted, nullptr, 10))
                               : Descriptor();
  runShard(night, options.shard, console);
  return 0;
}

int nightMergeCommand(const NightStepOptions& options) {
  const Night night = Night::open(options.night);
  const Descriptor lock = lockNights(night.folder.parent_path(), WhenLocked::Wait);
  return conclude(night, false);
}

void addSlurm(CLI::App& command, NightlyOptions& options) {
  CLI::Option* slurm = command.add_flag("--slurm", options.slurm, "Run the shards as Slurm jobs");
  // Slurm's arrays end at index 1,000 unless a site says otherwise.
  command.add_option("--shards", options.shards, "How many jobs share the sizes")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str()
      ->needs(slurm);
  command.add_option("--partition", options.jobs.partition, "Slurm's partition")->needs(slurm);
  command.add_option("--gres", options.jobs.gres, "Each shard's GPU; by default gpu:1")
      ->needs(slurm);
  command.add_option("--time", options.jobs.time, "Slurm's time limit for each job")->needs(slurm);
  command
      .add_option("--sbatch", options.jobs.others, "Another option for sbatch: --sbatch=--qos=low")
      ->allow_extra_args(false)
      ->needs(slurm);
  command.add_flag("--wait", options.wait, "Wait for the jobs, and give the night's exit status")
      ->needs(slurm);
}

}  // namespace

void addNightlyCommand(CLI::App& app, Action& action) {
  const auto [nightly, night] =
      addCommand(app, action, "nightly",
                 "Tune configs into a dated folder, starting from the last night", nightlyCommand);
  nightly->add_option("configs", night->configs, "The targets")->required();
  nightly->add_option("-o,--output", night->output, "The folder of nights")->required();
  addDevice(*nightly, night->device)
      ->description("cpu, cuda:N or hip:N, or several with commas; by default a GPU, else the CPU");
  nightly->add_option("--budget", night->budget, "For all the targets together: 30s, 10m or 8h");
  nightly->add_option("--search", night->search, "As for tune")
      ->check(CLI::IsMember({"auto", "exhaustive", "guided"}))
      ->capture_default_str();
  nightly->add_option("--from", night->from, "Logic to start from where no earlier night has any")
      ->check(CLI::ExistingPath)
      ->allow_extra_args(false);
  nightly->add_option("--keep", night->keep, "Remove all but this many nights")
      ->check(CLI::Range(1, 100000));
  CLI::Option* alone = nightly->add_flag("--no-compare", night->noCompare,
                                         "Do not time the winners beside the vendor's library");
  nightly->add_option("--peer", night->peers, "As for compare")
      ->allow_extra_args(false)
      ->excludes(alone);
  nightly->add_flag("--fresh", night->fresh, "Start a new night, even if the last is unfinished");
  addSlurm(*nightly, *night);
  nightly->add_flag("--json", night->json, "Report in JSON");

  // A night runs these commands itself. --help does not list them.
  const auto [shard, sharding] = addCommand(app, action, "night-shard", "", nightShardCommand);
  shard->group("")->add_option("night", sharding->night)->required();
  shard->add_option("shard", sharding->shard)->required();
  const auto [merge, merging] = addCommand(app, action, "night-merge", "", nightMergeCommand);
  merge->group("")->add_option("night", merging->night)->required();
}

}  // namespace gemmtune
