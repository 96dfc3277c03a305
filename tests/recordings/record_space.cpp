// Times every candidate of a config's one problem at every size, for searches to be replayed on.
// Usage: record_space ENGINE DEVICE CONFIG FILE. support/recording.h describes the file.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/files.h"
#include "base/hash.h"
#include "formats/config/read_config.h"
#include "gemm/encoding.h"
#include "measure/worker_client.h"
#include "select/launch_plan.h"
#include "tune/plan/plan.h"

namespace gemmtune {
namespace {

constexpr size_t kTimedAgain = 20;
constexpr int kCarefulSamples = 3;
constexpr int kScoringSamples = 7;

void timeBestAgain(WorkerClient& worker, const std::vector<Implementation>& implementations,
                   const Case& subject, const std::vector<double>& screens,
                   std::vector<std::string>& cells) {
  std::vector<size_t> ids(screens.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::erase_if(ids, [&](size_t id) { return std::isinf(screens[id]); });
  std::ranges::sort(ids, {}, [&](size_t id) { return screens[id]; });
  ids.resize(std::min(ids.size(), kTimedAgain));
  std::vector<Implementation> best(ids.size());
  std::ranges::transform(ids, best.begin(), [&](size_t id) { return implementations[id]; });
  for (const int samples : {kCarefulSamples, kScoringSamples}) {
    const auto times = worker.time(best, subject, {}, samples, SampleKind::Careful);
    for (size_t place = 0; place < ids.size(); ++place) {
      cells[ids[place]] += fmt::format("/{:.4g}", times[place].median());
    }
  }
}

void record(const WorkerOptions& options, DeviceId device, const char* configFile,
            const char* file) {
  const Config config = readConfig(configFile, {});
  WorkerClient worker(device, options);
  const Plan plan = makePlan(config, worker.info().target);
  const ProblemPlan& problem = plan.problems.at(0);
  const auto searched = std::span(problem.candidates).first(problem.general());

  std::set<std::string> sources;
  for (const Solution& candidate : searched) {
    for (const Pass& pass : candidate.recipe.passes) sources.insert(pass.kernel);
  }
  const CompiledKernels kernels = worker.cache().compile(sources);
  std::vector<Implementation> implementations;
  std::vector<std::string> lines;
  for (const Solution& candidate : searched) {
    implementations.push_back(implementationOf(candidate.recipe, kernels));
    lines.push_back(hashOf(candidate.name).substr(0, 8));
  }

  const Group& group = *problem.groups.at(0).group;
  for (const Shape& shape : group.sizes) {
    const Case subject = caseOf(problem.problem->type, group, shape, config.settings);
    std::vector<double> screens(searched.size(), INFINITY);
    std::vector<std::string> cells(searched.size(), "-");
    for (size_t id = 0; id < searched.size(); ++id) {
      if (whyNotServed(searched[id].recipe, shape, worker.info())) continue;
      const Measurement time =
          worker.time({implementations[id]}, subject, {}, 1, SampleKind::Rough)[0];
      if (!time.ok()) continue;
      screens[id] = time.median();
      cells[id] = fmt::format("{:.4g}", screens[id]);
    }
    timeBestAgain(worker, implementations, subject, screens, cells);
    for (size_t id = 0; id < searched.size(); ++id) lines[id] += ' ' + cells[id];
    DeviceInfo info = worker.info();
    info.uniqueId.clear();
    replaceFile(file, fmt::format("recording 1\n{}\n{}\n", encode(info), fmt::join(lines, "\n")));
  }
}

}  // namespace
}  // namespace gemmtune

int main(int count, char** words) try {
  if (count != 5) throw std::runtime_error("usage: record_space ENGINE DEVICE CONFIG FILE");
  gemmtune::record({.engine = words[1]}, gemmtune::DeviceId::parse(words[2]), words[3], words[4]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
