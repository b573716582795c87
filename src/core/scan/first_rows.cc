#include "core/scan/first_rows.h"

#include <algorithm>
#include <utility>

#include "core/index/min_max/bounds.h"

namespace hayfork {

bool FirstRows::Precedes(const Rank& a, const Rank& b) const {
  if (a.tier != Rank::kValue || b.tier != Rank::kValue) return a.tier < b.tier;
  return order_->descending ? a.key > b.key : a.key < b.key;
}

Rank FirstRows::BestWithin(const Bounds& bounds) const {
  if (bounds.has_nulls && order_->nulls_first) return {Rank::kFirst};
  if (!bounds.has_values) return {Rank::kLast};
  return {Rank::kValue, order_->descending ? bounds.max : bounds.min};
}

void FirstRows::Meet(std::vector<Rank> ranks) {
  const std::scoped_lock lock(mutex_);
  for (Rank& rank : ranks) {
    if (cutoff_ && !Precedes(rank, *cutoff_)) continue;
    met_.push_back(std::move(rank));
    trimmed_ = false;
  }
  if (std::ssize(met_) >= 2 * count_) Trim();
}

bool FirstRows::Wants(const Rank& rank) {
  const std::scoped_lock lock(mutex_);
  Trim();
  if (!cutoff_) return true;
  return order_->breaks_ties ? !Precedes(*cutoff_, rank) : Precedes(rank, *cutoff_);
}

void FirstRows::Trim() {
  if (trimmed_ || std::ssize(met_) < count_) return;
  std::nth_element(met_.begin(), met_.begin() + count_ - 1, met_.end(),
                   [this](const Rank& a, const Rank& b) { return Precedes(a, b); });
  met_.resize(count_);
  cutoff_ = met_.back();
  trimmed_ = true;
}

}  // namespace hayfork
