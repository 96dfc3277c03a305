// Files as people save and join them, faults in the YAML itself, and the limits.
#include <array>
#include <sstream>

#include "base/files.h"
#include "formats/configs.h"
#include "formats/yaml/parse.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

using namespace std::string_literals;
using Fragments = std::vector<std::string>;

constexpr const char* kMark = "\xEF\xBB\xBF";

Fragments cleanFragments() {
  const std::string type = R"(BenchmarkProblems:
  -
    - # ProblemType
      DataType: s
      Batched: True
)";
  const std::string solution = R"(    - # Group
      ForkParameters:
        - DepthU: [8, 16]
        - ThreadTile:
          - [4, 4]
      BenchmarkJoinParameters:
      BenchmarkFinalParameters:
        - ProblemSizes:
)";
  const std::string sizes = "          - Exact: [64, 32, 1, 16]\n";
  return {"GlobalParameters:\n  DataInitTypeBeta: 0\n",
          type,
          solution,
          sizes,
          "# More\n          - Range: [[8, 16], 0, [1], 0]\n",
          solution,
          sizes,
          type + "      TransposeA: True\n",
          solution,
          sizes,
          "LibraryLogic:\n  ScheduleName: \"mine\"\n\nLibraryClient:\n"};
}

std::string cat(const Fragments& fragments) { return fmt::format("{}", fmt::join(fragments, "")); }

Composition composeTexts(const Fragments& fragments) {
  const TemporaryFolder folder;
  std::vector<std::filesystem::path> files;
  for (const std::string& text : fragments) {
    files.push_back(folder.path() / fmt::format("{}.yml", files.size()));
    replaceFile(files.back(), text);
  }
  return compose(files);
}

template <typename Change>
std::string changeLines(const std::string& text, Change change) {
  std::istringstream lines(text);
  std::string changed;
  for (std::string line; std::getline(lines, line);) changed += change(line);
  return changed;
}

std::string repeat(const std::string& text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

}  // namespace

TEST_CASE("composing gives what cat gives, and each type fragment adds a problem") {
  const Composition composed = composeTexts(cleanFragments());
  CHECK(composed.text == cat(cleanFragments()));
  CHECK(planOf(composed.config) == planOf(read(composed.text)));
  REQUIRE(composed.config.problems.size() == 2);
  CHECK(composed.config.problems[0].groups.size() == 2);
  CHECK(composed.config.problems[1].operation == "Cijk_Alik_Bjlk_SB");
  CHECK_THAT(composed.config.problems[1].groups[0].where, containing("/8.yml:2"));
  CHECK(composed.config.notices.empty());
}

TEST_CASE("an error names the fragment and its own line") {
  Fragments fragments = cleanFragments();
  fragments[4] += "          - Exact: [1, 2, 3]\n";
  CHECK_THROWS_WITH(composeTexts(fragments), containing("/4.yml:3: with Batched: True"));
  CHECK_THROWS_WITH(readConfig("absent.yml"), "cannot read absent.yml: No such file or directory");
  CHECK_THROWS_WITH(readConfig("."), "cannot read .: Is a directory");
}

TEST_CASE("line ends, byte-order marks and trailing blanks change nothing") {
  const std::string clean = planOf(read(cat(cleanFragments())));
  for (const char* ending : {"\r\n", "\r", "  \n", "\t\n", "\n\n", " # caf\xE9, it's [\n"}) {
    CAPTURE(ending);
    Fragments fragments;
    for (const std::string& text : cleanFragments()) {
      fragments.push_back(kMark +
                          changeLines(text, [&](const auto& line) { return line + ending; }));
    }
    CHECK(planOf(read(cat(fragments))) == clean);
  }
  Fragments unfinished = cleanFragments();
  for (std::string& text : unfinished) text = kMark + text.substr(0, text.size() - 1);
  CHECK(composeTexts(unfinished).text == cat(cleanFragments()));
  CHECK(planOf(read("---\n" + cat(cleanFragments()) + "...\n")) == clean);
}

TEST_CASE("fragments in UTF-16, or with document markers, change nothing") {
  const std::string clean = planOf(read(cat(cleanFragments())));
  for (const bool bigEndian : {false, true}) {
    Fragments wide;
    for (const std::string& text : cleanFragments()) {
      std::string& bytes = wide.emplace_back(bigEndian ? "\xFE\xFF" : "\xFF\xFE");
      for (const char letter : text + "# caf\xE9\r\n") {
        bytes += bigEndian ? std::string{'\0', letter} : std::string{letter, '\0'};
      }
    }
    CHECK(planOf(read(composeTexts(wide).text)) == clean);
    CHECK_THAT(composeTexts(wide).text, containing("# caf\xC3\xA9\n"));
  }
  CHECK_THAT(errorOf("\xFF\xFEx"), containing("cannot be read as UTF-16"));
  Fragments marked = cleanFragments();
  for (std::string& text : marked)
    text.insert(0, "# mine\n%YAML 1.1\n--- # here\n").append("...\n\n");
  CHECK(planOf(read(composeTexts(marked).text)) == clean);
}

TEST_CASE("too many values are refused before the tree is built") {
  yaml::Source source;
  source.append("c.yaml", repeat("- - a: -1\n", 4));
  CHECK_NOTHROW(yaml::checkPunctuation(source, 12));
  CHECK_THROWS_WITH(yaml::checkPunctuation(source, 11), containing("the limit of 11 keys"));
}

TEST_CASE("a fragment at another indentation gives the same plan, or an error that says so") {
  const Fragments clean = cleanFragments();
  const std::string plan = planOf(read(cat(clean)));
  for (size_t moved = 0; moved < clean.size(); ++moved) {
    for (int shift = -10; shift <= 14; ++shift) {
      Fragments fragments = clean;
      bool possible = true;
      fragments[moved] = changeLines(clean[moved], [&](const std::string& line) {
        if (line.empty() || line.starts_with('#')) return line + '\n';
        const int indent = static_cast<int>(line.find_first_not_of(' '));
        possible = possible && indent + shift >= 0;
        return std::string(std::max(indent + shift, 0), ' ') + line.substr(indent) + '\n';
      });
      if (!possible) continue;
      const std::string text = cat(fragments);
      CAPTURE(moved, shift);
      if (errorOf(text) == "no error") {
        CHECK(planOf(read(text)) == plan);
      } else {
        CHECK_THAT(errorOf(text), containing("indent"));
      }
    }
  }
}

TEST_CASE("an error shows the line with a caret") {
  CHECK(errorOf("GlobalParameters:\n  Device: \"0\nBenchmarkProblems:\n") ==
        "c.yaml:2: this \" is never closed\n"
        "  |   Device: \"0\n"
        "  |           ^");
  CHECK(errorOf("GlobalParameters:\n    Device: 0\n  PrintLevel: 1\n") ==
        "c.yaml:3: this line does not fit the lines above it; check its indentation, and that each "
        "`Key: value` has a line of its own\n"
        "  |   PrintLevel: 1\n"
        "  |   ^\n"
        "In joined fragments, sections start after 0 spaces, a problem's dash after 2, the dash of "
        "its type or of a group after 4, and a size's dash after 10.");
}

TEST_CASE("faulty YAML is refused at its cause") {
  const std::vector<std::array<std::string, 2>> cases{
      {"", "c.yaml:1: the config is empty"},
      {"a: 'x\nb: 1 # it's\n", "c.yaml:1: this ' is never closed"},
      {"a:\n- [1, 2\n- [3]\n", "c.yaml:2: this [ is never closed"},
      {"a: {b: 1]\n", "c.yaml:1: this { is never closed"},
      {"{a: 1} b\n",
       "c.yaml:1: text follows the closing bracket or quote; a line break is missing, or the text "
       "is stray"},
      {"a: [[1] [2]]\n",
       "c.yaml:1: text follows the closing bracket or quote; a comma is missing, or the text is "
       "stray"},
      {"{a: 1}\nb: 2\n",
       "c.yaml:2: this text lies outside the document: it is indented less than the first line, or "
       "follows the document's end"},
      {"a: 1\n---\nb: 2\n", "c.yaml:2: a second YAML document starts here; remove the --- line"},
      {"a:\n\tb: 1\n", "c.yaml:2: the indentation holds a tab; YAML takes only spaces"},
      {"a: &x [*x]\n", "c.yaml:1: this alias stands inside what it names"},
      {"a: *x\n", "c.yaml:1: not valid YAML: the referenced anchor is not defined"},
      {"```yaml\na: 1\n", "c.yaml:1: YAML text cannot start with `"},
      {"[1]: 2\n", "c.yaml:1: a key must be a name, not [1]"},
      {"a: 1\x1A\n", "c.yaml:1: control character 0x1a is not valid in YAML"},
      {"a: 'caf\xE9'\n", "c.yaml:1: this text is not UTF-8; save the file as UTF-8"},
      {"a:\xC2\xA0"
       "1\n",
       "c.yaml:1: a character that is not ASCII, such as a typographic quote, dash or space; "
       "outside comments, only text in quotes may hold one"},
      {"a: 1 # end"s + kMark + "b: 2\n",
       "c.yaml:1: a byte-order mark inside a line: the file joined before it lacks its final "
       "newline"},
      {"a\0:\0"s,
       "c.yaml: holds zero bytes, as compressed files, workbooks and UTF-16 without a byte-order "
       "mark do; save it as UTF-8 text"},
  };
  for (const auto& [text, message] : cases) {
    CAPTURE(text);
    // yaml-cpp 0.8 appends to some of its messages.
    CHECK(firstLineOf(errorOf(text)).substr(0, message.size()) == message);
  }
}

TEST_CASE("anchors, merge keys, wrapped text and JSON are read") {
  const Config config = read(R"(
GlobalParameters:
  ClientArgs: |
    it's [free "text
BenchmarkProblems:
  - - &nn {"DataType":"s", "TransposeB":false}
    - &group
      BenchmarkFinalParameters: [ProblemSizes: [Exact: [0x10, 1_000,
                                                        +2.0]]]
  - - <<: *nn
      DataType: d
    - *group
LibraryLogic:
  DeviceNames: ['Vega 10 [Radeon
    Frontier''s]', "Gr\u00f6\"ße"]
)");
  CHECK(planOf(config) ==
        "classic beta 2 logic \nCij_Aik_Bkj_SB 1 16x1000x2 \nCij_Aik_Bkj_DB 1 16x1000x2 \n");
  CHECK(config.logic->deviceNames == Fragments{"Vega 10 [Radeon Frontier's]", "Grö\"ße"});
}

TEST_CASE("text past a limit is refused") {
  const std::string deep = "c.yaml:1: lists and maps nest deeper than the limit of 32";
  CHECK(firstLineOf(errorOf(repeat("[", 100'000))) == deep);
  CHECK(firstLineOf(errorOf(repeat("- ", 100'000))) == deep);
  const std::string nest = repeat("[", 20) + "{}" + repeat("]", 20);
  CHECK(firstLineOf(errorOf(
            fmt::format(fmt::runtime("[&a " + nest + ", " + nest + "]"), "1", "*a"))) == deep);

  const auto tooMany =
      containing("more than the limit of 150000 keys and values, counting every use of an alias");
  CHECK_THAT(errorOf("a: [" + repeat("1,", 900'000) + "]"), tooMany);
  CHECK_THAT(errorOf("[&a " + repeat("x", 100'000) + repeat(", *a", 10'000) + "]"), tooMany);
  CHECK_THAT(errorOf("[x\n 'y, " + repeat("[", 2'000'000) + "']"), tooMany);
  std::string bomb = "a0: &a0 [1, 1]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [{1}]\n", i, repeat(fmt::format("*a{}, ", i - 1), 10));
  }
  CHECK_THAT(errorOf(bomb), tooMany);

  CHECK(errorOf(repeat("#", yaml::kMaxBytes + 1)) ==
        "c.yaml: the text is longer than the limit of 2 MiB");
  CHECK_THROWS_WITH(readConfig("/dev/zero"), "/dev/zero is longer than the limit of 2 MiB");
}

TEST_CASE("a config that asks for too much is refused") {
  const std::string hundred = "[" + repeat("1, ", 100) + "]";
  const std::string million =
      fmt::format("DepthU: {0}, InnerUnroll: {0}, StaggerU: {0}, GlobalSplitU: ", hundred);
  CHECK(groupOf({.fork = million + "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"}).permutations == 10'000'000);
  CHECK(firstLineOf(errorOf(Parts{.fork = million + hundred}.text())) ==
        "c.yaml:4: this takes the config past the limit of 10000000 permutations; split it");

  for (const char* range :
       {"Range: [[1, 1, 1000000000000]]", "Range: [[1, 1, 1000], [1, 1, 1000], [1], [1, 1, 1000]]",
        "Range: [[1, 1, 250000]], Exact: [1, 1, 1, 1]"}) {
    CHECK(firstLineOf(errorOf(Parts{.sizes = range}.text())) ==
          "c.yaml:6: this takes the config past the limit of 250000 sizes; split it");
  }
  CHECK_THAT(errorOf(Parts{.rest = repeat("  - {}\n", 10'000)}.text()),
             containing("more than the limit of 10000 groups"));
  Parts unknown;
  for (int i = 0; i <= 100; ++i) unknown.rest += fmt::format("k{}:\n", i);
  CHECK_THAT(errorOf(unknown.text()), containing("more than the limit of 100 unknown keys"));
}

}  // namespace gemmtune::test
