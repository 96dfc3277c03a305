#include "measure/routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "gemm/group_lengths.h"

namespace gemmtune {
namespace {

// The factor is odd, so that an odd size stays odd.
constexpr int64_t kCapacityFactor = 3;
constexpr double kMostRoutingPairs = 16;

int64_t groupedSideOf(const Case& subject) {
  const Grouping grouping = subject.type.grouping;
  const Shape& shape = subject.shape;
  return grouping == Grouping::RaggedM   ? shape.m
         : grouping == Grouping::RaggedK ? shape.k
                                         : shape.n;
}

// Each item goes to one group, with these odds.
std::vector<int64_t> shareOut(int64_t items, const std::vector<double>& odds,
                              std::mt19937_64& random) {
  std::vector<double> fromHereOn(odds.size());
  std::partial_sum(odds.rbegin(), odds.rend(), fromHereOn.rbegin());
  std::vector<int64_t> lengths(odds.size());
  for (size_t group = 0; group < odds.size(); ++group) {
    if (odds[group] == 0) continue;
    const double share = odds[group] / fromHereOn[group];
    lengths[group] = share >= 1 ? items : std::binomial_distribution<int64_t>(items, share)(random);
    items -= lengths[group];
  }
  return lengths;
}

std::vector<double> oddsOf(GroupLengths lengths, int64_t groups, std::mt19937_64& random) {
  std::vector<double> odds(groups, 1);
  for (int64_t group = 0; group < groups; ++group) {
    if (lengths == GroupLengths::Skewed) odds[group] = std::pow(1.0 + group, -kZipfExponent);
    if (lengths == GroupLengths::Sparse && group % 3 != 1) odds[group] = 0;
  }
  if (lengths == GroupLengths::Skewed) std::ranges::shuffle(odds, random);
  return odds;
}

void makeInvalid(std::vector<int32_t>& groups) {
  for (size_t group = 0; group < groups.size(); ++group) {
    int32_t& number = groups[group];
    if (group % 4 == 0) number = group % 8 == 0 ? -5 : INT32_MIN;
    if (group % 4 == 2) number /= 3;
    if (group + 2 == groups.size()) number = INT32_MAX;
  }
}

}  // namespace

Case withCapacity(Case subject) {
  if (subject.type.grouping != Grouping::Masked) return subject;
  Shape& shape = subject.shape;
  const int64_t rowsOfD = layoutOf(Operand::D, subject.type, shape).rows;
  shape.n *= kCapacityFactor;
  if (subject.type.b.transposed) shape.b.ld *= kCapacityFactor;
  for (Strides* strides : {&shape.c, &shape.d}) {
    const bool isRowMajor = strides->ld < rowsOfD * strides->element;
    if (isRowMajor) strides->element *= kCapacityFactor;
  }
  for (Strides* strides : {&shape.b, &shape.c, &shape.d}) strides->batch *= kCapacityFactor;
  return subject;
}

int64_t routingCountOf(const Case& subject, int64_t rotationBytes) {
  if (!subject.type.isGrouped() || subject.inputs.lengths != GroupLengths::InTurn) return 1;
  const Operand weights = subject.type.grouping == Grouping::RaggedM ? Operand::B : Operand::A;
  const double bytes = std::max(bytesTouched(weights, subject.type, subject.shape), 1.0);
  // Once routings reach all the groups, copies of the weights do the rest.
  const auto all = static_cast<double>(layoutOf(weights, subject.type, subject.shape).spanBytes());
  const double wanted = std::min(static_cast<double>(rotationBytes), all) / bytes;
  return 2 * std::llround(std::clamp(wanted, 1.0, kMostRoutingPairs));
}

std::vector<int32_t> drawGroups(const Case& subject, int64_t routing) {
  using enum GroupLengths;
  GroupLengths lengths = subject.inputs.lengths;
  if (lengths == InTurn) lengths = routing % 2 == 0 ? Even : Skewed;
  const int64_t count = subject.shape.batch;
  const int64_t side = groupedSideOf(subject);
  const bool masked = subject.type.grouping == Grouping::Masked;
  int64_t items = masked ? side * count : side;
  if (lengths == Sparse) items = items * 3 / 4;

  std::mt19937_64 random(subject.inputs.seed + 1 + routing);
  std::vector<int32_t> groups;
  int64_t end = 0;
  for (const int64_t length : shareOut(items, oddsOf(lengths, count, random), random)) {
    end = masked ? std::min(length, side * kCapacityFactor) : end + length;
    groups.push_back(static_cast<int32_t>(std::min<int64_t>(end, INT32_MAX)));
  }
  if (lengths == Invalid) makeInvalid(groups);
  return groups;
}

std::vector<IndexRange> rangesOf(const std::vector<int32_t>& groups, const Case& subject) {
  const int64_t side = groupedSideOf(subject);
  std::vector<IndexRange> ranges;
  int64_t first = 0;
  for (const int64_t number : groups) {
    ranges.push_back({first, std::clamp(number, first, side) - first});
    if (subject.type.grouping != Grouping::Masked) first += ranges.back().count;
  }
  return ranges;
}

}  // namespace gemmtune
