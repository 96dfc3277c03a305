// One self-contained HTML page about finished tunings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gemmtune {

struct FoundRuns;

// This is the page's name in an OUT folder.
inline constexpr const char* kReportFile = "report.html";

std::string reportPage(const FoundRuns& found);

// Returns whether the file is there, and is neither empty nor a report.
bool holdsSomethingElse(const std::filesystem::path& file);
// Returns the page's own name or, if that would overwrite a file that is no report, report-2.html
// and so on.
std::filesystem::path freeNameForPage(const std::filesystem::path& page);

// Writes a report on every results.db at or below `outs`. Gives the absolute path of the page's
// free name. Throws InputError if a folder is not there, or if no timed tuning has finished in any.
std::filesystem::path writeReport(const std::vector<std::filesystem::path>& outs,
                                  const std::filesystem::path& page);

}  // namespace gemmtune
