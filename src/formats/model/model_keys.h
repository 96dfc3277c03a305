// Typed access to a model's JSON. Every function throws InputError, which names the key.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmtune::model {

inline constexpr int64_t kMostWidth = 1 << 24;
// This bounds the number of layers, heads or experts.
inline constexpr int64_t kMostParts = 10'000;

// One object of the config. A key whose value is null counts as absent.
class ModelKeys {
 public:
  explicit ModelKeys(const nlohmann::json& object) : object_(&object) {}

  const nlohmann::json* find(const std::string& key) const;
  bool has(const std::string& key) const { return find(key) != nullptr; }
  bool isNull(const std::string& key) const;
  std::vector<std::string> names() const;

  int64_t number(const std::string& key, int64_t absent, int64_t least = 1,
                 int64_t most = kMostWidth) const;
  // This also reads a number, but an absent key is added to `defaults` with its value, for a
  // notice.
  int64_t noted(const std::string& key, int64_t absent, std::vector<std::string>& defaults,
                int64_t least = 1, int64_t most = kMostWidth) const;
  // Each number must be from 0 to kMostWidth.
  std::vector<int64_t> numbers(const std::string& key) const;
  bool flag(const std::string& key, bool absent = false) const;
  std::string text(const std::string& key) const;
  // Lists inside the list are joined.
  std::vector<std::string> texts(const std::string& key) const;
  std::optional<ModelKeys> object(const std::string& key) const;

  [[noreturn]] void refuse(const std::string& key, std::string_view wanted) const;

 private:
  const nlohmann::json* object_;
};

// `what` is the subject of the message.
nlohmann::json parseModelJson(std::string_view text, std::string_view what);

}  // namespace gemmtune::model
