#include "report/importance.h"

#include <unordered_map>

#include "kernels/parameters.h"

namespace gemmtune {
namespace {

constexpr const char* kFamily = "Family";

// Each value of each parameter has a number, as there can be millions of screenings.
class ValueTally {
 public:
  void add(const SizeRecord& size) {
    const std::vector<size_t>& winning = idsOf(size.winner);
    std::vector<double> bestTimes;
    for (const auto& [candidate, microseconds] : size.screened) {
      const std::vector<size_t>& ids = idsOf(*candidate);
      bestTimes.resize(values_.size(), INFINITY);
      const auto note = [&, time = microseconds](size_t id) {
        bestTimes[id] = std::min(bestTimes[id], time);
      };
      // The parameters of a family that lost decided nothing.
      if (candidate->family == size.winner.family) {
        std::ranges::for_each(ids, note);
      } else {
        note(parameters_[kFamily].ids.at(candidate->family));
      }
    }
    bestTimes.resize(values_.size(), INFINITY);

    for (auto& [name, parameter] : parameters_) {
      std::vector<std::pair<double, size_t>> ranking;
      for (const auto& [value, id] : parameter.ids) {
        if (std::isfinite(bestTimes[id])) ranking.emplace_back(bestTimes[id], id);
      }
      if (ranking.size() < 2) continue;
      std::ranges::sort(ranking);
      for (const auto& [time, id] : ranking) {
        const double speed = ranking.front().first / time;
        values_[id].speed.add(speed);
        values_[id].wins += std::ranges::count(winning, id);
        if (id != ranking.front().second) parameter.otherThanBest.add(speed);
      }
    }
  }

  std::vector<ParameterEffect> effects() const {
    std::vector<ParameterEffect> effects;
    for (const auto& [name, parameter] : parameters_) {
      if (parameter.otherThanBest.count() == 0) continue;
      ParameterEffect effect{name, 1 - parameter.otherThanBest.value()};
      for (const auto& [value, id] : parameter.ids) {
        if (values_[id].speed.count() > 0) effect.values.push_back(values_[id]);
      }
      std::ranges::sort(effect.values, std::greater(),
                        [](const ValueEffect& value) { return value.speed.value(); });
      effects.push_back(std::move(effect));
    }
    std::ranges::sort(effects, std::greater(), &ParameterEffect::loss);
    return effects;
  }

 private:
  struct ParameterTally {
    std::map<std::string, size_t> ids;
    GeometricMean otherThanBest;
  };

  const std::vector<size_t>& idsOf(const Solution& candidate) {
    const auto [entry, isNew] = idsByCandidate_.try_emplace(&candidate);
    if (!isNew) return entry->second;
    for (const auto& [name, value] : traitsOf(candidate)) {
      const auto [id, isFirst] = parameters_[name].ids.emplace(value, values_.size());
      if (isFirst) values_.push_back({value});
      entry->second.push_back(id->second);
    }
    return entry->second;
  }

  std::map<std::string, ParameterTally> parameters_;
  std::vector<ValueEffect> values_;
  std::unordered_map<const Solution*, std::vector<size_t>> idsByCandidate_;
};

}  // namespace

std::vector<ParameterEffect> parameterEffects(const ProblemView& problem) {
  ValueTally tally;
  for (const SizeRecord* size : problem.sizes) tally.add(*size);
  return tally.effects();
}

std::map<std::string, std::string> traitsOf(const Solution& candidate) {
  std::map<std::string, std::string> traits{{kFamily, candidate.family}};
  for (const Parameter& parameter : parameterTable()) {
    traits[std::string(parameter.name)] = toText(parameter.defaultValue);
  }
  for (const auto& [name, value] : candidate.parameters) traits[name] = toText(value);
  // A name has the tile as in _MT128x64x16_, with the depth last.
  const std::string& name = candidate.name;
  if (const size_t start = name.find("_MT"); start != name.npos) {
    const size_t end = name.find_first_of("x_", name.find('x', start) + 1);
    traits["MacroTile"] = name.substr(start + 3, end - start - 3);
  }
  return traits;
}

}  // namespace gemmtune
