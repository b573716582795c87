#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hayfork {

/// Cuts a list into about `count` consecutive ranges of about equal weight, and returns each as
/// [begin, end). No range is empty or has more than `most_items` items.
inline std::vector<std::pair<size_t, size_t>> EvenRuns(
    std::span<const int64_t> weights, int64_t count,
    size_t most_items = std::numeric_limits<size_t>::max()) {
  std::vector<std::pair<size_t, size_t>> runs;
  int64_t left = std::reduce(weights.begin(), weights.end());
  for (size_t begin = 0, end = 0; begin < weights.size(); begin = end) {
    const int64_t runs_left = std::max<int64_t>(1, count - std::ssize(runs));
    int64_t sum = weights[end++];
    while (end < weights.size() && end - begin < most_items &&
           sum + weights[end] / 2 <= left / runs_left) {
      sum += weights[end++];
    }
    left -= sum;
    runs.emplace_back(begin, end);
  }
  return runs;
}

}  // namespace hayfork
