// Agreement with public Tensile configs, in the folder that GEMMTUNE_REFERENCE names.
#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "formats/configs.h"
#include "support/catch.h"
#include "support/corpus.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

std::string summaryOf(const Problem& problem, const Group& group) {
  int64_t products = 0;
  int64_t leading = 0;
  for (const Shape& s : group.sizes) {
    products += s.m * s.n * s.batch * s.k;
    leading += s.a.ld + s.b.ld + s.c.ld + s.d.ld;
  }
  return fmt::format("{} {} {} {} {}", problem.operation, group.permutations, group.sizes.size(),
                     products, leading);
}

// A config that holds the key in its section, with a valid value. Empty for other sections.
std::optional<Parts> configWith(const Row& row) {
  const std::string& section = row.at("section");
  const std::string& key = row.at("key");
  const std::string& byDefault = row.at("default");
  const bool isValue = byDefault.find_first_of("(=?") != 0 && !byDefault.ends_with("...");
  const std::string entry = key + ": " + (isValue ? byDefault : "0");
  Parts parts{.type = "DataType: s, Batched: 1"};
  if (section == "GlobalParameters") {
    parts.globals = entry;
  } else if (section == "ProblemType") {
    if (key != "Batched") parts.type += ", " + entry;
  } else if (section == "Solution") {
    parts.fork = key + ": [" + (isValue ? byDefault : "0") + "]";
  } else if (section == "LibraryLogic") {
    parts.rest = "LibraryLogic: {" + entry + "}";
  } else if (section == "marks") {
    parts.rest = "TestParameters: {marks: [" + key + "]}";
  } else if (section == "Final" && key != "ProblemSizes") {
    parts.rest = "    - " + key + ": []";
  } else if (section == "Group" && key != "Groups" && key != "BenchmarkFinalParameters") {
    parts.rest = "    " + key.substr(0, key.find(' ')) + ":";
  } else {
    return std::nullopt;
  }
  return parts;
}

}  // namespace

TEST_CASE("every group of the corpus expands as it does in Tensile", "[slow]") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  std::string file;
  Config config;
  int gemmGroups = 0;
  int foldedGroups = 0;
  for (const Row& row : readTable(corpus() / "expected.tsv")) {
    CAPTURE(row.at("file"), row.at("problem"), row.at("group"));
    if (row.at("tensile") == "error") {
      CHECK_THROWS_AS(readConfig(corpus() / row.at("file")), InputError);
      continue;
    }
    if (file != row.at("file")) {
      file = row.at("file");
      config = readConfig(corpus() / file);
      if (file.starts_with("configs/")) {
        CHECK(file.starts_with(fmt::format("configs/{}/", nameOf(config.dialect))));
      }
      CHECK(config.notices.size() <= 5);
    }
    const Problem& problem = config.problems.at(std::stoi(row.at("problem")));
    const Group& group = problem.groups.at(std::stoi(row.at("group")));
    if (row.at("kind") == "contraction" && group.unsupported.empty()) {
      ++foldedGroups;
      // The name and the leading dimensions are the GEMM's.
      CHECK_THAT(summaryOf(problem, group),
                 containing(fmt::format(" {} {} {} ", row.at("permutations"), row.at("sizes"),
                                        row.at("sum_mnbk"))));
      continue;
    }
    if (row.at("kind") != "gemm" && row.at("kind") != "grouped") {
      CHECK_FALSE(group.unsupported.empty());
      continue;
    }
    ++gemmGroups;
    CHECK(summaryOf(problem, group) == fmt::format("{} {} {} {} {}", row.at("operation"),
                                                   row.at("permutations"), row.at("sizes"),
                                                   row.at("sum_mnbk"), row.at("sum_ld")));
  }
  CHECK(gemmGroups > 1500);
  CHECK(foldedGroups >= 22);
}

TEST_CASE("every key of Tensile's is known, and either in the manual or reported once") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  // Tensile lacks these in one dialect, and has them in another or had them earlier.
  const std::set<std::string> accepted{"LdsBlockSizePerPad", "LocalReadVectorWidthB", "NewClient"};
  const std::string manual = readFile("docs/configs.md");
  int keys = 0;
  for (const Row& row : readTable(corpus() / "keys.tsv")) {
    const auto parts = configWith(row);
    if (!parts) continue;
    ++keys;
    const std::string key = row.at("key").substr(0, row.at("key").find(' '));
    CAPTURE(row.at("section"), key);
    const Config config = read(*parts);
    const bool warned = std::ranges::any_of(config.notices, [&](const std::string& notice) {
      return notice.find("ignored: ") != std::string::npos && notice.find(key) != std::string::npos;
    });
    CHECK(warned == (row.at("note").starts_with("unknown") && !accepted.contains(key)));
    const auto& names = config.problems[0].groups[0].parameterNames;
    const auto listed = std::ranges::count_if(names, [&](auto& n) { return n.starts_with(key); });
    CHECK((listed > 0) == (row.at("section") == "Solution"));
    const bool reported = warned || listed > 0;
    CHECK(config.keysWithoutEffect.size() <= (reported ? 0 : 1));
    if (!reported && config.keysWithoutEffect.empty() && !key.starts_with("skip-")) {
      CHECK_THAT(manual, containing('`' + key));
    }
  }
  CHECK(keys > 750);
}

TEST_CASE("Tensile's own fragments compose") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const fs::path root = corpus() / "fragments";
  std::map<std::string, fs::path> chosen{{"boiler", root / "boiler/library_logic_hip_only.yml"},
                                         {"types", root / "types/sgemm_nn.yml"},
                                         {"solutions", root / "solutions/sgemm_quick.yml"},
                                         {"problems", root / "problems/nn/resnet50_all.yml"}};
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().extension() != ".yml" || entry.path().filename() == "header.yml") continue;
    CAPTURE(entry.path());
    chosen.at(*entry.path().lexically_relative(root).begin()) = entry.path();
    const Config config = compose({root / "boiler/header.yml", chosen["types"], chosen["solutions"],
                                   chosen["problems"], chosen["boiler"]})
                              .config;
    CHECK_FALSE(config.problems.at(0).groups.back().sizes.empty());
    CHECK(config.logic.value().scheduleName);
  }
}

}  // namespace gemmtune::test
