// What the report reads and works out, and the page as Chromium shows it.
#include <dlfcn.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/files.h"
#include "gemm/speed.h"
#include "report/figures.h"
#include "report/importance.h"
#include "report/report.h"
#include "report/stored_run.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/program.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

const Case kSquare = StoredRun::caseOf(1000, 1000, 1000);
const Case kNarrow = StoredRun::caseOf(1000, 10, 1000);
const std::string kMarkup = "'\"></title></code><img src=absent.png onerror=a()>&lt;{}";

RunRecord recordOf(const StoredRun& stored) {
  return readRunRecord(stored.file, Detail::Everything).value();
}

std::string pageOf(const fs::path& out) { return reportPage(findRuns({out})); }

bool isAbout(double value, double expected) { return std::abs(value / expected - 1) < 1e-3; }

void storeTimes(const fs::path& folder, int day,
                const std::vector<std::pair<Case, double>>& times) {
  StoredRun stored(folder);
  stored.addCandidate("MT8x8x8");
  for (const auto& [subject, time] : times) stored.win(0, subject, {{0, {time}}});
  stored.finish(day);
}

TEST_CASE("runners-up come from the winner's own races, and have not failed") {
  StoredRun stored(newFolder());
  for (const char* name : {"MT1x1", "MT2x2", "MT3x3", "MT4x4", "MT5x5"}) stored.addCandidate(name);
  stored.time(kSquare, "final a", {{0, {50, 50}}, {4, {40, 40}}});
  stored.time(kSquare, "probe", {{0, {1}}, {4, {1}}});
  stored.time(kSquare, "heat a", {{4, {1}}, {1, {2}}, {2, {3}}, {3, {4}}});
  stored.time(kSquare, "heat b", {{0, {200}}, {1, {201}}, {3, {220}}});
  stored.win(0, kSquare, {{0, {99, 100, 101}}, {1, {102, 103, 104}}, {2, {90, 90, 90}}});
  stored.fail(2, kNarrow, "exact check", {Status::Wrong, "why"});
  stored.fail(1, kNarrow, "earlier", {Status::Crashed});
  stored.fail(3, kSquare, "heat c within 1 s", {Status::TimedOut});
  stored.finish();

  const RunRecord run = recordOf(stored);
  const SizeRecord& size = run.sizes.at(0);
  CHECK(size.time.samples == std::vector<double>{99, 100, 101});
  REQUIRE(size.runnersUp.size() == 2);
  CHECK(size.runnersUp[0].candidate->name.ends_with("MT2x2"));
  CHECK(size.runnersUp[0].round == Round::Final);
  CHECK(size.runnersUp[1].candidate->name.ends_with("MT4x4"));
  CHECK(size.runnersUp[1].round == Round::Heat);
  CHECK(size.screened.size() == 3);
  REQUIRE(run.failures.size() == 1);
  CHECK(run.failures[0].outcome.reason == "why");
  CHECK_THAT(pageOf(stored.file), containing("+3.0%") && containing("+10.0%"));
}

TEST_CASE("the times of a cropped size are not in the report") {
  StoredRun stored(newFolder());
  stored.addCandidate("MT1x1");
  stored.addCandidate("MT2x2");
  stored.time(kNarrow, "screen", {{0, {7}}, {1, {8}}});
  stored.time(kNarrow, "final a", {{0, {7}}, {1, {8}}});
  stored.win(0, kSquare, {{0, {500000, 500000}}}, "confirm a");
  stored.finish();
  CHECK_THAT(pageOf(stored.file), containing("<b>4.00</b>") && containing("on a cropped size") &&
                                      !containing("1000×10×") && !containing("2x2"));
}

TEST_CASE("a comparison stands for as long as its winner and its device do") {
  StoredRun stored(newFolder());
  stored.addCandidate("MT1x1");
  stored.addCandidate("MT2x2");
  stored.win(0, kSquare, {{0, {100}}});
  stored.finish();
  CHECK_THAT(pageOf(stored.file), containing("gemmtune compare OUT"));
  stored.results.addComparison(stored.run.winners[0],
                               {"peer", {.samples = {80}}, {.samples = {100}}});
  stored.finish();
  CHECK_THAT(pageOf(stored.file), !containing("gemmtune compare OUT") && containing("1.250") &&
                                      containing("<b>25.0</b>"));
  SECTION("another winner") {
    stored.run.winners.clear();
    stored.win(1, kSquare, {{1, {90}}});
  }
  SECTION("another driver") { stored.run.info.driver = "newer"; }
  SECTION("a fresh start") { stored.results.discard(stored.setting); }
  stored.finish();
  CHECK_FALSE(recordOf(stored).sizes.at(0).comparison);
}

TEST_CASE("a parameter matters by the speed that its other values lose") {
  StoredRun stored(newFolder());
  for (const int64_t depth : {8, 16}) {
    for (const int64_t pad : {0, 1}) {
      stored.addCandidate(fmt::format("MT8x8x{}_{}", depth, pad),
                          {{"DepthU", depth}, {"LdsPadA", pad}, {"StaggerU", 1}});
    }
  }
  stored.addCandidate("MT8x8x8_default", {{"DepthU", 8}, {"StaggerU", 1}});
  stored.addCandidate("MT9x9", {{"StaggerU", 2}}, "mma");
  stored.time(kSquare, "screen",
              {{0, {100}}, {1, {101}}, {2, {400}}, {3, {404}}, {4, {101}}, {5, {125}}});
  stored.time(kNarrow, "screen", {{0, {1}}, {1, {1.01}}, {2, {1}}});
  for (const Case& subject : {kSquare, kNarrow}) stored.win(0, subject, {{0, {1}}});
  stored.finish();

  const RunRecord run = recordOf(stored);
  const auto effects = parameterEffects(problemsOf(run).at(0));
  REQUIRE(effects.size() == 3);
  CHECK(effects[0].name == "DepthU");
  CHECK(isAbout(effects[0].loss, 0.5));
  CHECK(effects[0].values.at(0).wins == 2);
  CHECK(effects[0].values.at(1).value == "16");
  CHECK(effects[1].name == "Family");
  CHECK(isAbout(effects[2].loss, 1 - 1 / 1.01));
  CHECK(effects[2].values.size() == 3);
  CHECK_THAT(pageOf(stored.file), containing("not a random few"));
}

TEST_CASE("parameters matter in a run that screened nothing, as an earlier one had") {
  StoredRun stored(newFolder());
  for (const int64_t depth : {8, 16, 32}) {
    stored.addCandidate(fmt::format("MT8x8x{}", depth), {{"DepthU", depth}});
  }
  stored.time(kSquare, "earlier", {{0, {9}}, {1, {1}}, {2, {1}}});
  stored.time(kSquare, "heat a", {{0, {200}}, {1, {300}}, {2, {800}}});
  stored.win(0, kSquare, {{0, {100}}, {1, {125}}});
  stored.finish();

  const RunRecord run = recordOf(stored);
  const auto values = parameterEffects(problemsOf(run).at(0)).at(0).values;
  CHECK(isAbout(values.at(1).speed.value(), 0.8));
  CHECK(isAbout(values.at(2).speed.value(), 0.25));
  CHECK_THAT(pageOf(stored.file), !containing("No parameter took"));
}

TEST_CASE("no size passes a roofline that was measured") {
  StoredRun stored(newFolder(), {Target::named("avx2"), "A CPU"});
  stored.addCandidate("MT8x8x8");
  stored.win(0, kSquare, {{0, {20000}}});
  stored.win(0, kNarrow, {{0, {400}}});
  stored.finish();
  stored.results.setPeaks({40, 1});
  stored.results.addComparison(stored.run.winners[0],
                               {"peer", {.samples = {20000}}, {.samples = {16000}}});
  const RunRecord run = recordOf(stored);
  const Roofline roofline = problemsOf(run).at(0).roofline.value();
  CHECK(isAbout(roofline.reachedBy(kSquare, 20000), 0.8));
  CHECK(isAbout(roofline.reachedBy(kNarrow, 400), 1));
}

TEST_CASE("a trend has one method and one device, and a CPU's load is no change") {
  const fs::path nights = newFolder();
  const auto store = [&](const char* folder, int day, const char* method, int units, double us) {
    StoredRun stored(nights / folder, {Target::named("avx2"), "A CPU", "", units});
    stored.setting = stored.results.addSetting(stored.run.info, method);
    stored.addCandidate("MT8x8x8");
    stored.win(0, units == 2 ? kSquare : kNarrow, {{0, {us}}});
    stored.finish(day);
  };
  store("2030-01-01/a", 1, "first", 2, 100);
  store("2030-01-02/a", 2, "second", 2, 300);
  store("2030-01-03/a/shard-1-of-2", 3, "first", 2, 200);
  store("2030-01-03/a/shard-2-of-2", 3, "first", 4, 1);
  store("2030-01-03/a/device-2", 3, "first", 4, 1);

  const FoundRuns found = findRuns({nights});
  REQUIRE(found.series.size() == 2);
  for (const RunSeries& series : found.series) {
    CHECK(series.latest().sizes.size() == 1);
    if (series.latest().device.units == 4) continue;
    const std::vector<TrendStep> steps = trendOf(series);
    CHECK(steps.at(1).speedup.count() == 0);
    CHECK(isAbout(steps.at(2).speedup.value(), 0.5));
    CHECK(steps.at(2).clearChanges.empty());
  }
}

TEST_CASE("a report replaces only a report") {
  const fs::path out = newFolder();
  storeTimes(out, 1, {{kSquare, 100}});
  replaceFile(out / kReportFile, "<!DOCTYPE html><title>Mine</title>");
  create_symlink("results.db", out / "link.html");
  copy_file(out / "results.db", out / "store.html");
  for (const char* name : {kReportFile, "link.html", "store.html"}) {
    const std::string before = readFile(out / name);
    CHECK(runEngine({"report", out, out / "store.html", "-o", out / name}).status == 2);
    CHECK(readFile(out / name) == before);
  }
  CHECK(writeReport({out}, out / kReportFile).filename() == "report-2.html");
  CHECK_THAT(runEngine({"report", out}).out, containing("report-2.html"));
  CHECK_THAT(readFile(out / kReportFile), containing("Mine"));
}

TEST_CASE("there is a roofline only where the peaks are known") {
  using enum DataType;
  const RunRecord h100{StoredRun::h100()};
  const auto typed = [](DataType a, DataType b) { return ProblemType{{a, a}, {b, b}}; };
  CHECK(isAbout(rooflineOf(h100.device, {}, {})->gflopsAt(1000), 66900));
  CHECK(isAbout(rooflineOf(h100.device, {}, {})->gflopsAt(2), 6700));
  CHECK(isAbout(rooflineOf(h100.device, {}, typed(ComplexF32, ComplexF32))->gflops, 66900 / 4.0));
  CHECK(rooflineOf(h100.device, {}, typed(F8, BF8)));
  CHECK_FALSE(rooflineOf(h100.device, {}, typed(F8, F16)));
  CHECK_FALSE(rooflineOf({.name = h100.device.name, .units = 16}, {}, {}));
  CHECK_FALSE(rooflineOf({.name = "NVIDIA H200 NVL", .units = 132}, {}, {}));
  CHECK(isAbout(rooflineOf({}, MeasuredPeaks{100, 10}, typed(F64, F64))->gflops, 50));
  CHECK_FALSE(rooflineOf({}, MeasuredPeaks{100, 10}, typed(BF16, BF16)));

  Case subject = kSquare;
  CHECK(isAbout(intensityOf(subject), 2000 / 12.0));
  subject.inputs.beta = 1;
  CHECK(isAbout(intensityOf(subject), 2000 / 16.0));
  subject.shape.batch = 2;
  subject.shape.a.batch = 0;
  CHECK(isAbout(intensityOf(subject), 4000 / 28.0));
}

TEST_CASE("nights are found from any level, by target, with their shards as one run") {
  const fs::path nights = newFolder();
  storeTimes(nights / "2030-01-01/a", 1, {{kSquare, 100}, {kNarrow, 10}});
  storeTimes(nights / "2030-01-01/b", 1, {{kSquare, 100}});
  storeTimes(nights / "2030-01-02/a", 2, {{kSquare, 50}});
  storeTimes(nights / "2030-01-03/a/shard-1-of-2", 3, {{kSquare, 50.5}});
  storeTimes(nights / "2030-01-03/a/shard-2-of-2", 3, {{kNarrow, 20}});
  const StoredRun unfinished(nights / "2030-01-03/b");
  replaceFile(nights / "2030-01-03/c/results.db", std::string(1000, 'x'));
  create_directory_symlink("2030-01-03", nights / "latest");
  storeTimes(nights / "latest.saved/a", 2, {{kSquare, 50}});

  const FoundRuns found = findRuns({nights, nights / "latest"});
  CHECK(found.leftOut.size() == 2);
  REQUIRE(found.series.size() == 2);
  CHECK(found.series[1].runs.size() == 1);
  const std::vector<TrendStep> steps = trendOf(found.series[0]);
  REQUIRE(steps.size() == 3);
  CHECK(isAbout(steps[1].sinceFirst, 2));
  CHECK(isAbout(steps[2].speedup.value(), std::sqrt(0.5 / 1.01)));
  REQUIRE(steps[2].clearChanges.size() == 1);
  CHECK(steps[2].clearChanges[0].after->subject.shape == kNarrow.shape);
  for (const char* level : {"latest", "latest/a/", "2030-01-03/a"}) {
    CHECK(findRuns({nights / level}).series.at(0).latest().sizes.size() == 2);
  }
}

TEST_CASE("report orders folders by when they finished, and refuses what it cannot use") {
  const fs::path root = newFolder();
  storeTimes(root / "a", 9, {{kSquare, 100}, {kNarrow, 1}});
  storeTimes(root / "b", 2, {{kSquare, 100}});
  const Outcome outcome =
      runEngine({"report", root / "a", root / "b", "-o", root / "p.html", "--json"});
  const Json runs = Json::parse(outcome.out).at("tunings").at(0).at("runs");
  CHECK(runs.at(0).at("sizes") == 1);
  CHECK(runs.at(1).at("finished") == "2030-01-09 03:00:00");
  CHECK_THAT(readFile(root / "p.html"), containing("<h3>Trend"));
  CHECK_THAT(runEngine({"report", root / "a"}).out, containing(root / "a/report.html"));

  for (const auto& [arguments, message] : std::vector<std::pair<Command, std::string>>{
           {{"report", root / "a", root / "absent"}, "absent: No such file"},
           {{"report", newFolder()}, "there is no results.db in"},
           {{"report", root / "p.html"}, "not a database"},
           {{"report", root / "a", "-o", root / "a/results.db"}, "must end in .html"}}) {
    const Outcome refusal = runEngine(arguments);
    CHECK(refusal.status == 2);
    CHECK_THAT(refusal.err, containing(message));
  }
}

TEST_CASE("compare puts the vendor's times on the page") {
  if (dlopen("libopenblas.so.0", RTLD_LAZY) == nullptr) SKIP_BECAUSE("OpenBLAS is not installed");
  const fs::path out = newFolder();
  REQUIRE(runEngine({"tune", TinyConfig{}.file(), out, "--device", "cpu"}).status == 0);
  const Json comparison = Json::parse(runEngine({"compare", out, "--json"}).out);

  const RunRecord run = findRuns({out}).series.at(0).latest();
  CHECK(isAbout(ratioToPeer(run).value(), comparison.at("ratio")));
  CHECK(run.sizes.at(0).time.samples.size() > 1);
  CHECK(run.sizes.at(0).runnersUp.size() == 1);
  const std::string page = readFile(out / kReportFile);
  CHECK_THAT(page, containing("OpenBLAS"));
  if (run.device.target.architecture.starts_with("avx")) {
    CHECK_THAT(page, containing("measured by gemmtune compare"));
    const Json& row = comparison.at("rows").at(0);
    const Case& subject = run.sizes.at(0).subject;
    const double roof = problemsOf(run).at(0).roofline->gflopsAt(intensityOf(subject));
    const double gflops = 2.0 * subject.shape.m * subject.shape.n * subject.shape.k /
                          row.at("us").get<double>() / 1000;
    CHECK(isAbout(row.at("of_roofline"), gflops / roof));
    const double other = comparison.at("rows").at(1).at("of_roofline");
    CHECK(isAbout(comparison.at("of_roofline"), std::sqrt(gflops / roof * other)));
    // The peer still has the kernels of this CPU.
    const std::string peer = comparison.at("peer");
    const Outcome slowed = runEngine({"compare", out}, {"OPENBLAS_CORETYPE=Prescott"});
    CHECK_THAT(slowed.out, containing("\nof the roofline: ") &&
                               containing(peer.substr(0, peer.find(" (on busy"))));
    CHECK_THAT(slowed.err, containing("without OPENBLAS_CORETYPE"));
  }
}

// Times that vary as real ones do, with every kind of failure.
void storeVariedRun(const fs::path& folder, int day, int sizes,
                    const std::vector<DataType>& types) {
  constexpr size_t kCandidates = 12;
  StoredRun stored(folder);
  for (int64_t id = 0; id < static_cast<int64_t>(kCandidates) + 2; ++id) {
    const int64_t side = 32 << (id % 3);
    const int64_t depth = 16 << (id / 3 % 2);
    stored.addCandidate(fmt::format("MT{0}x64x{1}_SN_DU{1}_GSU{2}", side, depth, 1 + id / 6),
                        {{"DepthU", depth}, {"GlobalSplitU", 1 + id / 6}});
  }
  std::mt19937 shapes(1);
  std::mt19937 noise(day);
  const auto side = [&] {
    return std::llround(std::exp2(std::uniform_real_distribution(4.0, 13.0)(shapes)));
  };
  const auto near = [&](double time, double spread) {
    return time * (1 + spread * std::normal_distribution()(noise));
  };
  const auto samples = [&](double time) {
    return std::vector{near(time, 0.01), near(time, 0.01), near(time, 0.01)};
  };
  for (const DataType element : types) {
    const ProblemType type{{element, element}, {element, element}, element};
    const Roofline roofline = rooflineOf(stored.run.info, {}, type).value_or(Roofline{5000, 3000});
    stored.run.spaces.push_back({type, 400, {{"it needs more LDS than a workgroup has", 96}}});
    for (int index = 0; index < sizes; ++index) {
      const Case subject = StoredRun::caseOf(side() + index, side(), side(), type);
      const double time =
          near(day == 7 ? 4 : 3 - 0.03 * day, 0.02) +
          1.3 * gflopsOf(type, subject.shape, 1) / roofline.gflopsAt(intensityOf(subject));
      const size_t winner = index % 4;
      stored.win(winner, subject, {{winner, samples(time)}, {winner + 6, samples(1.03 * time)}});
      StoredRun::Times screened;
      for (size_t id = 0; id < kCandidates && index < 40; ++id) {
        screened[id] = {near(time, 0.01) *
                        (id == winner ? 1 : 1.05 + 0.1 * static_cast<double>(id % 3))};
      }
      stored.time(subject, "screen", screened);
    }
  }
  const Case first = stored.run.winners[0].subject;
  stored.fail(kCandidates, first, "exact check", {Status::Wrong, "D[3, 17] is 4, not 5"});
  stored.fail(kCandidates + 1, {first.type}, "compile",
              {Status::NotCompiled, "k.cu(9): error: too much shared memory\n  float a[99999];"});
  stored.run.untuned.push_back({kSquare, "the budget ended first"});
  stored.finish(day);
  for (const Winner& winner : stored.run.winners) {
    stored.results.addComparison(winner,
                                 {"a vendor's library",
                                  {.samples = samples(winner.microseconds)},
                                  {.samples = samples(near(1.05 * winner.microseconds, 0.1))}});
  }
}

// With markup wherever text can come from, and a size that has no speed.
void storeAwkwardRun(const fs::path& folder) {
  StoredRun stored(folder, {.name = kMarkup, .driver = kMarkup});
  for (const char* tile : {"MT1x1", "MT2x2", "MT3x3"}) {
    stored.addCandidate(tile + kMarkup, {{kMarkup, tile + kMarkup}});
  }
  for (const Case& subject : {kSquare, kNarrow, StoredRun::caseOf(0, 5, 5)}) {
    stored.time(subject, "screen", {{0, {90}}, {1, {99}}});
    stored.win(0, subject, {{0, {90, 91}}, {1, {92, 93}}});
  }
  stored.fail(2, kSquare, "screen", {Status::Crashed, kMarkup + "\xff\n" + kMarkup});
  stored.run.untuned.push_back({kSquare, kMarkup});
  stored.run.spaces.push_back({{}, 3, {{kMarkup, 1}}});
  stored.finish();
  stored.results.addComparison(stored.run.winners[0],
                               {kMarkup, {.samples = {1}}, {.samples = {9}}});
}

TEST_CASE("in Chromium the page renders, fits a phone, and makes no request") {
  if (runCommand({"sh", "-c", "command -v chromium && command -v python3"}, kHung).failure) {
    SKIP_BECAUSE("Chromium or Python is not installed");
  }
  using enum DataType;
  const fs::path root = newFolder();
  storeAwkwardRun(root / "awkward" / "<b>'&");
  const StoredRun unfinished(root / "awkward" / "<img src=absent.png>");
  const int many = isExhaustive() ? 1000 : 200;
  storeVariedRun(root / "large", 1, many, {F16});
  for (int day = 1; day <= 7; ++day) {
    const fs::path night = root / "nights" / fmt::format("2030-01-{:02}", day);
    storeVariedRun(night / "mixed", day, 3, {F32, I8, I32});
    if (day > 5) storeVariedRun(night / "small", day, 3, {BF16});
  }
  const std::map<std::string, size_t> firstTables{{"awkward", 3}, {"large", many}, {"nights", 3}};
  Command command{"python3", "tests/page/browse.py",
                  newFile("control.html", "<img src=absent.png>")};
  for (const auto& [name, rows] : firstTables) {
    command.push_back(writeReport({root / name}, root / (name + ".html")));
  }
  if (const char* folder = std::getenv("GEMMTUNE_TEST_PICTURES")) {
    command.insert(command.end(), {"--pictures", folder});
  }
  const CommandResult browsing = runCommand(command, kHung);
  INFO(browsing.output.substr(0, 2000));
  const Json found = Json::parse(browsing.output);
  CHECK(found.at("control").at("desktop").at("requests").size() == 2);

  for (const auto& [name, rows] : firstTables) {
    for (const auto& [view, width] : {std::pair{"desktop", 1200}, {"phone", 390}}) {
      INFO(name << " on a " << view);
      const Json& facts = found.at(name).at(view);
      CHECK(facts.at("requests").size() == 1);
      CHECK(facts.at("errors") == Json::array());
      CHECK(facts.at("handlers") == Json::array());
      CHECK(facts.at("scripts") == 1);
      CHECK(facts.at("width") == width);
      CHECK(facts.at("marks") >= rows);
      CHECK(facts.at("strayMarks") == 0);
      CHECK(facts.at("brokenLinks") == 0);
      std::vector<double> speeds = facts.at("speeds");
      CHECK(speeds.size() == rows);
      std::ranges::sort(speeds, std::greater());
      CHECK((facts.at("sortedSpeeds") == speeds));
    }
    CHECK(found[name]["desktop"]["background"] != found[name]["phone"]["background"]);
    const std::string page = readFile(root / (name + ".html"));
    for (const char* flaw : {"nan%", ">nan", "inf%", ">inf", "<img", "://"}) {
      INFO(flaw);
      CHECK(page.find(flaw) == page.npos);
    }
  }
  const std::string text = found["awkward"]["desktop"]["text"];
  CHECK_THAT(text,
             containing(kMarkup) && containing("<b>'&") && containing("There is no roofline"));
}

}  // namespace
}  // namespace gemmtune::test
