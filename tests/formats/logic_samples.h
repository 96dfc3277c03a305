// Small logic, of ours and of Tensile's.
#pragma once

#include <string>
#include <vector>

#include "formats/configs.h"
#include "formats/logic/logic.h"

namespace gemmtune::test {

struct Win {
  int64_t m, depth;
  double gflops;
};

// Its solutions differ in DepthU, and all have one name.
inline Logic ourLogic(const std::vector<Win>& wins, const Parts& parts = {}) {
  const Config config = read(parts);
  Logic logic{config.dialect, "mine", "sm_90", "Some GPU", config.problems[0]};
  logic.units = 132;
  for (const auto& [m, depth, gflops] : wins) {
    logic.rows.push_back(
        {denseShape(logic.problem.type, m, 8, 1, 8), logic.solutions.size(), gflops});
    logic.solutions.push_back({{"tiled", {{"DepthU", depth}}, {}, "name"}});
  }
  return logic;
}

inline Logic reread(const Logic& logic) { return readLogicText("l.yaml", logicText(logic)); }

inline std::string winsOf(const Logic& logic) {
  std::string text;
  for (const LogicRow& row : logic.rows) {
    text += fmt::format("{}:{}@{:g} ", row.shape.m,
                        toText(logic.solutions[row.solution].parameters.at("DepthU")), row.gflops);
  }
  return text;
}

inline std::string tensileText(const std::string& rows = "[[4096, 4096, 1, 4096], [0, 5000.0]]",
                               const std::string& rest = "- null\n") {
  return fmt::format(R"(- {{MinimumRequiredVersion: 4.33.0, Novel: [1, '1', 'a, b', null]}}
- arcturus
- {{Architecture: gfx908, CUCount: 120}}
- [Device 738c, Device 7390]
- {{DataType: 0, Batched: true, TransposeB: false, NovelType: 'no'}}
- - {{SolutionIndex: 7, KernelLanguage: Assembly, DepthU: 16, NovelKey: {{0: 1}}}}
  - {{SolutionIndex: 9, KernelLanguage: Assembly, DepthU: 32, StaggerU: 99999}}
- [2, 3, 0, 1]
- [{}]
{})",
                     rows, rest);
}

inline Logic tensileLogic(const std::string& rows) {
  return readLogicText("t.yaml", tensileText(rows));
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace gemmtune::test
