#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/config/config.h"

namespace gemmtune {

struct ReadOptions {
  std::optional<Dialect> dialect;             // inferred from the keys if absent
  std::vector<std::string> globalParameters;  // "Key=Value", overriding the file
  bool allowUnknown = false;                  // an unknown solution parameter is only a warning
  std::optional<std::filesystem::path> alternateSizes;  // the second file of the alternate format
};

// Throws InputError, naming the file, the line, the offending text and what would be valid.
Config readConfig(const std::filesystem::path& file, const ReadOptions& options = {});

// Reads a config from memory. Messages call it `name`.
Config readConfigText(const std::string& name, std::string_view text,
                      const ReadOptions& options = {});

struct Composition {
  std::string text;
  Config config;
};

// Joins fragments as text and reads the result. Errors name the fragment and its own line.
Composition compose(const std::vector<std::filesystem::path>& fragments,
                    const ReadOptions& options = {});

}  // namespace gemmtune
