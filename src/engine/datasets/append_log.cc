#include "engine/datasets/append_log.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_metadata.h"
#include "core/storage/path.h"
#include "engine/datasets/refresh_sql.h"
#include "engine/datasets/time_column.h"

namespace hayfork {
namespace {

constexpr std::string_view kBatchIdColumn = "hayfork batch id";
/// Stands in kBatchIdColumn for rows that no present file is known to hold.
constexpr int64_t kNoBatchId = 0;

int64_t RowCountOf(const SourceRows& rows) {
  int64_t count = 0;
  for (const auto& batch : rows.batches) count += batch->num_rows();
  return count;
}

void AddRowsOf(const SourceRows& more, SourceRows& rows) {
  rows.batches.insert(rows.batches.end(), more.batches.begin(), more.batches.end());
}

arrow::Result<SourceRows> WithBatchId(SourceRows rows, int64_t batch_id) {
  const auto field = arrow::field(std::string(kBatchIdColumn), arrow::int64());
  const int last = rows.schema->num_fields();
  ARROW_ASSIGN_OR_RAISE(rows.schema, rows.schema->AddField(last, field));
  int64_t longest = 0;
  for (const auto& batch : rows.batches) longest = std::max(longest, batch->num_rows());
  ARROW_ASSIGN_OR_RAISE(const auto numbers,
                        arrow::MakeArrayFromScalar(arrow::Int64Scalar(batch_id), longest));
  for (auto& batch : rows.batches) {
    ARROW_ASSIGN_OR_RAISE(batch,
                          batch->AddColumn(last, field, numbers->Slice(0, batch->num_rows())));
  }
  return rows;
}

arrow::Result<SourceRows> WithoutBatchId(SourceRows rows) {
  const int last = rows.schema->num_fields() - 1;
  ARROW_ASSIGN_OR_RAISE(rows.schema, rows.schema->RemoveField(last));
  for (auto& batch : rows.batches) {
    ARROW_ASSIGN_OR_RAISE(batch, batch->RemoveColumn(last));
  }
  return rows;
}

/// The ids of the batches that some of `rows` come from.
std::set<int64_t> BatchIdsOf(const SourceRows& rows) {
  std::set<int64_t> batch_ids;
  for (const auto& batch : rows.batches) {
    const auto& numbers = static_cast<const arrow::Int64Array&>(*batch->columns().back());
    batch_ids.insert(numbers.raw_values(), numbers.raw_values() + numbers.length());
  }
  return batch_ids;
}

}  // namespace

bool AppendLog::GoesByFile(const RefreshSpec& refresh, const SourceRows& rows) {
  const arrow::Result<TimeColumn> time = TimeColumn::Find(refresh, *rows.schema);
  return time.ok() && time->name() == kLastModifiedColumn &&
         std::ranges::count(rows.metadata_columns, kLastModifiedColumn) > 0;
}

arrow::Result<AppendLog> AppendLog::Start(SourceReader& reader, const SourceRows& rows,
                                          std::span<const FileInfo> files) {
  AppendLog log;
  log.by_file_ = GoesByFile(reader.dataset().refresh, rows);
  log.columns_ = rows.schema;
  log.last_batch_id_ = files.empty() ? kNoBatchId : kNoBatchId + 1;
  for (const FileInfo& file : files) log.batch_ids_[log.KeyOf(file)] = log.last_batch_id_;
  if (log.by_file_) return log;
  log.listed_.assign(files.begin(), files.end());

  if (const std::string call = VolatileOutput(reader.dataset().refresh_sql); !call.empty()) {
    return Invalid(
        "refresh_sql calls {} for its columns, so an append cannot recognise a row that it reads "
        "again; call it in a view instead",
        call);
  }
  std::vector<std::string> compared;
  for (const auto& field : rows.schema->fields()) {
    if (std::ranges::count(rows.metadata_columns, field->name()) == 0)
      compared.push_back(Quote(field->name(), '"'));
  }
  log.compared_ = fmt::format("struct_pack({})", fmt::join(compared, ", "));
  ARROW_ASSIGN_OR_RAISE(const SourceRows numbered, WithBatchId(rows, log.last_batch_id_));
  ARROW_RETURN_NOT_OK(log.AdvanceWatermark(reader, numbered));
  return log;
}

std::string AppendLog::KeyOf(const FileInfo& file) const {
  // A local file's identity also changes with its mode or its links, which add no rows.
  if (by_file_ && !IsRemotePath(file.path))
    return fmt::format("{} {} {}", file.modified_ns, file.size, file.path);
  return VersionKey(file);
}

arrow::Result<AppendLog::NewRows> AppendLog::Advance(SourceReader& reader,
                                                     const DatasetFiles& source, bool read_all) {
  const DatasetSpec& dataset = reader.dataset();
  NewRows found{.rows = {.schema = columns_}};
  if (!by_file_ && !GoesRowByRow(reader.duck(), dataset.name, dataset.refresh_sql)) {
    // Any row may depend on any file, so all of them are read together, as if they were new.
    batch_ids_.clear();
    read_all = true;
  }
  std::vector<size_t> fresh;
  for (size_t i = 0; i < source.files.size(); ++i) {
    if (!batch_ids_.contains(KeyOf(source.files[i]))) fresh.push_back(i);
  }
  if (fresh.empty() && (by_file_ || !read_all)) return found;

  std::map<std::string, int64_t> batch_ids;
  std::map<std::string, int64_t> gone = batch_ids_;
  for (const FileInfo& file : source.files) batch_ids.insert(gone.extract(KeyOf(file)));
  ARROW_ASSIGN_OR_RAISE(const SourceRows fresh_rows, ReadBatch(reader, source, fresh, batch_ids));
  if (by_file_) {
    batch_ids_ = std::move(batch_ids);
    ARROW_ASSIGN_OR_RAISE(found.rows, WithoutBatchId(fresh_rows));
    return found;
  }

  const std::set<int64_t> with_recent_rows = BatchIdsOf(recent_);
  std::set<int64_t> stale = read_all ? with_recent_rows : std::set<int64_t>();
  stale.insert(kNoBatchId);
  for (const auto& [key, batch_id] : gone) {
    if (with_recent_rows.contains(batch_id)) stale.insert(batch_id);
  }
  std::vector<size_t> again;
  for (size_t i = 0; i < source.files.size(); ++i) {
    const auto known = batch_ids_.find(KeyOf(source.files[i]));
    if (known != batch_ids_.end() && (read_all || stale.contains(known->second)))
      again.push_back(i);
  }
  ARROW_ASSIGN_OR_RAISE(SourceRows offered, ReadBatch(reader, source, again, batch_ids));
  ARROW_ASSIGN_OR_RAISE(offered, FilterRecent(reader, offered));
  ARROW_ASSIGN_OR_RAISE(const SourceRows recent_fresh, FilterRecent(reader, fresh_rows));
  if (!batch_ids_.empty()) {
    const int64_t early = RowCountOf(fresh_rows) - RowCountOf(recent_fresh);
    ARROW_ASSIGN_OR_RAISE(found.too_early, CountTooEarly(reader, source, fresh, early));
  }
  listed_ = source.files;
  AddRowsOf(recent_fresh, offered);
  ARROW_ASSIGN_OR_RAISE(found.rows, Reconcile(reader, offered, stale));
  batch_ids_ = std::move(batch_ids);
  return found;
}

arrow::Result<int64_t> AppendLog::CountTooEarly(SourceReader& reader, const DatasetFiles& source,
                                                std::vector<size_t> fresh, int64_t early) const {
  if (early == 0) return 0;
  // A changed file keeps its path, and a renamed one its size and time.
  const auto stamp = [](const FileInfo& file) {
    return fmt::format("{} {}", file.size, file.modified_ns);
  };
  std::set<std::string> present;
  for (const FileInfo& file : source.files) present.insert(KeyOf(file));
  std::set<std::string> gone;
  for (const FileInfo& file : listed_) {
    if (!present.contains(KeyOf(file))) gone.insert({file.path, stamp(file)});
  }
  const size_t old = std::erase_if(fresh, [&](size_t place) {
    return gone.contains(source.files[place].path) || gone.contains(stamp(source.files[place]));
  });
  if (old == 0 || fresh.empty()) return old == 0 ? early : 0;
  ARROW_ASSIGN_OR_RAISE(const SourceRows rows, reader.ReadChosen(source, fresh, *columns_));
  ARROW_ASSIGN_OR_RAISE(const SourceRows recent, FilterRecent(reader, rows));
  return RowCountOf(rows) - RowCountOf(recent);
}

arrow::Result<SourceRows> AppendLog::ReadBatch(SourceReader& reader, const DatasetFiles& source,
                                               std::span<const size_t> places,
                                               std::map<std::string, int64_t>& batch_ids) {
  ++last_batch_id_;
  for (const size_t place : places) batch_ids[KeyOf(source.files[place])] = last_batch_id_;
  ARROW_ASSIGN_OR_RAISE(SourceRows rows, reader.ReadChosen(source, places, *columns_));
  return WithBatchId(std::move(rows), last_batch_id_);
}

arrow::Result<SourceRows> AppendLog::Reconcile(SourceReader& reader, const SourceRows& offered,
                                               const std::set<int64_t>& stale) {
  const auto of_batches = [&](std::string_view in) {
    return reader.QueryOver(recent_, fmt::format(R"(FROM {} WHERE "{}" {} ({}))", kInputTable,
                                                 kBatchIdColumn, in, fmt::join(stale, ", ")));
  };
  ARROW_ASSIGN_OR_RAISE(const SourceRows known, of_batches("IN"));
  ARROW_ASSIGN_OR_RAISE(SourceRows kept, of_batches("NOT IN"));
  AddRowsOf(offered, kept);
  // Rows that have left the source may come back, as when files are merged in two steps. An upsert
  // must take them again, though, or a key could not return to an earlier value.
  const std::optional<ConflictRule>& rule = reader.dataset().load.on_conflict;
  if (!rule || !rule->keep_last) {
    ARROW_ASSIGN_OR_RAISE(SourceRows left, SubtractRows(reader, known, offered));
    ARROW_ASSIGN_OR_RAISE(left, WithoutBatchId(std::move(left)));
    ARROW_ASSIGN_OR_RAISE(left, WithBatchId(std::move(left), kNoBatchId));
    AddRowsOf(left, kept);
  }
  ARROW_RETURN_NOT_OK(AdvanceWatermark(reader, kept));
  ARROW_ASSIGN_OR_RAISE(SourceRows added, SubtractRows(reader, offered, known));
  return WithoutBatchId(std::move(added));
}

arrow::Result<SourceRows> AppendLog::SubtractRows(SourceReader& reader, const SourceRows& rows,
                                                  const SourceRows& known) const {
  if (RowCountOf(rows) == 0 || RowCountOf(known) == 0) return rows;
  ARROW_ASSIGN_OR_RAISE(const TablePtr known_table, known.AsTable());
  // EXCEPT ALL would lose the rows' order, and would compare every column.
  constexpr std::string_view kQuery = R"(
    SELECT * EXCLUDE ("hayfork row", "hayfork place", "hayfork known", "hayfork copies")
    FROM (SELECT *, {0} AS "hayfork row", row_number() OVER () AS "hayfork place" FROM {1})
    LEFT JOIN (SELECT {0} AS "hayfork known", count(*) AS "hayfork copies" FROM {2} GROUP BY 1)
      ON "hayfork row" IS NOT DISTINCT FROM "hayfork known"
    QUALIFY row_number() OVER (PARTITION BY "hayfork row" ORDER BY "hayfork place")
      > coalesce("hayfork copies", 0)
    ORDER BY "hayfork place")";
  return reader.QueryOver(rows, fmt::format(kQuery, compared_, kInputTable, kOtherRows),
                          known_table);
}

arrow::Status AppendLog::AdvanceWatermark(SourceReader& reader, const SourceRows& rows) {
  ARROW_ASSIGN_OR_RAISE(const TimeColumn time,
                        TimeColumn::Find(reader.dataset().refresh, *columns_));
  SourceRows all = rows;
  AddRowsOf(latest_, all);
  ARROW_ASSIGN_OR_RAISE(
      latest_, reader.QueryOver(all, fmt::format("FROM {} ORDER BY {} DESC NULLS LAST LIMIT 1",
                                                 kInputTable, time.value())));
  return FilterRecent(reader, rows).Value(&recent_);
}

arrow::Result<SourceRows> AppendLog::FilterRecent(SourceReader& reader,
                                                  const SourceRows& rows) const {
  if (rows.batches.empty()) return rows;
  ARROW_ASSIGN_OR_RAISE(const TimeColumn time,
                        TimeColumn::Find(reader.dataset().refresh, *columns_));
  ARROW_ASSIGN_OR_RAISE(const TablePtr latest, latest_.AsTable());
  // Only an explicit order survives the join that the condition's subquery becomes.
  return reader.QueryOver(rows, time.InOrder(kInputTable, time.IsRecent(kOtherRows)), latest);
}

}  // namespace hayfork
