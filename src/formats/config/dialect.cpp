// Which Tensile a config was written for, and whether this release can read it.
#include <charconv>
#include <map>
#include <set>

#include "formats/config/limits.h"
#include "formats/config/parts.h"
#include "formats/config/tensile_type.h"

namespace gemmtune {
namespace {

using yaml::Entry;
using yaml::Node;

int majorVersion(const Node& version) {
  const std::string& text = version.text;
  int major = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), major);
  if (error != std::errc() || text.find_first_not_of("0123456789.") != std::string::npos) {
    version.mustBe("MinimumRequiredVersion", "a version such as 4.33.0");
  }
  return major;
}

// The distinct keys of a config, by the dialect that they point to.
class Evidence {
 public:
  // Takes the keys at every depth, so that a config need not be well formed yet.
  void collect(const Node& node) {
    if (node.find("DataType") != nullptr) {
      add(Scope::Type, node, inTypes_);
      for (const Entry& entry : node.entries) {
        if (entry.name().find("DataType") != std::string::npos &&
            isLite5Spelling(entry.value.text)) {
          inTypes_[Origin::Lite5].insert(entry.name());
        }
      }
    }
    for (const Scope scope : {Scope::Group, Scope::Final, Scope::Logic}) add(scope, node, others_);
    for (const Node& item : node.items) collect(item);
    for (const Entry& entry : node.entries) {
      if (entry.name().ends_with("ForkParameters") || entry.name().ends_with("CommonParameters")) {
        collectParameters(entry.value);
      } else {
        collect(entry.value);
      }
    }
  }

  void collectGlobals(const Node& globals) { add(Scope::Global, globals, others_); }

  // Only a problem's type changes what is computed, so its keys outweigh all others.
  Dialect verdict(bool typesOnly) {
    if (typesOnly) others_.clear();
    const auto count = [&](Origin origin) {
      return inTypes_[origin].size() + others_[origin].size();
    };
    const bool lite = !inTypes_[Origin::Lite].empty() || !inTypes_[Origin::Lite5].empty() ||
                      count(Origin::Lite) + count(Origin::Lite5) > count(Origin::Classic);
    if (!lite) return Dialect::Classic;
    return count(Origin::Lite5) > 0 ? Dialect::Lite5 : Dialect::Lite;
  }

 private:
  using Keys = std::map<Origin, std::set<std::string_view>>;

  static void add(Scope scope, const Node& map, Keys& keys) {
    for (const Entry& entry : map.entries) {
      if (const auto origin = originOf(scope, entry.name())) keys[*origin].insert(entry.name());
    }
  }

  void collectParameters(const Node& node) {
    add(Scope::Solution, node, others_);
    for (const Node& item : node.items) collectParameters(item);
    if (const Node* groups = node.find("Groups")) collectParameters(*groups);
  }

  Keys inTypes_, others_;
};

}  // namespace

std::string_view nameOf(Dialect dialect) {
  if (dialect == Dialect::Classic) return "classic";
  return dialect == Dialect::Lite ? "lite" : "lite5";
}

Dialect inferDialect(const Node& root, const Node& globals) {
  const Node* version = globals.find("MinimumRequiredVersion");
  if (version != nullptr && majorVersion(*version) == 5) return Dialect::Lite5;
  Evidence evidence;
  evidence.collect(root);
  evidence.collectGlobals(globals);
  // A config written for gemmtune borrows settings and parameters from every dialect.
  return evidence.verdict(globals.find("GemmtuneFormat") != nullptr);
}

void checkVersions(Section& globals) {
  if (const Node* format = globals.take("GemmtuneFormat")) {
    const int64_t number = format->asInteger("GemmtuneFormat", 1, INT32_MAX);
    if (number > kConfigFormat) {
      format->at.fail(
          "this config is in format {}, and this gemmtune reads formats up to {}; "
          "it needs a newer release",
          number, kConfigFormat);
    }
  }
  const Node* version = globals.take("MinimumRequiredVersion");
  if (version != nullptr && majorVersion(*version) > 5) {
    version->at.fail("this config needs Tensile {}; gemmtune reads configs for 4.x and 5.x",
                     version->text);
  }
}

}  // namespace gemmtune
