#include "report/importance.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

constexpr size_t kOpenCards = 6;
constexpr size_t kValuesOnCard = 7;

Html valueLine(const ValueEffect& value) {
  const double percent = 100 * value.speed.value();
  std::string compact = value.value;
  std::erase(compact, ' ');
  return html(
      "<code>{0}</code><div class='meter' title='screened beside another value at {1}'>"
      "<i class='ours' style='width:{2:.1f}%'></i></div><span>{2:.0f}%</span><small>{3}</small>\n",
      compact, countText(value.speed.count(), "size"), percent,
      value.wins > 0 ? countText(value.wins, "win") : "");
}

// With too many values, this keeps those that won most, then the fastest, and always the slowest.
std::vector<ValueEffect> valuesForCard(std::vector<ValueEffect> values) {
  if (values.size() <= kValuesOnCard) return values;
  std::ranges::sort(values.begin(), values.end() - 1, std::greater(), [](const ValueEffect& value) {
    return std::pair(value.wins, value.speed.value());
  });
  values.erase(values.begin() + kValuesOnCard - 1, values.end() - 1);
  std::ranges::sort(values, std::greater(),
                    [](const ValueEffect& value) { return value.speed.value(); });
  return values;
}

Html cardOf(const ParameterEffect& effect) {
  Html lines;
  for (const ValueEffect& value : valuesForCard(effect.values)) lines += valueLine(value);
  if (effect.values.size() > kValuesOnCard) {
    lines += html("<small class='rest'>and {}</small>",
                  countText(effect.values.size() - kValuesOnCard, "other value"));
  }
  return html(
      "<div class='card'><div class='heading'><b>{}</b><span>costs <b>{:.1f}%</b></span></div>"
      "<div class='values'>{}</div></div>\n",
      effect.name, 100 * effect.loss, lines);
}

Html coverageOf(const ProblemView& problem) {
  size_t screenings = 0;
  size_t sizes = 0;
  for (const SizeRecord* size : problem.sizes) {
    screenings += size->screened.size();
    if (!size->screened.empty()) ++sizes;
  }
  const size_t each = (screenings + sizes / 2) / sizes;
  return html(
      "From the times of {} per size on average, most of them one rough sample, at {}. A guided "
      "search screens only "
      "a few percent of the candidates, and not a random few but those it expects to be fast, so a "
      "value that it seldom tried can look worse than it is.",
      problem.candidates > 0
          ? fmt::format("{} of the {}", each, countText(problem.candidates, "candidate"))
          : countText(each, "candidate"),
      countText(sizes, "size"));
}

}  // namespace

Html parametersSection(const ProblemView& problem) {
  Html section = html("<h4>Which parameters mattered</h4>\n");
  const std::vector<ParameterEffect> effects = parameterEffects(problem);
  if (effects.empty()) {
    return section += html("<p class='note'>No parameter took two values at a full size.</p>\n");
  }
  Html open;
  Html folded;
  for (size_t index = 0; index < effects.size(); ++index) {
    (index < kOpenCards ? open : folded) += cardOf(effects[index]);
  }
  section += html("<div class='cards'>{}</div>\n", open);
  if (effects.size() > kOpenCards) {
    section += html(
        "<details><summary>{} that mattered less</summary><div class='cards'>{}</div></details>\n",
        countText(effects.size() - kOpenCards, "parameter"), folded);
  }
  return section += html(
             "<p class='note'>A bar is the best speed with that value over the best with any "
             "value, within the winner's family (the geometric mean over sizes). The cost is the "
             "speed lost, on average, with a value that is not a size's best; parameters that "
             "change together each show the whole of it. {}</p>\n",
             coverageOf(problem));
}

}  // namespace gemmtune
