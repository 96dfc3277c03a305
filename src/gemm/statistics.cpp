#include "gemm/statistics.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace gemmtune {
namespace {

struct SignTest {
  size_t pairs;
  size_t mostMisses;
};

// Pure chance passes these tests with probabilities of 0.78%, 0.37% and 0.53%.
constexpr std::array kSignTests{SignTest{7, 0}, SignTest{15, 2}, SignTest{31, 8}};

// A slowdown counts only if this many of a paired timing's fastest samples are the reference's,
// each by kLeastSlowdown. Without that margin, chance would do it once in a million times.
constexpr int kLeastLead = 20;
constexpr int kLeastRounds = 2;
constexpr int kMostRounds = 12;
}  // namespace

double marginOf(double spread, double otherSpread, double least) {
  return std::max(least, 2 * (spread + otherSpread));
}

bool areTied(const Measurement& one, const Measurement& other) {
  return std::abs(one.median() / other.median() - 1) <= one.spread() + other.spread();
}

Judgement judge(const std::function<SamplePair()>& takePair, double margin) {
  Measurement vendor;
  Measurement ours;
  Measurement ratios;
  Judgement judgement;
  for (const auto [pairs, mostMisses] : kSignTests) {
    while (ratios.samples.size() < pairs) {
      const SamplePair pair = takePair();
      vendor.samples.push_back(pair.vendor);
      ours.samples.push_back(pair.ours);
      // Subtracting the spacer kernels' time can leave 0 or less, which says nothing.
      ratios.samples.push_back(pair.ours > 0 ? pair.vendor / pair.ours : 0);
    }
    const auto misses = static_cast<size_t>(
        std::ranges::count_if(ratios.samples, [&](double ratio) { return ratio <= 1 + margin; }));
    judgement.times = {vendor.median(), ours.median()};
    // A busy machine may slow the vendor more than us. The best times are those of a quiet one.
    judgement.keepsUp = ratios.median() >= 1 && judgement.times.ours <= judgement.times.vendor &&
                        std::ranges::min(ours.samples) <= std::ranges::min(vendor.samples);
    judgement.wins = judgement.keepsUp && misses <= mostMisses;
    if (judgement.wins || ratios.median() <= 1 + margin) break;
  }
  return judgement;
}

void PairedTiming::add(const Measurement& winner, const Measurement& reference) {
  winner_.insert(winner_.end(), winner.samples.begin(), winner.samples.end());
  reference_.insert(reference_.end(), reference.samples.begin(), reference.samples.end());
  ++rounds_;
}

PairedTiming::Verdict PairedTiming::verdict() const {
  if (rounds_ == 0) return Verdict::Open;
  const double bar = winnersBest() / (1 + kLeastSlowdown);
  const auto lead = std::ranges::count_if(reference_, [&](double us) { return us < bar; });
  if (lead >= kLeastLead && rounds_ >= kLeastRounds && !winnerKeptUp()) return Verdict::Slower;
  const bool isLevel = lead == 0 && (winnerKeptUp() || rounds_ >= kLeastRounds);
  return isLevel || rounds_ >= kMostRounds ? Verdict::NotShown : Verdict::Open;
}

bool PairedTiming::winnerKeptUp() const {
  Measurement ratios;
  std::ranges::transform(winner_, reference_, std::back_inserter(ratios.samples), std::divides());
  return ratios.median() <= 1;
}

double PairedTiming::winnersBest() const { return std::ranges::min(winner_); }

double PairedTiming::referencesBest() const { return std::ranges::min(reference_); }

}  // namespace gemmtune
