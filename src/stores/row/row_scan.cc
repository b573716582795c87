#include <algorithm>
#include <set>
#include <utility>

#include "core/scan/matching_rows.h"
#include "core/table/gather.h"
#include "stores/row/key_ranges.h"
#include "stores/row/row_table.h"

namespace hayfork::rowstore {
namespace {

constexpr size_t kRangesInPart = 4096;
/// A reader's first batch is this small, as the query may want no more.
constexpr int64_t kFirstBatchRows = 128;

/// The SST files that the parts of one scan have opened.
class OpenedFiles {
 public:
  explicit OpenedFiles(int64_t file_count) : file_count_(file_count) {}

  void Add(const rocksdb::TableProperties& file) {
    const std::scoped_lock lock(mutex_);
    files_.insert(&file);
  }

  /// Returns how many files are new since the last call. A Get tells only how many it searched.
  int64_t TakeCount(int64_t searched_by_gets) {
    const std::scoped_lock lock(mutex_);
    searched_ += searched_by_gets;
    const int64_t count = std::min(std::ssize(files_) + searched_, file_count_);
    return count - std::exchange(counted_, count);
  }

 private:
  const int64_t file_count_;
  std::mutex mutex_;  // guards the rest
  std::set<const rocksdb::TableProperties*> files_;
  int64_t searched_ = 0;
  int64_t counted_ = 0;
};

class RangeReader final : public PartReader {
 public:
  RangeReader(const RowVersion& version, std::vector<KeyRange> ranges, const ScanRequest& request,
              std::shared_ptr<OpenedFiles> opened, RowNumbers* numbers, bool backwards)
      : version_(version),
        ranges_(std::move(ranges)),
        backwards_(backwards),
        request_(request),
        opened_(std::move(opened)),
        numbers_(numbers),
        decoder_(version.layout->values, request.columns) {}

  arrow::Result<std::optional<ScannedRows>> Next() override {
    if (next_range_ == ranges_.size() && !cursor_) return std::nullopt;
    if (request_.context != nullptr) ARROW_RETURN_NOT_OK(request_.context->CheckCancelled());
    const CountedReads counted(request_.context);
    const int64_t searched = FilesSearchedByGets();
    while (decoder_.rows() < batch_rows_ && !decoder_.is_full()) {
      if (!cursor_ && next_range_ == ranges_.size()) break;
      ARROW_RETURN_NOT_OK(cursor_ ? Step() : Begin(ranges_[next_range_++]));
    }
    batch_rows_ += decoder_.rows();
    ScannedRows scanned{.rows_read = decoder_.rows(),
                        .fragments_read = opened_->TakeCount(FilesSearchedByGets() - searched)};
    if (decoder_.rows() == 0) return scanned;
    scanned.batches = {decoder_.Finish()};
    if (numbers_ != nullptr) ARROW_RETURN_NOT_OK(Number(&scanned));
    return scanned;
  }

 private:
  arrow::Status Begin(const KeyRange& range) {
    const RowLayout& layout = *version_.layout;
    if (range.fixed == layout.keys.size()) {
      rocksdb::PinnableSlice holder;
      ARROW_ASSIGN_OR_RAISE(const auto value, version_.snapshot->Get(range.begin, &holder));
      return value ? Add(range.begin, *value) : arrow::Status::OK();
    }
    std::vector<std::pair<size_t, uint64_t>> probes;
    for (const size_t columns : layout.rocks->filters().prefixes()) {
      if (columns > range.fixed) break;
      probes.emplace_back(columns, HashBytes(layout.keys.Prefix(range.begin, columns)));
    }
    const auto wanted = [this, probes](const rocksdb::TableProperties& file) {
      const auto filters = probes.empty() ? nullptr : version_.layout->rocks->filters().Find(file);
      for (const auto& [columns, hash] : probes) {
        if (filters && !filters->MayContain(columns, hash)) return false;
      }
      opened_->Add(file);
      return true;
    };
    // A long scan would only push out what point reads need.
    cursor_.emplace(
        *version_.snapshot, range.begin, range.end,
        WalkOptions{.wants_file = wanted, .fills_cache = range.fixed > 0, .backwards = backwards_});
    return arrow::Status::OK();
  }

  arrow::Status Step() {
    if (cursor_->Next()) return Add(cursor_->key(), cursor_->value());
    const arrow::Status status = cursor_->status();
    cursor_.reset();
    return status;
  }

  arrow::Status Add(std::string_view key, std::string_view value) {
    if (numbers_ != nullptr) keys_.emplace_back(key);
    return decoder_.Append(value);
  }

  /// Numbers the rows that pass the filter. Each number costs memory until the statement ends.
  arrow::Status Number(ScannedRows* scanned) {
    std::vector<std::string> keys = std::exchange(keys_, {});
    const auto is_read = [&](int column) {
      return std::ranges::count(request_.columns, column) > 0;
    };
    if (std::ranges::all_of(request_.filter.columns(), is_read)) {
      const Fragment values(std::exchange(scanned->batches, {}).front());
      std::vector<RowRef> rows;
      std::vector<std::string> kept;
      for (const int32_t row : MatchingRows(request_.filter, values, request_.columns)) {
        rows.push_back({&values, row});
        kept.push_back(std::move(keys[row]));
      }
      keys = std::move(kept);
      if (rows.empty()) return arrow::Status::OK();
      ARROW_RETURN_NOT_OK(GatherBatches(rows, {}, values.batch()->schema(), &scanned->batches));
    }
    scanned->rows = RowSet(numbers_->Add(keys));
    return arrow::Status::OK();
  }

  const RowVersion& version_;
  const std::vector<KeyRange> ranges_;
  const bool backwards_;
  const ScanRequest& request_;
  const std::shared_ptr<OpenedFiles> opened_;
  RowNumbers* const numbers_;
  RowDecoder decoder_;
  std::vector<std::string> keys_;
  int64_t batch_rows_ = kFirstBatchRows;
  size_t next_range_ = 0;
  std::optional<RocksCursor> cursor_;
};

class RangeScan final : public KeyScan {
 public:
  RangeScan(const RowVersion& version, const Predicate& predicate, RowNumbers* numbers)
      : version_(version),
        keys_(version.layout->keys),
        numbers_(numbers),
        ranges_(RangesOf(predicate, keys_)) {
    std::vector<std::string> cuts;
    for (const rocksdb::LiveFileMetaData& file : version.layout->rocks->ListFiles()) {
      cuts.push_back(file.smallestkey);
      file_bytes_ += static_cast<double>(file.size);
    }
    opened_ = std::make_shared<OpenedFiles>(std::ssize(cuts));
    std::ranges::sort(cuts);
    for (KeyRange range : ranges_) {
      if (parts_.empty() || parts_.back().size() >= kRangesInPart) parts_.emplace_back();
      for (auto cut = std::ranges::upper_bound(cuts, range.begin);
           cut != cuts.end() && *cut < range.end; cut = std::ranges::upper_bound(cuts, *cut)) {
        parts_.back().push_back({std::exchange(range.begin, *cut), *cut, range.fixed});
        parts_.emplace_back();
      }
      parts_.back().push_back(std::move(range));
    }
  }

  size_t part_count() const override { return parts_.size(); }

  std::unique_ptr<PartReader> Read(size_t part, const ScanRequest& request) override {
    return std::make_unique<RangeReader>(version_, parts_[part], request, opened_, numbers_,
                                         backwards_);
  }

  void Reverse() override {
    backwards_ = !backwards_;
    std::ranges::reverse(parts_);
    for (std::vector<KeyRange>& part : parts_) std::ranges::reverse(part);
  }

  int64_t EstimateRows() const override {
    double rows = 0;
    for (const KeyRange& range : ranges_) {
      uint64_t bytes = 0;
      if (const rocksdb::Range span(range.begin, range.end); range.fixed < keys_.size()) {
        version_.layout->rocks->db().GetApproximateSizes(&span, 1, &bytes).PermitUncheckedError();
      }
      rows += 1 + static_cast<double>(bytes) / std::max(file_bytes_, 1.0) *
                      static_cast<double>(version_.counts.rows);
    }
    return std::min(static_cast<int64_t>(rows), version_.counts.rows);
  }

  bool IsSortedBy(int column) const override {
    const size_t place = std::ranges::find(keys_.columns(), column) - keys_.columns().begin();
    return place < keys_.size() &&
           std::ranges::all_of(
               ranges_,
               [&](const KeyRange& range) {
                 return range.fixed >= place &&
                        keys_.Prefix(range.begin, place) == keys_.Prefix(ranges_[0].begin, place);
               });
  }

  std::vector<IndexUse> uses() const override {
    const TableDefinition& table = *version_.layout->definition;
    const IndexDefinition* for_keys = StrictestFilter(table);
    std::vector<IndexUse> uses;
    for (const auto& index : table.indexes) {
      const auto serves = [&](const KeyRange& range) {
        return range.fixed == keys_.size() ? index.get() == for_keys
                                           : range.fixed >= index->fields.size();
      };
      IndexUse& use = uses.emplace_back(IndexUse{.name = index->name});
      if (index->unique) {
        if (ranges_ != std::vector{KeyRange()}) use.rows_kept = kRowsNotCounted;
        use.reason = use.rows_kept ? "seeks to the keys that may match"
                                   : "it needs a condition on its first column";
      } else if (std::ranges::any_of(ranges_, serves)) {
        use.rows_kept = kRowsNotCounted;
        use.reason = "skips the files that lack the values";
      } else {
        const auto is_key = [&](const KeyRange& range) { return range.fixed == keys_.size(); };
        use.reason = std::ranges::any_of(ranges_, is_key)
                         ? "for whole keys, the filter with the lowest rate stands in for it"
                         : "it needs = or IN on each of its columns";
      }
    }
    return uses;
  }

 private:
  const RowVersion& version_;
  const KeyCodec& keys_;
  RowNumbers* const numbers_;
  const std::vector<KeyRange> ranges_;
  bool backwards_ = false;
  double file_bytes_ = 0;
  std::shared_ptr<OpenedFiles> opened_;
  /// The ranges, cut where files begin.
  std::vector<std::vector<KeyRange>> parts_;
};

}  // namespace

std::unique_ptr<KeyScan> RowTable::Seek(const Predicate& predicate) const {
  return std::make_unique<RangeScan>(version_, predicate, numbers_.get());
}

}  // namespace hayfork::rowstore
