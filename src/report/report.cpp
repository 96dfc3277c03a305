#include "report/report.h"

#include <fstream>

#include "base/files.h"
#include "report/figures.h"
#include "report/page/sections.h"

namespace gemmtune {
namespace {

Html factsOf(const TuningRun& run) {
  const DeviceInfo& device = run.record.device;
  const bool isCpu = device.target.backend == Backend::Cpu;
  Html facts = html("{} · {} · {}", device.name, device.target.architecture,
                    countText(device.units, isCpu ? "thread" : "compute unit"));
  if (!device.driver.empty()) facts += html(" · {}", device.driver);
  if (run.stores.size() > 1) facts += html(" · {}", countText(run.stores.size(), "shard"));
  if (!run.record.finished.empty()) {
    facts += html(" · finished {} UTC", run.record.finished.substr(0, 16));
  }
  return facts;
}

ProblemView evenlyThinned(const ProblemView& problem) {
  ProblemView thinned = problem;
  thinned.sizes.resize(std::min(problem.sizes.size(), kMostSizesShown));
  for (size_t index = 0; index < thinned.sizes.size(); ++index) {
    thinned.sizes[index] = problem.sizes[index * problem.sizes.size() / thinned.sizes.size()];
  }
  return thinned;
}

Html problemSection(const ProblemView& problem, const DeviceInfo& device, std::string_view anchor) {
  const std::string features = featuresText(problem.type);
  Html section =
      html("<h3 id='{}'>{} <small>{}{}{} · {}</small></h3>\n", anchor, titleOf(problem.type),
           features, features.empty() ? "" : " · ", operationIn(problem.sizes.front()->winner.name),
           countText(problem.sizes.size(), "size"));
  const ProblemView shown = evenlyThinned(problem);
  if (shown.sizes.size() < problem.sizes.size()) {
    section += html(
        "<p class='warning'>The charts and tables show {}, evenly spaced. 2_BenchmarkData has them "
        "all.</p>\n",
        countText(shown.sizes.size(), "size"));
  }
  return html("{}{}{}{}", section, speedSection(shown, device), winnersSection(shown),
              parametersSection(problem));
}

Html seriesSection(const RunSeries& series, size_t number) {
  const RunRecord& run = series.latest();
  const std::vector<ProblemView> problems = problemsOf(run);
  Html links;
  Html sections;
  for (size_t index = 0; index < problems.size(); ++index) {
    const std::string anchor = fmt::format("run{}-problem{}", number, index);
    const ProblemType& type = problems[index].type;
    links +=
        html("<a href='#{}'>{} <small>{}</small></a>", anchor, titleOf(type), featuresText(type));
    sections += problemSection(problems[index], run.device, anchor);
  }
  return html("<section id='run{}'><h2>{}</h2><p class='facts'>{}</p>\n{}{}{}{}{}</section>\n",
              number, series.title(), factsOf(series.runs.back()), summarySection(run, problems),
              problems.size() > 1 ? html("<nav>{}</nav>\n", links) : Html{}, trendSection(series),
              sections, failuresSection(run));
}

Html leftOutWarning(const std::vector<std::string>& causes) {
  constexpr size_t kMostUnfolded = 3;
  if (causes.empty()) return {};
  Html list;
  for (const std::string& cause : causes) list += html("<p>{}</p>", cause);
  return html("<details class='warning'{}><summary><b>{} left out</b></summary>{}</details>\n",
              causes.size() <= kMostUnfolded ? " open" : "", countText(causes.size(), "result"),
              list);
}

Html overviewOf(const std::vector<RunSeries>& all) {
  HtmlTable table({{"Tuning", "text", false},
                   {"Device", "text extra", false},
                   {"Finished (UTC)", "text extra", false},
                   {"Runs", "extra"},
                   {"Sizes", "extra"},
                   {"Failures"},
                   {"Last change"},
                   {"Ratio"}});
  for (size_t number = 0; number < all.size(); ++number) {
    const RunRecord& run = all[number].latest();
    const GeometricMean change = trendOf(all[number]).back().speedup;
    const size_t failures = run.failures.size() + run.untuned.size();
    table.add({{html("<a href='#run{}'>{}</a>", number, all[number].title())},
               {html("{}", run.device.name)},
               {html("{}", run.finished.substr(0, 16))},
               {html("{}", all[number].runs.size())},
               {html("{}", run.sizes.size())},
               {verdictOf(std::to_string(failures), 0, failures > 0)},
               {html("{}", change.count() > 0 ? changeText(change.value()) : "–")},
               {ratioCell(run)}});
  }
  return html("<h2>{}</h2>\n{}", countText(all.size(), "tuning"), table.finish());
}

}  // namespace

std::string reportPage(const FoundRuns& found) {
  const bool isOne = found.series.size() == 1;
  Html body = leftOutWarning(found.leftOut);
  if (!isOne) body += overviewOf(found.series);
  for (size_t number = 0; number < found.series.size(); ++number) {
    body += seriesSection(found.series[number], number);
  }
  // The empty icon keeps a browser from asking for one.
  return html(
             "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
             "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
             "<link rel='icon' href='data:,'>\n<title>{} · gemmtune report</title>\n"
             "<style>{}</style></head>\n<body><h1>gemmtune report</h1>\n{}"
             "<script>{}</script></body></html>\n",
             isOne ? found.series.front().title() : countText(found.series.size(), "tuning"),
             Html{std::string(styleSheet())}, body, Html{std::string(sortingScript())})
      .markup;
}

bool holdsSomethingElse(const std::filesystem::path& file) {
  // The title, with a folder's name in it, comes well within this.
  constexpr size_t kHeadBytes = 4096;
  std::error_code absent;
  if (!is_regular_file(file, absent) || std::filesystem::is_empty(file, absent)) return false;
  std::string head(kHeadBytes, '\0');
  std::ifstream(file).read(head.data(), kHeadBytes);
  return !head.starts_with("<!DOCTYPE html>") ||
         head.find(" · gemmtune report</title>") == head.npos;
}

std::filesystem::path freeNameForPage(const std::filesystem::path& page) {
  std::filesystem::path file = page;
  for (int number = 2; holdsSomethingElse(file); ++number) {
    file.replace_filename(fmt::format("{}-{}.html", page.stem().string(), number));
  }
  return file;
}

std::filesystem::path writeReport(const std::vector<std::filesystem::path>& outs,
                                  const std::filesystem::path& page) {
  const std::filesystem::path file = freeNameForPage(page);
  replaceFile(file, reportPage(findRuns(outs)));
  return absolute(file).lexically_normal();
}

}  // namespace gemmtune
