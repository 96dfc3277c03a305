// Importing a log that a test holds as text.
#pragma once

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "formats/configs.h"
#include "formats/logs/config_text.h"
#include "formats/logs/read_log.h"
#include "support/catch.h"

namespace gemmtune::test {

using Texts = std::vector<std::string>;

inline logs::ImportedLogs importedLogsOf(const std::string& log,
                                         logs::ImportedLogs importedLogs = {}) {
  std::istringstream stream(log);
  logs::readLog(stream, "log", importedLogs);
  return importedLogs;
}

inline std::string sampleLog(const std::string& name) {
  return readFile("tests/fuzz/log_seeds/" + name);
}

// The sizes as their config reads, in the order of the alphabet; then the lines that were lost.
inline Texts imported(const logs::ImportedLogs& importedLogs) {
  Texts rows;
  const std::vector<logs::RankedSize> sizes = importedLogs.ranked({});
  for (const Problem& problem :
       sizes.empty() ? Config().problems : read(logs::configText(sizes, "5")).problems) {
    const Group& group = problem.groups.at(0);
    const auto& activations = group.epilogueCases.activations;
    const logs::Kind kind{problem.type,
                          activations.empty() ? std::string_view("none") : activations[0]};
    for (const Shape& s : group.sizes) {
      std::string row = fmt::format("{} {} ld {} {} {} {}", describe(kind), describe(s), s.a.ld,
                                    s.b.ld, s.c.ld, s.d.ld);
      if (s.batch > 1)
        row += fmt::format(" by {} {} {} {}", s.a.batch, s.b.batch, s.c.batch, s.d.batch);
      for (const DataType bias : problem.type.epilogue.biasTypes)
        row += fmt::format(" +{}", nameOf(bias));
      if (group.calls.contains(s)) row += fmt::format(" *{:.0f}", group.calls.at(s));
      rows.push_back(row);
    }
  }
  std::ranges::sort(rows);
  for (const logs::LostLine& lost : importedLogs.firstLostLines) {
    rows.push_back(fmt::format("{}: {}", lost.line, lost.reason));
  }
  return rows;
}

inline Texts imported(const std::string& log) { return imported(importedLogsOf(log)); }

inline std::string replacedIn(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace gemmtune::test
