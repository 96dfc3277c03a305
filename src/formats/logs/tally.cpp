#include "formats/logs/tally.h"

#include <algorithm>
#include <tuple>

#include "formats/logs/config_text.h"

namespace gemmtune::logs {
namespace {

struct NominalDevice {
  double microsecondsPerCall;
  double bytesPerMicrosecond;
  double fp32FlopsPerMicrosecond;
};
constexpr NominalDevice kNominalGpu{2, 2e6, 50e6};
constexpr NominalDevice kNominalCpu{0.1, 50e3, 200e3};

// This adds a call's overhead to its arithmetic or memory traffic. It is good only for ranking.
double estimatedMicroseconds(const LoggedGemm& gemm) {
  const NominalDevice& device = gemm.onCpu ? kNominalCpu : kNominalGpu;
  const ProblemType& type = gemm.kind.type;
  const int width = bytesOf(type.a.multiplied);
  double speed = width <= 2 ? 16.0 / width : 1;
  if (type.a.multiplied == DataType::TF32) speed = 4;
  if (gemm.onCpu) speed = width == 8 ? 0.5 : 1;
  if (isComplex(type.a.multiplied)) speed = 0.25;
  const auto bytesIn = [&](Operand operand) { return bytesTouched(operand, type, gemm.shape); };
  const double bytes = bytesIn(Operand::A) + bytesIn(Operand::B) +
                       bytesIn(Operand::D) * (gemm.readsC.value_or(false) ? 2 : 1);
  return device.microsecondsPerCall +
         std::max(flopsOf(type, gemm.shape) / (speed * device.fp32FlopsPerMicrosecond),
                  bytes / device.bytesPerMicrosecond);
}

}  // namespace

void Tally::Count::add(const Count& other) {
  calls += other.calls;
  callsWithBeta += other.callsWithBeta;
  callsReadingC += other.callsReadingC;
  timedCalls += other.timedCalls;
  logged += other.logged;
  estimated += other.estimated;
}

void Tally::add(const LoggedGemm& gemm, LogFormat format) {
  const Key key{indexOf(gemm.kind), gemm.shape, format};
  if (gemm.calls == 0 && !counts_.contains(key)) return;
  const double timed = gemm.microseconds ? std::max(gemm.calls, 1.0) : 0;
  add(key, {.calls = gemm.calls,
            .callsWithBeta = gemm.readsC ? gemm.calls : 0,
            .callsReadingC = gemm.readsC.value_or(false) ? gemm.calls : 0,
            .timedCalls = timed,
            .logged = timed * gemm.microseconds.value_or(0),
            .estimated = gemm.calls * estimatedMicroseconds(gemm)});
}

void Tally::add(const Tally& other) {
  try {
    for (const auto& [key, count] : other.counts_) {
      add({indexOf(other.kinds_[key.kind].kind), key.shape, key.format}, count);
    }
  } catch (const Unreadable& reason) {
    throw InputError("the logs together have {}", reason.what());
  }
  calls_ += other.callsForgotten_;
  callsForgotten_ += other.callsForgotten_;
  timeForgotten_ += other.timeForgotten_;
}

void Tally::add(const Key& key, const Count& count) {
  if (counts_.size() == capacity_ && !counts_.contains(key)) forgetShorterHalf();
  counts_[key].add(count);
  calls_ += count.calls;
}

std::vector<Tally::Size> Tally::sizes() const {
  std::vector<Size> sizes;
  sizes.reserve(counts_.size());
  const Key* last = nullptr;
  double vendorCalls = 0;
  for (const auto& [key, count] : counts_) {
    const bool sameSize = last != nullptr && last->kind == key.kind && last->shape == key.shape;
    if (!sameSize) sizes.push_back({&key});
    if (!sameSize || !mayShareCalls(last->format, key.format)) vendorCalls = 0;
    if (isList(key.format)) vendorCalls = sizes.back().count.calls;
    // Of one vendor's logs, the one that shows most calls is taken to show them all.
    Count added = count;
    added.calls = std::max(count.calls - vendorCalls, 0.0);
    added.estimated *= added.calls / count.calls;
    vendorCalls += added.calls;
    sizes.back().count.add(added);
    last = &key;
  }
  // Estimates that stand beside logged times are brought to their scale.
  double logged = 0;
  double estimated = 0;
  for (const Size& size : sizes) {
    if (size.count.timedCalls == 0) continue;
    logged += size.count.time();
    estimated += size.count.estimated;
  }
  for (Size& size : sizes) {
    const bool scaled = size.count.timedCalls == 0 && estimated > 0;
    size.time = size.count.time() * (scaled ? logged / estimated : 1);
  }
  return sizes;
}

std::vector<RankedSize> Tally::ranked(const Selection& selection, bool readsC) const {
  std::vector<Size> all = sizes();
  std::ranges::sort(all, [](const Size& one, const Size& other) {
    return std::tie(other.time, *one.key) < std::tie(one.time, *other.key);
  });
  double total = timeForgotten_;
  for (const Size& size : all) total += size.time;
  std::vector<RankedSize> kept;
  double covered = 0;
  for (const auto& [key, count, time] : all) {
    if (kept.size() == selection.top || (selection.cover < 1 && covered >= selection.cover)) break;
    kept.push_back(
        {kinds_[key->kind].kind, key->shape, count.calls, time / total,
         count.callsWithBeta > 0 ? 2 * count.callsReadingC >= count.callsWithBeta : readsC});
    covered += kept.back().share;
  }
  return kept;
}

Totals Tally::totals() const {
  Totals totals{.calls = callsForgotten_};
  double time = timeForgotten_;
  for (const Size& size : sizes()) {
    totals.calls += size.count.calls;
    ++totals.sizes;
    totals.timedSizes += size.count.timedCalls > 0 ? 1 : 0;
    totals.sizesWithoutBeta += size.count.callsWithBeta == 0 ? 1 : 0;
    time += size.time;
  }
  totals.sharedCalls = calls_ - totals.calls;
  if (timeForgotten_ > 0) totals.shareForgotten = timeForgotten_ / time;
  return totals;
}

size_t Tally::indexOf(const Kind& kind) {
  const size_t index = std::ranges::find(kinds_, kind, &KnownKind::kind) - kinds_.begin();
  if (index == kMaxKinds) throw Unreadable("more than the limit of {} problem types", kMaxKinds);
  if (index == kinds_.size()) kinds_.push_back({kind, whyUntunable(kind.type)});
  if (const auto& refusal = kinds_[index].refusal) throw Unreadable("{}", *refusal);
  return index;
}

void Tally::forgetShorterHalf() {
  std::vector<decltype(counts_)::iterator> entries;
  entries.reserve(counts_.size());
  for (auto entry = counts_.begin(); entry != counts_.end(); ++entry) entries.push_back(entry);
  std::ranges::sort(entries, [](auto one, auto other) {
    const double time = one->second.time();
    const double otherTime = other->second.time();
    return std::tie(otherTime, one->first) < std::tie(time, other->first);
  });
  for (size_t i = entries.size() / 2; i < entries.size(); ++i) {
    callsForgotten_ += entries[i]->second.calls;
    timeForgotten_ += entries[i]->second.time();
    counts_.erase(entries[i]);
  }
}

}  // namespace gemmtune::logs
