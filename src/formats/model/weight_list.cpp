#include "formats/model/weight_list.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace gemmtune::model {
namespace {

constexpr int64_t kMostWeightSide = 1 << 24;
// With their longest ladders, these still fit make's config.
constexpr size_t kMostDenseWeights = 20;
constexpr size_t kMostMixtureWeights = 32;
// A full ladder is about two sparse ones, and a dense model has about six full ones.
constexpr ptrdiff_t kSparseLaddersOfModel = 12;

}  // namespace

void WeightList::add(Weight weight) {
  const std::string& name = weight.names.front();
  if (std::max(weight.outputs, weight.inputs) > kMostWeightSide) {
    throw InputError("{} is {} by {}, and the limit is {} a side", name, weight.outputs,
                     weight.inputs, kMostWeightSide);
  }
  const auto keyOf = [](const Weight& one) {
    return std::tuple(one.outputs, one.inputs, one.bias, one.experts, one.type);
  };
  const auto same = std::ranges::find(weights_, keyOf(weight), keyOf);
  if (same == weights_.end()) {
    const size_t most = isMixture_ ? kMostMixtureWeights : kMostDenseWeights;
    if (weights_.size() == most) {
      throw InputError("the model has more than the limit of {} shapes of weight", most);
    }
    weights_.push_back(std::move(weight));
    return;
  }
  ++same->calls;
  same->sparseLadder = same->sparseLadder && weight.sparseLadder;
  if (std::ranges::count(same->names, name) == 0) same->names.push_back(name);
}

// A mixture has many shapes, so only the dense ones with the most work keep the full ladder.
std::vector<Weight> WeightList::finish() && {
  if (!isMixture_) return std::move(weights_);
  std::vector<Weight*> full;
  for (Weight& weight : weights_) {
    if (!weight.sparseLadder) full.push_back(&weight);
  }
  std::ranges::stable_sort(full, std::greater{}, [](const Weight* weight) {
    return static_cast<double>(weight->outputs * weight->inputs) *
           static_cast<double>(weight->calls);
  });
  const ptrdiff_t kept = std::max<ptrdiff_t>(kSparseLaddersOfModel - std::ssize(weights_), 1);
  for (ptrdiff_t rank = kept; rank < std::ssize(full); ++rank) full[rank]->sparseLadder = true;
  return std::move(weights_);
}

}  // namespace gemmtune::model
