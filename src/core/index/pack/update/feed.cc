#include "core/index/pack/update/feed.h"

#include <algorithm>
#include <vector>

#include <arrow/record_batch.h>

#include "core/base/error.h"
#include "core/index/kind.h"
#include "core/predicate/field_values.h"

namespace hayfork::packs {
namespace {

/// Cuts the batches of a row group into fragments, for one feed.
class FragmentCutter {
 public:
  /// Adds the columns that it needs to `columns`.
  FragmentCutter(const Feed& feed, int64_t group_rows, std::vector<int>* columns)
      : feed_(feed), group_rows_(group_rows) {
    for (const FieldRef& field : feed.index->definition.fields) {
      places_.push_back(std::ranges::find(*columns, field.column) - columns->begin());
      if (std::cmp_equal(places_.back(), columns->size())) columns->push_back(field.column);
    }
  }

  arrow::Status Add(const arrow::RecordBatch& batch) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<FieldValues> values, Extract(batch));
    std::vector<ColumnView> views;
    views.reserve(values.size());
    for (const FieldValues& field : values) views.emplace_back(*field.data);
    const std::span<const int32_t> starts = values.front().starts;
    for (RowId row = 0; row < batch.num_rows();) {
      if (left_ == 0) {
        rows_ = FragmentRows(group_rows_, feed_.index->stored.fragment_rows, next_++).size();
        left_ = rows_;
        feed_.sink->BeginFragment(rows_);
      }
      const int64_t count = std::min(left_, batch.num_rows() - row);
      if (starts.empty()) {
        feed_.sink->Add(views, {row, row + count});
      } else {
        feed_.sink->AddLists(views.front(), starts.subspan(row, count + 1));
      }
      row += count;
      left_ -= count;
      if (left_ > 0) continue;
      feed_.sink->EndFragment();
      if (feed_.after_fragment) ARROW_RETURN_NOT_OK(feed_.after_fragment(rows_));
    }
    return arrow::Status::OK();
  }

 private:
  arrow::Result<std::vector<FieldValues>> Extract(const arrow::RecordBatch& batch) const {
    const IndexDefinition& index = feed_.index->definition;
    std::vector<FieldValues> values(places_.size());
    for (size_t i = 0; i < places_.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(values[i],
                            ExtractField(*batch.column_data()[places_[i]], index.fields[i].path));
      const arrow::DataType& type = *values[i].data->type;
      std::optional<KeyType> keys = KeyTypeOf(type);
      // A float's scale only marks a column that some files hold as decimals.
      if (keys && keys->family == KeyType::kFloat) keys->scale = index.key_types[i].scale;
      if (!keys || !keys->SameKeys(index.key_types[i])) {
        return Invalid(R"(column "{}" is {}, which index "{}" was not defined for)",
                       batch.column_name(places_[i]), type.ToString(), index.name);
      }
    }
    return values;
  }

  const Feed& feed_;
  int64_t group_rows_;
  std::vector<int> places_;
  int64_t next_ = 0;
  /// The size of the current fragment, and how many of its rows are still to come.
  int64_t rows_ = 0;
  int64_t left_ = 0;
};

}  // namespace

arrow::Status FeedRowGroup(const Job& job, PackSource& source, const FileInfo& file,
                           const FileDescription& description, size_t row_group,
                           std::span<const Feed> feeds) {
  const int64_t rows = description.row_groups[row_group];
  if (rows == 0 || feeds.empty()) return arrow::Status::OK();
  std::vector<int> columns;
  std::vector<FragmentCutter> cutters;
  cutters.reserve(feeds.size());
  for (const Feed& feed : feeds) cutters.emplace_back(feed, rows, &columns);

  int64_t left = rows;
  const auto mismatch = [&] {
    return Invalid("row group {} of \"{}\" does not have the {} rows that it declares", row_group,
                   file.path, rows);
  };
  const auto take = [&](const arrow::RecordBatch& batch) {
    ARROW_RETURN_NOT_OK(job.context().CheckCancelled());
    left -= batch.num_rows();
    if (left < 0) return mismatch();
    for (FragmentCutter& cutter : cutters) ARROW_RETURN_NOT_OK(cutter.Add(batch));
    return arrow::Status::OK();
  };
  ARROW_RETURN_NOT_OK(source.ReadRowGroup(file, description, row_group, columns, take));
  return left == 0 ? arrow::Status::OK() : mismatch();
}

// Only text can make a fragment arbitrarily large.
int64_t ScratchBytes(const Job& job, std::span<const LiveIndex* const> indexes) {
  const int64_t sharing = std::ranges::count_if(indexes, [](const LiveIndex* index) {
    return index->definition.kind->accepts == AcceptedKeys::kText;
  });
  return job.options().memory_bytes / 2 / job.threads() / std::max<int64_t>(sharing, 1);
}

}  // namespace hayfork::packs
