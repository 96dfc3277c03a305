#include "tune/tuner_process.h"

#include <future>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "gemm/encoding.h"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<Value>& value) {
    if (!in.is_null()) value = in.get<Value>();
  }
};

namespace gemmtune {

// Parent and child are the same executable, so these records need no stable format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadOptions, dialect, globalParameters, allowUnknown,
                                   alternateSizes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceChoice, name, gpuIndex)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneOptions, config, output, reading, device, builtinLevel,
                                   search, seed, budgetSeconds, shard, earlierLogic, earlierRuns,
                                   fresh, patienceSeconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Duration, microseconds, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IncumbentRow, solution, kept, time, earlierTime)

// A row's case travels as its stored text.
auto plainFieldsOf(auto& row) {
  return std::tie(row.device, row.checked, row.skipped, row.finished, row.kept, row.won,
                  row.solution, row.time, row.gflops, row.incumbent);
}
void to_json(nlohmann::json& out, const ResultRow& row) {  // NOLINT(readability-identifier-naming)
  out = nlohmann::json::array({encode(row.subject)});
  std::apply([&](const auto&... field) { (out.emplace_back(field), ...); }, plainFieldsOf(row));
}
void from_json(const nlohmann::json& in, ResultRow& row) {  // NOLINT(readability-identifier-naming)
  size_t next = 0;
  row.subject = decode<Case>(in.at(next++).get<std::string>());
  std::apply([&](auto&... field) { (in.at(next++).get_to(field), ...); }, plainFieldsOf(row));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProblemSummary, label, operation, guided, trials, screened,
                                   failedCandidates, wrongIncumbents, rows, logicFile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneResult, devices, deviceName, problems, libraryFile,
                                   reportFile, notices, failures, isBadInput)

namespace {

// The records are CBOR, since a path need not be UTF-8, as JSON requires.
void writeCbor(const std::filesystem::path& file, const nlohmann::json& record) {
  std::string bytes;
  nlohmann::json::to_cbor(record, bytes);
  replaceFile(file, bytes);
}

nlohmann::json readCbor(const std::filesystem::path& file) {
  return nlohmann::json::from_cbor(readFile(file));
}

class LockedObserver : public Observer {
 public:
  explicit LockedObserver(Observer& inner) : inner_(inner) {}

  void working(const std::string& what, std::optional<double> secondsLeft) override {
    const std::lock_guard lock(mutex_);
    inner_.working(what, secondsLeft);
  }
  void finished(const std::string& what) override {
    const std::lock_guard lock(mutex_);
    inner_.finished(what);
  }
  void notice(const std::string& text) override {
    const std::lock_guard lock(mutex_);
    inner_.notice(text);
  }
  void relay(const std::string& line) override {
    const std::lock_guard lock(mutex_);
    inner_.relay(line);
  }

 private:
  std::mutex mutex_;
  Observer& inner_;
};

}  // namespace

void forEachShard(int count, Observer& observer, const std::function<void(int, Observer&)>& work) {
  LockedObserver shared(observer);
  std::vector<std::future<void>> shards;
  for (int shard = 1; shard <= count; ++shard) {
    shards.push_back(std::async(std::launch::async, [&, shard] { work(shard, shared); }));
  }
  for (std::future<void>& shard : shards) shard.get();
}

TuneResult tuneInChildProcess(const TuneOptions& options, Seconds limit,
                              const std::function<void(const std::string&)>& print) {
  const TemporaryFolder folder;
  writeCbor(folder.path() / "options", options);
  ChildProcess tuner({workerOptions().engine, "tuner", folder.path()},
                     ChildProcess::Errors::Capture, ChildProcess::Group::Parents);
  const Moment start = Moment::clock::now();
  ChildProcess::Event event{};
  for (std::string line; (event = tuner.readLine(line, limit - (Moment::clock::now() - start))) ==
                         ChildProcess::Event::Line;) {
    // Ctrl-C reaches the child too. Its notice is dropped, since the parent prints the same one.
    throwIfInterrupted();
    print(line);
  }
  if (event == ChildProcess::Event::TimedOut) {
    return {.failures = {"the tuner ran far past its budget, and was stopped"}};
  }
  if (const auto ending = tuner.wait()) return {.failures = {"the tuner ended with: " + *ending}};
  return readCbor(folder.path() / "result").get<TuneResult>();
}

void serveTuning(const std::filesystem::path& folder, Observer& observer) {
  TuneResult result;
  try {
    result = tune(readCbor(folder / "options").get<TuneOptions>(), observer);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    result.failures = {error.what()};
    result.isBadInput = dynamic_cast<const InputError*>(&error) != nullptr;
  }
  observer.notices(result.notices);
  writeCbor(folder / "result", result);
}

}  // namespace gemmtune
