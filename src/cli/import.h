#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/logs/tally.h"
#include "formats/model/token_ladder.h"

namespace gemmtune {

struct ModelOptions {
  std::optional<std::string> tokens;  // with it, the input is a Transformers config
  int64_t ranks = 1;
  std::string framework = "transformers";
  std::string dataType;  // by default the config's
  bool noBiasEpilogue = false;
  bool fuseGate = false;
};

struct ImportOptions {
  std::vector<std::filesystem::path> logs;  // "-" is standard input
  std::filesystem::path output;
  std::filesystem::path workspace;  // for fragments
  std::string name;                 // of their problem; by default the first log's
  std::optional<std::string> level;
  logs::Selection selection;
  bool fnuz = false;
  bool xf32 = false;
  bool batchInvariant = false;
  std::optional<int> beta;  // 0 or 1, for calls whose log shows none
  ModelOptions model;
  bool json = false;
};

struct ImportedModel {
  model::TokenRange tokens;
  model::Model model;
  std::vector<model::Weight> weights;
  logs::Tally tally;

  // Lists the sizes weight by weight, from the fewest tokens up.
  std::vector<logs::RankedSize> sizes() const;
  std::string table() const;
};
ImportedModel importModel(const ImportOptions& options);

// A model's folder stands for the config in it.
std::filesystem::path modelFileOf(const std::filesystem::path& given);

struct WrittenFragments {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> targets;
  std::vector<std::string> makeOptions;
};

// `origin` is a sentence for the files' first lines. Throws InputError, with nothing written, if a
// file that no import wrote is in the way. One that was edited since an import is kept as FILE.~N~.
WrittenFragments writeFragments(const ImportOptions& options,
                                std::span<const logs::RankedSize> sizes, const std::string& origin);

// The first comment of every file that import writes starts with this.
inline constexpr std::string_view kImportedMark = "# Imported from ";

}  // namespace gemmtune
