// Our kernel is called through the shim, so that it runs on the same threads as in the program, and
// competes with the vendor's threads in the same way.
#include <dlfcn.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include "base/cores.h"
#include "base/error.h"
#include "base/shared_library.h"
#include "measure/operands.h"
#include "optimize/places.h"
#include "optimize/replayer.h"
#include "runtime/api/translation.h"

namespace gemmtune {
namespace {

constexpr double kCpuSampleMicroseconds = 1000;
// Neither waking threads nor one preemption matters in a call that takes longer.
constexpr double kLongCallMicroseconds = 50000;
// In a replay, the operators that a PyTorch kernel calls go through autograd, which they skip in a
// program. This overestimate of that cost is taken off the vendor's time.
constexpr double kAutogradMicroseconds = 2;

void takeCoresOf(const CallSample& sample) {
  // If the program had fewer cores than threads, the replay is confined to as few.
  if (std::vector<int> cores = coresOfThisThread();
      sample.units < sample.threads && std::cmp_less(sample.units, cores.size())) {
    cores.resize(sample.units);
    bindThreadTo(cores);
  }
}

int64_t preemptions() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

class CpuReplayer : public Replayer {
 public:
  explicit CpuReplayer(const ReplaySetup& setup)
      : device_(openDevice({})), probes_(*device_, setup.probes) {
    takeCoresOf(setup.first.sample);
    const std::filesystem::path table = setup.library.parent_path() / "served";
    remove(table);
    Recording::create(table);
    recording_.emplace(table);
    setenv(Recording::kVariable, table.c_str(), 1);
    setenv("GEMMTUNE_LIBRARY", setup.library.c_str(), 1);
    setenv("GEMMTUNE_SERVE", "wins", 1);
    unsetenv("GEMMTUNE_UNTUNED_LOG");
    unsetenv("GEMMTUNE_BLAS_COUNTS");
    vendor_ = dlopen(setup.first.vendor.object.c_str(), RTLD_LAZY | RTLD_GLOBAL);
    if (vendor_ == nullptr) throw Error("{}", dlerror());
    shim_.emplace(findShims().at(Backend::Cpu));
  }

  // A program's operands may be in the cache or not, so our kernel must win in one case and keep up
  // in the other. The reported times are from the case that is closer to the program's own time.
  Judgement judgeCall(const ProgramCall& call) override {
    const std::string& name = call.recorded.vendor.function;
    const TorchOperator* const ofTorch = torchOperatorNamed(name);
    const char* const symbol = ofTorch != nullptr ? ofTorch->symbol : name.c_str();
    void* const function = dlsym(vendor_, symbol);
    if (function == nullptr) throw Error("{} has no {}", call.recorded.vendor.object, name);
    const CallSample& sample = call.recorded.sample;
    const auto gemmOf = [&](void* one) {
      const ProblemType& type = call.subject.type;
      return ofTorch != nullptr
                 ? torchCallOf(one, *ofTorch, vendor_, type, sample)
                 : blasCallOf(one, name, type, sample.call.order == GEMMTUNE_ROW_MAJOR);
    };
    const auto vendor = gemmOf(function);
    const auto ours = gemmOf(shim_->function<void>(symbol));
    discount_ = ofTorch != nullptr ? kAutogradMicroseconds : 0;

    operands_.load(call.subject, {2 * device_->info().lastLevelCacheBytes});
    skewInputsAs(call);
    time(*vendor, 1, 1);
    time(*ours, 1, 1);
    requireAllServed();
    const Judgement cold = alternate(*vendor, *ours, 1);
    const bool hasTwoWays = operands_.copies() > 1 && (cold.keepsUp || call.recorded.count > 0);
    const Judgement warm = hasTwoWays ? alternate(*vendor, *ours, 0) : cold;
    requireAllServed();

    const auto distance = [&](const Judgement& one) {
      return std::abs(std::log(one.times.vendor / call.microseconds));
    };
    Judgement both = call.recorded.count > 0 && distance(warm) < distance(cold) ? warm : cold;
    both.wins = (cold.wins && warm.keepsUp) || (warm.wins && cold.keepsUp);
    return both;
  }

 private:
  // A weight that is mapped from a file may start at any byte, but Operands offsets it only by
  // whole elements. This shifts it by the remaining bytes, into its guard band.
  void skewInputsAs(const ProgramCall& call) {
    const Translation made = translate(call.recorded.sample.call);
    const Case& subject = call.subject;
    const auto skew = [&](Operand operand, const void* Call::* input) -> size_t {
      const size_t bytes =
          reinterpret_cast<uintptr_t>(made.call.*input) % bytesOf(typeOf(operand, subject.type));
      if (bytes == 0 || made.problemKey.byPointers()) return 0;
      std::set<const void*> copies;
      for (int64_t turn = 0; turn < operands_.copies(); ++turn) {
        copies.insert(operands_.call(turn).*input);
      }
      const auto span =
          static_cast<size_t>(layoutOf(operand, subject.type, subject.shape).spanBytes());
      for (const void* copy : copies) {
        std::memmove(static_cast<char*>(const_cast<void*>(copy)) + bytes, copy, span);
      }
      return bytes;
    };
    skewOfA_ = skew(Operand::A, &Call::a);
    skewOfB_ = skew(Operand::B, &Call::b);
  }

  // Returns microseconds per call. With a step of 0, all calls have the same operands.
  double time(const Gemm& gemm, int64_t calls, int64_t step) {
    std::vector<Call> prepared(calls);
    for (Call& call : prepared) {
      call = operands_.call(turn_ += step);
      call.a = static_cast<const char*>(call.a) + skewOfA_;
      call.b = static_cast<const char*>(call.b) + skewOfB_;
    }
    const auto start = std::chrono::steady_clock::now();
    for (const Call& call : prepared) gemm.run(call);
    const std::chrono::duration<double, std::micro> all = std::chrono::steady_clock::now() - start;
    return all.count() / static_cast<double>(calls);
  }

  // The vendor gets the better of two samples, of which the second follows calls of its own, as in
  // the stock program. Ours is timed straight after, while the vendor's threads may still spin, as
  // they do after a call that is passed on.
  SamplePair takePair(const Gemm& vendor, const Gemm& ours, int64_t calls, int64_t step) {
    constexpr int kMostAttempts = 4;
    SamplePair pair{.vendor = INFINITY};
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      // Without a random pause, a busy machine's time slices would fall in step with the samples,
      // and always preempt the same side.
      std::this_thread::sleep_for(std::chrono::microseconds(random_() % 1000));
      pair.vendor = std::min(pair.vendor, time(vendor, calls, step));
      const bool isLong = pair.vendor > kLongCallMicroseconds;
      if (!isLong) pair.vendor = std::min(pair.vendor, time(vendor, calls, step));
      const int64_t before = preemptions();
      pair.ours = time(ours, calls, step);
      if (isLong || pair.ours < pair.vendor || preemptions() == before) break;
    }
    pair.vendor -= std::min(discount_, pair.vendor / 2);
    return pair;
  }

  Judgement alternate(const Gemm& vendor, const Gemm& ours, int64_t step) {
    constexpr double kMostCalls = 4096;
    const double each = std::min(time(vendor, 1, step), time(vendor, 1, step));
    const auto calls =
        static_cast<int64_t>(std::clamp(kCpuSampleMicroseconds / each, 1.0, kMostCalls));
    return judge([&] { return takePair(vendor, ours, calls, step); }, kLeastCpuWin);
  }

  // Throws if the shim passed a call on, since the vendor would then have been timed against
  // itself. That happens if the replay's library, threads or settings differ from the program's.
  void requireAllServed() {
    const auto before = std::exchange(passedOn_, {});
    for (const RecordedCall& call : recording_->read().calls) {
      if (call.sample.reason.front() != 0) passedOn_[call.sample.reason.data()] += call.count;
    }
    for (const auto& [reason, count] : passedOn_) {
      if (before.contains(reason) && before.at(reason) == count) continue;
      throw Error("outside the program, the shim passes it on ({})", reason);
    }
  }

  std::unique_ptr<Device> device_;
  Probes probes_;
  Operands operands_{*device_, probes_};
  int64_t turn_ = 0;
  size_t skewOfA_ = 0, skewOfB_ = 0;  // in bytes
  double discount_ = 0;               // microseconds to take off the vendor's time
  std::mt19937_64 random_{std::random_device()()};
  std::optional<Recording> recording_;
  std::map<std::string, uint64_t> passedOn_;
  void* vendor_ = nullptr;
  std::optional<SharedLibrary> shim_;
};

}  // namespace

std::unique_ptr<Replayer> openCpuReplayer(const ReplaySetup& setup) {
  return std::make_unique<CpuReplayer>(setup);
}

}  // namespace gemmtune
