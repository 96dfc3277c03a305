#include "tensile/jury.h"

#include <fmt/format.h>

#include <utility>

#include "formats/logic/merge.h"
#include "formats/logic/tensile_solution.h"
#include "support/catch.h"
#include "support/peers.h"

namespace gemmtune::test {
namespace {

namespace fs = std::filesystem;

const char* describeJudge(Judge judge) {
  if (judge == Judge::Classic) return "tensile";
  return judge == Judge::Lite ? "tensilelite" : "tensilelite, set up for more targets";
}

// Tensile's verdict does not depend on the order of tiles, or on how many splits there are.
void keepNewKernels(Logic& logic) {
  std::vector<yaml::FlowMap> keys = tensileKeysOf(logic);
  std::set<std::string> seen;
  std::erase_if(logic.rows, [&](const LogicRow& row) {
    for (const char* key : {"WorkGroupMapping", "GlobalSplitU"}) keys[row.solution].erase(key);
    return !seen.insert(keys[row.solution].text()).second;
  });
  pruneSolutions(logic);
}

void checkReadsBack(const Logic& logic, const std::string& text) {
  const Logic again = readLogicText("logic.yaml", text);
  REQUIRE(again.solutions.size() == logic.solutions.size());
  for (size_t i = 0; i < logic.solutions.size(); ++i) {
    REQUIRE(again.solutions[i].hasParametersOf(logic.solutions[i]));
    REQUIRE(again.solutions[i].kept.empty());
  }
  CHECK(isSameTable(again, logic));
  CHECK(again.problem.type == logic.problem.type);
  CHECK(logicText(again) == text);
  if (!isWithheldFromTensile(logic)) return;
  CHECK_THAT(text.substr(text.find("\n- ")),
             containing("DataType: 0") && !containing("solution0") && containing("\n- []\n"));
}

// TensileLite 4.33 is older than gfx950 and than the numbers of the OCP types, so it is shown the
// nearest that it has. Returns what was changed.
std::vector<std::string> renameForLite(std::string& text) {
  // Element 0 may hold a withheld type, which Tensile does not read.
  const size_t start = text.find("\n- ");
  std::string shown = text.substr(start);
  std::vector<std::string> changes;
  const auto rename = [&](const std::string& old, const std::string& now, const char* change) {
    if (shown.find(old) == std::string::npos) return;
    shown = withEvery(shown, old, now);
    if (changes.empty() || changes.back() != change) changes.emplace_back(change);
  };
  rename("\n- gfx950\n", "\n- gfx942\n", "gfx950, which it lacks, is renamed gfx942");
  for (const char* key : {"DataType", "DataTypeA", "DataTypeB", "DataTypeE"}) {
    for (int number = 15; number <= 18; ++number) {
      rename(fmt::format("{}: {}", key, number), fmt::format("{}: {}", key, number - 4),
             "OCP's type numbers 15 to 18, which it lacks, become 11 to 14");
    }
  }
  // Version 5 lets these instructions read less than their input at once, and 4.33 lets none.
  rename("MIInputPerThread: 32", "MIInputPerThread: 16",
         "MIInputPerThread 32, which it cannot read from LDS, becomes 16");
  text = text.substr(0, start) + shown;
  return changes;
}

}  // namespace

CommandResult runJudge(Judge judge, const std::vector<fs::path>& files) {
  const fs::path tool = referenceFolder() / "tools" / "tensile_accepts.py";
  Command command = judge == Judge::LiteWithMoreTargets
                        ? Command{python(), "-B", "tests/tensile/more_targets.py", tool}
                        : Command{python(), tool, describeJudge(judge)};
  command.insert(command.end(), files.begin(), files.end());
  return runCommand(command, 2 * kHung);
}

std::string withEvery(std::string_view text, std::string_view old, std::string_view now) {
  std::string result;
  for (size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(now);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

void Jury::add(Logic logic, const std::string& label) {
  keepNewKernels(logic);
  const std::string written = logicText(logic);
  checkReadsBack(logic, written);

  std::string text = written;
  Judge judge = Judge::Classic;
  std::vector<std::string> caveats;
  if (logic.dialect != Dialect::Classic) {
    caveats = renameForLite(text);
    const bool isSetUp =
        std::set<std::string>{"gfx90a", "gfx942", "gfx950"}.contains(logic.architecture);
    judge = isSetUp ? Judge::Lite : Judge::LiteWithMoreTargets;
  }
  const bool withheld = isWithheldFromTensile(logic);
  if (withheld) caveats.emplace_back("it sees only a placeholder, and none of the real solutions");
  Docket& docket = dockets_[{judge, logic.dialect, caveats}];
  const std::string name = fmt::format("{}_{}.yaml", logic.architecture, logic.problem.operation);
  docket.solutions.emplace(newFile(name, text), withheld ? 1 : logic.solutions.size());
  if (docket.refused.empty() && (text != written || judge == Judge::LiteWithMoreTargets)) {
    docket.refused = newFile(name, written);
  }
  if (!label.empty()) docket.labels.insert(label);
}

void Jury::checkVerdicts() const {
  REQUIRE_FALSE(dockets_.empty());
  std::map<Judge, std::vector<fs::path>> files;
  for (const auto& [kind, docket] : dockets_) {
    for (const auto& [file, count] : docket.solutions) files[std::get<Judge>(kind)].push_back(file);
    if (!docket.refused.empty()) files[Judge::Lite].push_back(docket.refused);
  }
  std::string output;
  for (const auto& [judge, itsFiles] : files) output += runJudge(judge, itsFiles).output;
  INFO(output);
  const auto verdictOn = [&](const fs::path& file) {
    const std::string start = file.string() + ": ";
    const size_t at = output.find(start);
    REQUIRE(at != std::string::npos);
    return output.substr(at + start.size(), output.find('\n', at) - at - start.size());
  };
  for (const auto& [kind, docket] : dockets_) {
    const auto& [judge, dialect, caveats] = kind;
    size_t solutions = 0;
    for (const auto& [file, count] : docket.solutions) {
      INFO(file);
      REQUIRE(verdictOn(file) == fmt::format("{0} of {0} valid", count));
      solutions += count;
    }
    fmt::print("{}: {} solutions in {} {} files are valid {}{}\n", describeJudge(judge), solutions,
               docket.solutions.size(), nameOf(dialect), caveats.empty() ? "as written" : "where ",
               fmt::join(caveats, "; "));
    if (!docket.labels.empty()) fmt::print("    types: {}\n", fmt::join(docket.labels, " "));
    if (docket.refused.empty()) continue;
    // It looks up the target's capabilities, or the type's number.
    const std::string verdict = verdictOn(docket.refused);
    CHECK_THAT(verdict, containing("fails with KeyError((") || containing("fails with IndexError"));
    fmt::print("    on such a file as written, tensile_accepts.py {}\n", verdict);
  }
}

}  // namespace gemmtune::test
