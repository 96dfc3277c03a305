// The ways in which quantization configs name modules.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gemmtune::model {

// Each function that takes a regular expression throws InputError if it cannot be read.
class ModulePatterns {
 public:
  // Matches a module's whole path.
  void addPath(std::string path);
  // Matches some consecutive parts of a path, such as "mlp.gate" or "model.layers.0".
  void addParts(std::string_view parts);
  // Matches a module or its parent as the shell would. Without wildcards, it acts as addParts does.
  void addGlob(const std::string& glob);
  // Matches as Python's re.match does, which need not reach the end of the path.
  void addRegex(const std::string& regex);
  // Adds an entry of modules_to_not_convert: parts, or a regular expression for a module or its
  // parent.
  void addSkipped(const std::string& entry);

  // Counts the patterns that cannot be looked up, and so are tried one by one.
  size_t patterns() const { return patterns_.size(); }

  // The path is that of a model that is not inside a multimodal one: "model.layers.0.mlp.up_proj".
  bool matches(const std::string& path) const;

 private:
  struct Pattern {
    std::function<bool(const std::string&)> matches;
    bool namesWrapper = false;
  };

  void addWholeRegex(const std::string& regex, std::string_view tail);
  bool isListed(std::string_view path) const;

  std::set<std::string, std::less<>> paths_, parts_;
  std::vector<Pattern> patterns_;
};

}  // namespace gemmtune::model
