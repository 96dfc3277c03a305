#include <cctype>

#include "report/page/sections.h"

namespace gemmtune {
namespace {

constexpr size_t kMostCauses = 50;
constexpr size_t kMostExamples = 8;
constexpr size_t kLongestHeadline = 160;
constexpr size_t kLongestReason = 2000;

struct Cause {
  std::string_view outcome, counted;
  std::string headline;
  std::string_view wholeReason;  // of the first
  uint64_t count = 0;
  std::vector<Html> examples;
};

std::string shortenedTo(size_t length, std::string_view text) {
  return text.size() <= length ? std::string(text) : fmt::format("{}…", text.substr(0, length));
}

// Returns the first error in a compiler's output, without its file and line.
std::string headlineOf(std::string_view reason) {
  if (const size_t error = reason.find("error: "); error != reason.npos)
    reason.remove_prefix(error);
  return shortenedTo(kLongestHeadline, reason.substr(0, reason.find('\n')));
}

class CauseList {
 public:
  // Reasons that differ only in their numbers are one.
  void add(std::string_view outcome, std::string_view counted, std::string_view reason,
           uint64_t count, const Html& example) {
    const std::string headline = headlineOf(reason);
    std::string pattern = headline;
    if (counted != "permutation") {
      std::erase_if(pattern, [](unsigned char letter) {
        return std::isdigit(letter) != 0 || letter == '.' || letter == '-';
      });
    }
    Cause& cause =
        causes_.try_emplace({outcome, pattern}, Cause{outcome, counted, headline, reason})
            .first->second;
    cause.count += count;
    if (cause.examples.size() <= kMostExamples) cause.examples.push_back(example);
  }

  // The commonest reason comes first.
  void moveTo(HtmlTable& table, std::string_view badge) {
    std::vector<Cause> causes;
    causes.reserve(causes_.size());
    for (auto& [key, cause] : causes_) causes.push_back(std::move(cause));
    causes_.clear();
    std::ranges::sort(causes, std::greater(), &Cause::count);
    for (size_t index = 0; index < std::min(causes.size(), kMostCauses); ++index) {
      const Cause& cause = causes[index];
      table.add({{html("<span class='badge {}'>{}</span><br><small>{}</small>", badge,
                       cause.outcome, countText(cause.count, cause.counted))},
                 {detailsOf(cause)}});
    }
    if (causes.size() > kMostCauses) {
      table.add({{}, {html("and {}", countText(causes.size() - kMostCauses, "rarer reason"))}});
    }
  }

 private:
  static Html detailsOf(const Cause& cause) {
    Html body;
    for (size_t index = 0; index < cause.examples.size(); ++index) {
      body += html("<li>{}</li>", index < kMostExamples ? cause.examples[index] : html("…"));
    }
    body = html("<ul>{}</ul>", body);
    if (cause.wholeReason != cause.headline) {
      body += html("<pre>{}</pre>", shortenedTo(kLongestReason, cause.wholeReason));
    }
    return html("<details><summary>{}</summary>{}</details>", cause.headline, body);
  }

  std::map<std::pair<std::string_view, std::string>, Cause> causes_;
};

}  // namespace

Html failuresSection(const RunRecord& run) {
  const Html heading = html("<h3>Failures by reason</h3>\n");
  const bool anyRejected = std::ranges::any_of(
      run.spaces, [](const SpaceSummary& space) { return !space.rejections.empty(); });
  if (run.failures.empty() && run.untuned.empty() && !anyRejected) {
    return html("{}<p>No candidate failed.</p>\n", heading);
  }

  HtmlTable table({{"Outcome", "text", false}, {"Reason", "text fill prose", false}});
  CauseList causes;
  for (const auto& [key, name, subject, outcome] : run.failures) {
    const bool atSize = subject.shape != Shape{};
    causes.add(nameOf(outcome.status), "candidate", outcome.reason, 1,
               html("<code>{}</code>{}", name,
                    atSize ? html(" at {}", sizeCell(subject).content) : Html{}));
  }
  causes.moveTo(table, "bad");
  for (const auto& [subject, reason] : run.untuned) {
    causes.add("not tuned", "size", reason, 1,
               html("{} {}", titleOf(subject.type), sizeCell(subject).content));
  }
  causes.moveTo(table, "bad");
  for (const SpaceSummary& space : run.spaces) {
    for (const auto& [reason, count] : space.rejections) {
      causes.add("rejected", "permutation", reason, count,
                 html("{}: {}", titleOf(space.type), countText(count, "permutation")));
    }
  }
  causes.moveTo(table, "");
  return html(
      "{}{}<p class='note'>A candidate that fails anywhere wins nowhere. Rejected permutations "
      "break a rule of their kernel family, and are never compiled.</p>\n",
      heading, table.finish());
}

}  // namespace gemmtune
