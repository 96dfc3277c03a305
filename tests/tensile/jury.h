// Gives logic to Tensile's parsers, and says of every file how it was judged.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "formats/logic/logic.h"
#include "support/program.h"

namespace gemmtune::test {

// The first two are tensile_accepts.py, which sets TensileLite up only for gfx90a and gfx942.
enum class Judge { Classic, Lite, LiteWithMoreTargets };

CommandResult runJudge(Judge judge, const std::vector<std::filesystem::path>& files);

std::string withEvery(std::string_view text, std::string_view old, std::string_view now);

// Collects logic, since each parser takes seconds to start.
class Jury {
 public:
  // `label` is what the summary calls the logic.
  void add(Logic logic, const std::string& label = {});
  void checkVerdicts() const;

 private:
  // The judge, the dialect, and what the judge was not shown as it is.
  using Kind = std::tuple<Judge, Dialect, std::vector<std::string>>;
  struct Docket {
    std::map<std::filesystem::path, size_t> solutions;
    std::set<std::string> labels;
    // One of them as it was written, if tensile_accepts.py cannot read such files.
    std::filesystem::path refused;
  };

  std::map<Kind, Docket> dockets_;
};

}  // namespace gemmtune::test
