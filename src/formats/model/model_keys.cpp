#include "formats/model/model_keys.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/logs/words.h"

namespace gemmtune::model {
namespace {

std::optional<int64_t> wholeNumberIn(const nlohmann::json& value, int64_t least, int64_t most) {
  if (!value.is_number()) return std::nullopt;
  const double real = value.get<double>();
  if (real != std::floor(real) || real < static_cast<double>(least) ||
      real > static_cast<double>(most)) {
    return std::nullopt;
  }
  return static_cast<int64_t>(real);
}

}  // namespace

const nlohmann::json* ModelKeys::find(const std::string& key) const {
  const auto found = object_->find(key);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

bool ModelKeys::isNull(const std::string& key) const { return object_->contains(key) && !has(key); }

std::vector<std::string> ModelKeys::names() const {
  std::vector<std::string> all;
  for (const auto& item : object_->items()) all.push_back(item.key());
  return all;
}

int64_t ModelKeys::number(const std::string& key, int64_t absent, int64_t least,
                          int64_t most) const {
  const nlohmann::json* value = find(key);
  if (value == nullptr) return absent;
  const std::optional<int64_t> whole = wholeNumberIn(*value, least, most);
  if (!whole) refuse(key, fmt::format("a whole number from {} to {}", least, most));
  return *whole;
}

int64_t ModelKeys::noted(const std::string& key, int64_t absent, std::vector<std::string>& defaults,
                         int64_t least, int64_t most) const {
  if (!has(key)) defaults.push_back(fmt::format("{} {}", key, absent));
  return number(key, absent, least, most);
}

std::vector<int64_t> ModelKeys::numbers(const std::string& key) const {
  const nlohmann::json* value = find(key);
  if (value == nullptr) return {};
  std::vector<int64_t> all;
  if (!value->is_array()) refuse(key, "a list of whole numbers");
  for (const nlohmann::json& item : *value) {
    const std::optional<int64_t> whole = wholeNumberIn(item, 0, kMostWidth);
    if (!whole) refuse(key, "a list of whole numbers");
    all.push_back(*whole);
  }
  return all;
}

bool ModelKeys::flag(const std::string& key, bool absent) const {
  const nlohmann::json* value = find(key);
  if (value != nullptr && !value->is_boolean()) refuse(key, "true or false");
  return value != nullptr ? value->get<bool>() : absent;
}

std::string ModelKeys::text(const std::string& key) const {
  const nlohmann::json* value = find(key);
  if (value != nullptr && !value->is_string()) refuse(key, "a string");
  return value != nullptr ? value->get<std::string>() : "";
}

std::vector<std::string> ModelKeys::texts(const std::string& key) const {
  const nlohmann::json* value = find(key);
  if (value == nullptr) return {};
  if (!value->is_array()) refuse(key, "a list of strings");
  std::vector<std::string> all;
  for (const nlohmann::json& item : *value) {
    if (!item.is_string() && !item.is_array()) refuse(key, "a list of strings");
    // A string is a range that holds itself.
    for (const nlohmann::json& part : item) {
      if (!part.is_string()) refuse(key, "a list of strings");
      all.push_back(part.get<std::string>());
    }
  }
  return all;
}

std::optional<ModelKeys> ModelKeys::object(const std::string& key) const {
  const nlohmann::json* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_object()) refuse(key, "an object");
  return ModelKeys(*value);
}

void ModelKeys::refuse(const std::string& key, std::string_view wanted) const {
  const nlohmann::json& value = object_->at(key);
  throw InputError("{} must be {}, not {}", logs::printable(key, 100), wanted,
                   value.is_structured() ? fmt::format("this {}", value.type_name())
                                         : logs::printable(value.dump()));
}

nlohmann::json parseModelJson(std::string_view text, std::string_view what) {
  try {
    return nlohmann::json::parse(text, nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} is not JSON: {}", what,
                     logs::printable(logs::cut(error.what(), "] ").second, 200));
  }
}

}  // namespace gemmtune::model
