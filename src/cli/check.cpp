#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "cli/commands.h"
#include "tune/plan/estimate.h"
#include "tune/plan/plan.h"
#include "tune/plan/proposals.h"
#include "tune/plan/spaces.h"
#include "tune/search/allowance.h"

namespace gemmtune {
namespace {

struct CheckOptions {
  std::filesystem::path config;
  ReadOptions reading;
  DeviceChoice device;
  std::optional<std::string> architecture;
  std::optional<std::string> builtinLevel;
  bool json = false;
};

struct GroupSummary {
  size_t problemIndex, groupIndex;
  const Problem& problem;
  const Group& group;
  std::vector<std::string> unsupported;
  Expansion expansion;
  long double largestBytes = 0;
  Estimate estimate;
  bool leftToGeneral = false;

  bool isGuided() const {
    return group.shortlist != 0 ? group.shortlist > kLargestExhaustiveShortlist
                                : expansion.candidates > kLargestExhaustiveSpace;
  }
  double seconds() const {
    return isGuided() ? estimate.guidedSeconds : estimate.exhaustiveSeconds;
  }
};

GroupSummary summarise(const Config& config, size_t problemIndex, size_t groupIndex,
                       const Target& target) {
  const Problem& problem = config.problems[problemIndex];
  const Group& group = problem.groups[groupIndex];
  GroupSummary summary{problemIndex, groupIndex, problem, group,
                       unsupportedFeatures(problem, group)};
  if (summary.unsupported.empty()) {
    summary.expansion = expand(group, problem.type, target, [](const Solution&) {});
    summary.leftToGeneral = isLeftToGeneral(group, problem.type, target);
    summary.estimate = estimateTuning(problem.type, group, summary.expansion, target);
  }
  for (const Shape& shape : group.sizes) {
    summary.largestBytes = std::max(summary.largestBytes,
                                    bytesOf(caseOf(problem.type, group, shape, config.settings)));
  }
  return summary;
}

Json toJson(const GroupSummary& summary) {
  Json sizes = Json::array();
  for (const Shape& shape : summary.group.sizes) {
    sizes.push_back(
        {shape.m, shape.n, shape.batch, shape.k, shape.d.ld, shape.c.ld, shape.a.ld, shape.b.ld});
  }
  return {{"problem", summary.problemIndex},
          {"group", summary.groupIndex},
          {"operation", summary.problem.operation},
          {"supported", summary.unsupported.empty()},
          {"unsupported", summary.unsupported},
          {"permutations", summary.group.permutations},
          {"candidates", summary.expansion.candidates},
          {"general_only", summary.leftToGeneral},
          {"kernels", summary.expansion.kernels},
          {"rejections", summary.expansion.rejections},
          {"overridden", summary.expansion.overridden},
          {"largest_bytes", static_cast<double>(summary.largestBytes)},
          {"search", summary.isGuided() ? "guided" : "exhaustive"},
          {"estimated_seconds", summary.seconds()},
          {"exhaustive_seconds", summary.estimate.exhaustiveSeconds},
          {"sizes", sizes}};
}

void print(const GroupSummary& summary) {
  const Group& group = summary.group;
  const Expansion& expansion = summary.expansion;
  fmt::print("problem {}, group {}: {} ({})\n", summary.problemIndex, summary.groupIndex,
             summary.problem.operation, group.where);
  if (!summary.unsupported.empty()) {
    fmt::print("  not supported: {}\n", fmt::join(summary.unsupported, ", "));
    return;
  }
  fmt::print("  permutations: {}, candidates: {}, kernels: {}\n", group.permutations,
             expansion.candidates, expansion.kernels);
  for (const auto& [reason, count] : expansion.rejections) {
    fmt::print("  {} rejected: {}\n", count, reason);
  }
  for (const auto& [line, count] : expansion.overridden)
    fmt::print("  {} overridden: {}\n", count, line);
  if (expansion.candidates == 0) {
    fmt::print("  {}\n", summary.leftToGeneral ? "only the general kernel is left, which is slow"
                                               : "no candidate is left to tune");
  }
  fmt::print("  sizes: {} ({} distinct); the largest needs {:.1f} MiB\n", group.sizes.size(),
             std::set(group.sizes.begin(), group.sizes.end()).size(),
             static_cast<double>(summary.largestBytes) / (1 << 20));
  fmt::print("  tuning takes roughly {} ({})\n", describeDuration(summary.seconds()),
             summary.isGuided() ? fmt::format("guided; exhaustive: {}",
                                              describeDuration(summary.estimate.exhaustiveSeconds))
                                : "exhaustive");
}

int checkCommand(const CheckOptions& options) {
  Config config = readConfig(options.config, options.reading);
  Console console;
  console.notices(config.notices);
  std::optional<DeviceInfo> device;
  if (!options.architecture)
    device = openWorker(options.device, config.settings.device, console).info();
  const Target target = device ? device->target : targetOfFlag(*options.architecture);
  resolveSpaces(config, device.value_or(absentDevice(target)), options.builtinLevel);
  noteWhatIsIgnored(config, target, console);

  Json groups = Json::array();
  bool supported = true;
  for (size_t problem = 0; problem < config.problems.size(); ++problem) {
    for (size_t group = 0; group < config.problems[problem].groups.size(); ++group) {
      const GroupSummary summary = summarise(config, problem, group, target);
      supported = supported && summary.unsupported.empty();
      if (options.json) {
        groups.push_back(toJson(summary));
      } else {
        print(summary);
      }
      if (device && summary.largestBytes > device->memoryBytes) {
        console.notice(fmt::format(
            "{}: a size needs {:.0f} bytes of memory and will be skipped; the device has {}",
            summary.group.where, summary.largestBytes, device->memoryBytes));
      }
    }
  }
  if (options.json) {
    const Json report{{"architecture", target.architecture},
                      {"dialect", nameOf(config.dialect)},
                      {"no_effect", keysWithoutEffect(config, target)},
                      {"groups", groups}};
    printJson(report);
  }
  return supported ? 0 : kFailed;
}

}  // namespace

void addCheckCommand(CLI::App& app, Action& action) {
  const auto [check, checking] =
      addCommand(app, action, "check", "Show a config's plan, with no compiling", checkCommand);
  addFiles(*check, checking->config, checking->reading, nullptr);
  check->add_option("--arch", checking->architecture, "Such as sm_90, gfx942 or avx2; no device")
      ->excludes(addDevice(*check, checking->device));
  addReading(*check, checking->reading);
  addBuiltin(*check, checking->builtinLevel);
  check->add_flag("--json", checking->json, "Report in JSON");
}

}  // namespace gemmtune
