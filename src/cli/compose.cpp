#include <fmt/core.h>

#include "base/files.h"
#include "cli/commands.h"

namespace gemmtune {

// Notices are left to check and tune, so that `make NAME` shows each once.
int composeCommand(const ComposeOptions& options) {
  const std::string text = compose(options.fragments, options.reading).text;
  if (options.output.empty()) {
    fmt::print("{}", text);
  } else if (!is_regular_file(options.output) || readFile(options.output) != text) {
    replaceFile(options.output, text);
  }
  return 0;
}

}  // namespace gemmtune
