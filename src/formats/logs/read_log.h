#pragma once

#include <istream>
#include <string>

#include "formats/logs/imported_logs.h"

namespace gemmtune::logs {

// Each line shows its own format, and those of no format are passed over. Throws InputError if the
// whole stream is at fault.
void readLog(std::istream& stream, const std::string& name, ImportedLogs& importedLogs);

}  // namespace gemmtune::logs
