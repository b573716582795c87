#include "core/scan/first_rows.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <arrow/record_batch.h>

#include "core/index/tuple.h"
#include "core/predicate/column_view.h"

namespace hayfork {
namespace {

/// Turns the part that `rank` has from `start` on into a rank by `key`.
void OrientPart(const SortKey& key, size_t start, Rank* rank) {
  if ((*rank)[start] == kNullTag) {
    if (key.nulls_first) (*rank)[start] = kValueTag - 1;
  } else if (key.descending) {
    for (char& byte : std::span(*rank).subspan(start + 1)) byte = static_cast<char>(~byte);
  }
}

void RankValue(const SortKey& key, std::optional<std::string_view> value, Rank* rank) {
  const size_t start = rank->size();
  if (value) {
    AppendPart(*value, rank);
  } else {
    AppendNullPart(rank);
  }
  OrientPart(key, start, rank);
}

}  // namespace

void ExtendRank(const SortKey& key, std::string_view part, Rank* rank) {
  rank->append(part);
  OrientPart(key, rank->size() - part.size(), rank);
}

Rank RankOf(const SortKey& key, std::optional<std::string_view> value) {
  Rank rank;
  RankValue(key, value, &rank);
  return rank;
}

/// The ranks of the best rows so far.
class FirstRows::Best {
 public:
  explicit Best(int64_t count) : count_(count) {}

  /// Returns the worst of the best ranks as of the last trim, which is cheap but may lag.
  std::optional<Rank> RoughWorst() {
    const std::scoped_lock lock(mutex_);
    return worst_;
  }

  std::optional<Rank> Worst() {
    const std::scoped_lock lock(mutex_);
    Trim();
    return worst_;
  }

  /// Counts the best rows that no row of `rank` can displace.
  int64_t CountAhead(const Rank& rank, bool breaks_ties) {
    const std::scoped_lock lock(mutex_);
    Trim();
    return std::ranges::count_if(
        ranks_, [&](const Rank& own) { return breaks_ties ? own < rank : own <= rank; });
  }

  void Add(std::vector<Rank> ranks) {
    if (ranks.empty()) return;
    const std::scoped_lock lock(mutex_);
    std::ranges::move(ranks, std::back_inserter(ranks_));
    trimmed_ = false;
    if (std::ssize(ranks_) / 2 >= count_) Trim();
  }

 private:
  void Trim() {
    if (trimmed_ || std::ssize(ranks_) < count_) return;
    std::nth_element(ranks_.begin(), ranks_.begin() + count_ - 1, ranks_.end());
    ranks_.resize(count_);
    worst_ = ranks_.back();
    trimmed_ = true;
  }

  const int64_t count_;
  std::mutex mutex_;  // guards the rest
  /// Includes the best `count_` ranks so far, in no order.
  std::vector<Rank> ranks_;
  std::optional<Rank> worst_;
  bool trimmed_ = true;
};

FirstRows::FirstRows(int64_t count, std::vector<SortKey> order, bool breaks_ties)
    : count_(count),
      order_(std::move(order)),
      breaks_ties_(breaks_ties),
      best_(std::make_shared<Best>(count)) {}

std::shared_ptr<FirstRows> FirstRows::WithFields(std::span<const FieldRef> fields) const {
  auto other = std::make_shared<FirstRows>(*this);
  for (size_t i = 0; i < order_.size(); ++i) other->order_[i].field = fields[i];
  return other;
}

void FirstRows::Observe(const arrow::RecordBatch& keys) {
  if (order_.empty()) return;
  std::vector<ColumnView> columns;
  columns.reserve(order_.size());
  for (const auto& column : keys.column_data()) columns.emplace_back(*column);
  const Cutoff rough{best_->RoughWorst()};
  std::vector<Rank> ranks;
  Rank rank;
  KeyBuffer buffer;
  for (int64_t row = 0; row < keys.num_rows(); ++row) {
    rank.clear();
    bool wanted = true;
    for (size_t i = 0; i < order_.size() && wanted; ++i) {
      const ColumnView& column = columns[i];
      RankValue(order_[i],
                column.IsNull(row) ? std::nullopt : std::optional(column.KeyAt(row, buffer)),
                &rank);
      wanted = rough.Wants(rank);
    }
    if (wanted) ranks.push_back(rank);
  }
  best_->Add(std::move(ranks));
}

Cutoff FirstRows::cutoff() const { return {best_->Worst(), breaks_ties_}; }

int64_t FirstRows::CountMissing(const Rank& rank) const {
  return count_ - best_->CountAhead(rank, breaks_ties_);
}

}  // namespace hayfork
