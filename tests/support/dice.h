#pragma once

#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

namespace gemmtune::test {

// Random choices that are the same on every machine. GEMMTUNE_TEST_SEED gives other ones.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed + 1000 * chosenSeed()) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(bits_() % (most - least + 1));
  }
  bool oneIn(int64_t times) { return between(1, times) == 1; }

  template <typename T = int64_t>
  T oneOf(const std::vector<T>& choices) {
    return choices[bits_() % choices.size()];
  }

 private:
  static uint64_t chosenSeed() {
    const char* text = std::getenv("GEMMTUNE_TEST_SEED");
    return text == nullptr ? 0 : std::strtoull(text, nullptr, 10);
  }

  std::mt19937_64 bits_;
};

}  // namespace gemmtune::test
