// Fetches the rows of a row table by key.

#include <algorithm>
#include <atomic>
#include <utility>

#include "stores/row/row_table.h"

namespace hayfork::rowstore {
namespace {

constexpr size_t kKeysBetweenChecks = 4096;

struct PointScratch final : FetchScratch {
  /// Null if the columns do not allow one.
  std::unique_ptr<SingleRow> row;
  std::string key;
  std::vector<Cell> cells;
};

void EncodeKey(const KeyCodec& keys, std::span<const std::string_view> parts, std::string* key) {
  key->clear();
  for (size_t place = 0; place < keys.size(); ++place) keys.AppendPart(place, parts[place], key);
}

arrow::Result<FetchedRows> FetchOne(const RowVersion& version, const KeyFetch& fetch) {
  const RowLayout& layout = *version.layout;
  std::shared_ptr<FetchScratch>& kept = *fetch.scratch;
  // The scratch can be reused only if the last result, which holds its row, is gone.
  if (kept.use_count() == 1) {
    std::atomic_thread_fence(std::memory_order_acquire);
  } else {
    auto fresh = std::make_shared<PointScratch>();
    fresh->row = SingleRow::Make(layout.values.schema(), fetch.columns);
    kept = std::move(fresh);
  }
  auto& scratch = static_cast<PointScratch&>(*kept);
  EncodeKey(layout.keys, fetch.parts, &scratch.key);
  rocksdb::PinnableSlice holder;
  ARROW_ASSIGN_OR_RAISE(const auto value, version.snapshot->Get(scratch.key, &holder));
  if (!value) return FetchedRows();
  ARROW_RETURN_NOT_OK(layout.values.Split(*value, &scratch.cells));
  if (scratch.row && scratch.row->Fill(scratch.cells)) {
    FetchedRows fetched;
    fetched.rows.push_back({&scratch.row->fragment()});
    fetched.decoded.emplace_back(kept, &scratch.row->fragment());
    return fetched;
  }
  RowDecoder rows(layout.values, fetch.columns);
  ARROW_RETURN_NOT_OK(rows.Collect(*value));
  return rows.TakeFetched();
}

arrow::Result<FetchedRows> FetchMany(const RowVersion& version, const KeyFetch& fetch) {
  const RowLayout& layout = *version.layout;
  std::vector<std::string> keys(fetch.parts.size() / layout.keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    EncodeKey(layout.keys, fetch.parts.subspan(i * layout.keys.size()), &keys[i]);
  }
  if (fetch.places == nullptr) {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  }
  RowDecoder rows(layout.values, fetch.columns);
  rocksdb::PinnableSlice holder;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i % kKeysBetweenChecks == 0 && fetch.context != nullptr) {
      ARROW_RETURN_NOT_OK(fetch.context->CheckCancelled());
    }
    ARROW_ASSIGN_OR_RAISE(const auto value, version.snapshot->Get(keys[i], &holder));
    if (!value) continue;
    ARROW_RETURN_NOT_OK(rows.Collect(*value));
    if (fetch.places != nullptr) fetch.places->push_back(static_cast<int64_t>(i));
  }
  return rows.TakeFetched();
}

}  // namespace

RowRange RowNumbers::Add(std::span<const std::string> keys) {
  const std::scoped_lock lock(mutex_);
  const RowId first = std::ssize(ends_) - 1;
  for (const std::string& key : keys) ends_.push_back(bytes_.append(key).size());
  return {first, first + std::ssize(keys)};
}

std::string_view RowNumbers::KeyOf(RowId row) const {
  return std::string_view(bytes_).substr(ends_[row], ends_[row + 1] - ends_[row]);
}

void RowNumbers::Clear() {
  bytes_.clear();
  ends_.resize(1);
}

arrow::Result<FetchedRows> RowTable::FetchKeys(const KeyFetch& fetch) const {
  const CountedReads counted(fetch.context);
  const int64_t searched = FilesSearchedByGets();
  const bool is_one = fetch.parts.size() == version_.layout->keys.size() &&
                      fetch.scratch != nullptr && fetch.places == nullptr;
  arrow::Result<FetchedRows> fetched =
      is_one ? FetchOne(version_, fetch) : FetchMany(version_, fetch);
  if (fetched.ok()) fetched->fragments_read = FilesSearchedByGets() - searched;
  return fetched;
}

}  // namespace hayfork::rowstore
