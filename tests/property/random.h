#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace hayfork::property {

/// Choices that follow from a seed. It avoids the standard distributions, whose results differ
/// between libraries.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int Between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

  bool Percent(int chance) { return Between(1, 100) <= chance; }

  template <typename T>
  const T& Pick(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace hayfork::property
