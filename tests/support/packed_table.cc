#include "support/packed_table.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include <fmt/format.h>

#include "core/index/kind.h"
#include "core/predicate/column_view.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

/// Fixed for ever, since the stored fixture was made from it.
uint64_t Scatter(uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15;
  return (number ^ number >> 29) * 0xBF58476D1CE4E5B9;
}

}  // namespace

void MadeUpFiles::Put(const std::string& name, std::shared_ptr<arrow::RecordBatch> rows,
                      int64_t group_rows, std::optional<int> content) {
  schema_ = rows->schema();
  files_[PathOf(name)] = {std::move(rows), group_rows, content.value_or(-++changes_)};
  Touch(name);
}

void MadeUpFiles::Overwrite(const std::string& name, std::shared_ptr<arrow::RecordBatch> rows) {
  files_.at(PathOf(name)).rows = std::move(rows);
  files_.at(PathOf(name)).content = -++changes_;
}

void MadeUpFiles::Touch(const std::string& name) {
  files_.at(PathOf(name)).identity = std::to_string(++changes_);
}

std::vector<FileInfo> MadeUpFiles::List() const {
  std::vector<FileInfo> files;
  files.reserve(files_.size());
  for (const auto& [path, file] : files_) {
    files.push_back({path, FileInfo::kFile, 100 + 50 * file.rows->num_rows(), 0, file.identity});
  }
  return files;
}

std::string MadeUpFiles::MapOf(const FileInfo& file, size_t row_group) {
  return fmt::format("map {} of {}", row_group, file.path);
}

arrow::Result<const MadeUpFiles::File*> MadeUpFiles::Find(const FileInfo& file) const {
  const auto found = files_.find(file.path);
  if (found == files_.end() || found->second.identity != file.identity) {
    return ChangedFile(file.path);
  }
  return &found->second;
}

arrow::Result<IndexDefinition> MadeUpFiles::Define(const StoredIndex& index) {
  return index.Define(*schema_, column_ids);
}

arrow::Result<FileContent> MadeUpFiles::Identify(const FileInfo& file) {
  ARROW_ASSIGN_OR_RAISE(const File* found, Find(file));
  FileContent content{"version " + file.identity};
  std::ranges::copy(std::to_string(found->content), content.hash.begin());
  return content;
}

arrow::Result<FileDescription> MadeUpFiles::Describe(const FileInfo& file) {
  ARROW_ASSIGN_OR_RAISE(const File* found, Find(file));
  FileDescription description{*Identify(file),
                              fmt::format("{} columns", found->rows->num_columns())};
  for (int64_t left = found->rows->num_rows(); left > 0; left -= found->group_rows) {
    description.row_groups.push_back(std::min(left, found->group_rows));
  }
  return description;
}

arrow::Result<std::string> MadeUpFiles::MapRowGroup(const FileInfo& file, const FileDescription&,
                                                    size_t row_group) {
  return MapOf(file, row_group);
}

arrow::Status MadeUpFiles::ReadRowGroup(const FileInfo& file, const FileDescription& description,
                                        size_t row_group, std::span<const int> columns,
                                        const BatchSink& sink) {
  if (before_read) ARROW_RETURN_NOT_OK(before_read(file));
  ARROW_ASSIGN_OR_RAISE(const File* found, Find(file));
  ARROW_ASSIGN_OR_RAISE(auto rows, found->rows->SelectColumns({columns.begin(), columns.end()}));
  rows = rows->Slice(static_cast<int64_t>(row_group) * found->group_rows,
                     description.row_groups[row_group]);
  rows_read += rows->num_rows();
  for (int64_t row = 0; row < rows->num_rows(); row += batch_rows) {
    ARROW_RETURN_NOT_OK(sink(*rows->Slice(row, batch_rows)));
  }
  return arrow::Status::OK();
}

PackedTable::PackedTable() {
  options.clock = [this] { return now_ms.load(); };
  context.on_warning = [this](const std::string& warning) {
    const std::scoped_lock lock(mutex_);
    warnings.push_back(warning);
  };
}

void PackedTable::Add(const std::string& name, const std::string& kind,
                      std::vector<std::string> columns, int64_t fragment_rows,
                      IndexParameters parameters) {
  Must(AddIndexes(location,
                  {{"", name, kind, std::move(columns), std::move(parameters), fragment_rows}},
                  context, options));
}

arrow::Result<UpdateSummary> PackedTable::TryUpdate() {
  const std::vector<FileInfo> files = data.List();
  return UpdateIndexes(location, {std::string(MadeUpFiles::kRoot), files, data}, context, options);
}

std::vector<std::string> PackedTable::Verify() {
  const std::vector<FileInfo> files = data.List();
  return Must(
      VerifyIndexes(location, {std::string(MadeUpFiles::kRoot), files, data}, context, options));
}

PackedSnapshot PackedTable::Open(std::optional<std::vector<FileInfo>> files) {
  PackedSnapshot snapshot{files ? std::move(*files) : data.List()};
  RowId next = 0;
  for (const FileInfo& file : snapshot.files) {
    snapshot.file_rows.push_back({next, next + data.RowsOf(file).num_rows()});
    next = snapshot.file_rows.back().end;
  }
  IoCounters unseen;
  const auto listing = Must(LocalFileSystem().ListChildren(location.folder, unseen));
  snapshot.folder = Must(IndexFolder::Open(storage, location.folder, listing, context));
  snapshot.coverage = Must(snapshot.folder->Cover(MadeUpFiles::kRoot, snapshot.files, context));
  for (const StoredIndex& stored : snapshot.folder->definitions()) {
    if (const auto definition = data.Define(stored); definition.ok()) {
      snapshot.indexes[stored.name] =
          snapshot.coverage->MakeIndex(stored, *definition, snapshot.file_rows);
    }
  }
  return snapshot;
}

arrow::Result<ProbeResult> PackedTable::Probe(const PackedSnapshot& snapshot,
                                              const std::string& index, const Predicate& predicate,
                                              ProbeLimits limits) {
  const Predicate wide = Relax(predicate);
  if (wide.is_false()) return ProbeResult{RowSet()};
  std::vector<const Condition*> conditions;
  if (wide.kind == Predicate::kCondition) conditions.push_back(&wide.condition);
  for (const Predicate& term : wide.children) {
    if (wide.kind != Predicate::kAnd || term.kind != Predicate::kCondition) {
      return Invalid("not a conjunction");
    }
    conditions.push_back(&term.condition);
  }
  limits.context = &context;
  return snapshot.indexes.at(index).index->Probe(conditions, limits);
}

RowSet PackedTable::Select(const PackedSnapshot& snapshot, const std::string& index,
                           const Predicate& predicate) {
  const RowId rows = snapshot.file_rows.empty() ? 0 : snapshot.file_rows.back().end;
  return Must(Probe(snapshot, index, predicate)).rows.value_or(RowSet({0, rows}));
}

RowSet PackedTable::Scan(const PackedSnapshot& snapshot, int column,
                         const Predicate& predicate) const {
  RowSet rows;
  RowId next = 0;
  for (const FileInfo& file : snapshot.files) {
    const arrow::RecordBatch& batch = data.RowsOf(file);
    const ColumnView view(*batch.column_data(column));
    KeyBuffer buffer;
    for (int64_t i = 0; i < batch.num_rows(); ++i, ++next) {
      std::optional<Key> key;
      if (!view.IsNull(i)) key = view.KeyAt(i, buffer);
      if (Evaluate(predicate, key) == true) rows.Add({next, next + 1});
    }
  }
  return rows;
}

std::vector<std::string> PackedTable::Stored(std::string_view suffix) const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(location.folder)) {
    if (entry.path().string().ends_with(suffix)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

void PackedTable::ForgetCached() {
  const int64_t budget = cache.budget_bytes();
  cache.SetBudget(0);
  cache.SetBudget(budget);
}

std::string TraceOf(int64_t row) { return fmt::format("{:016x}", Scatter(row / 4)); }
std::string RequestOf(int64_t row) { return fmt::format("{:016x}", Scatter(~row - 1)); }

std::shared_ptr<arrow::RecordBatch> LogRows(int64_t first, int64_t count) {
  arrow::Int64Builder numbers;
  arrow::StringBuilder traces;
  arrow::Int64Builder users;
  arrow::StringBuilder texts;
  for (int64_t row = first; row < first + count; ++row) {
    Must(numbers.Append(row));
    Must(traces.Append(TraceOf(row)));
    Must(row % 11 == 10 ? users.AppendNull() : users.Append((Scatter(row) >> 32) % 1000));
    Must(texts.Append("request " + RequestOf(row) + " done"));
  }
  return BatchOf({{"n", Must(numbers.Finish())},
                  {"trace", Must(traces.Finish())},
                  {"user", Must(users.Finish())},
                  {"text", Must(texts.Finish())}});
}

std::shared_ptr<arrow::RecordBatch> FixtureRows(int64_t first, int64_t count) {
  arrow::DoubleBuilder floats;
  arrow::Decimal128Builder decimals(arrow::decimal128(30, 2));
  arrow::TimestampBuilder times(arrow::timestamp(arrow::TimeUnit::MICRO),
                                arrow::default_memory_pool());
  arrow::StringBuilder cities;
  for (int64_t row = first; row < first + count; ++row) {
    Must(floats.Append(static_cast<double>(row % 7 - 3) / 4));
    Must(decimals.Append(arrow::Decimal128(row % 5 - 2)));
    Must(times.Append(row / 3));
    Must(row < 200 ? cities.AppendNull() : cities.Append(row < 500 ? "İzmir" : "ΣΠΆΡΤΗ"));
  }
  auto rows = LogRows(first, count);
  rows = Must(rows->AddColumn(4, "float", Must(floats.Finish())));
  rows = Must(rows->AddColumn(5, "decimal", Must(decimals.Finish())));
  rows = Must(rows->AddColumn(6, "time", Must(times.Finish())));
  return Must(rows->AddColumn(7, "city", Must(cities.Finish())));
}

void AddLogIndexes(PackedTable& table) {
  table.Add("n", "min_max", {"n"});
  table.Add("trace", "hash", {"trace"});
  table.Add("user", "bloom_filter", {"user"});
  table.Add("text", "bloom_ngram_filter", {"text"});
}

void ExpectLogIndexesWork(PackedTable& table) {
  const PackedSnapshot snapshot = table.Open();
  for (const auto& [name, covered] : snapshot.indexes) {
    EXPECT_EQ(covered.files, std::ssize(snapshot.files)) << name;
  }
  for (size_t i = 0; i < snapshot.files.size(); ++i) {
    const arrow::RecordBatch& batch = table.data.RowsOf(snapshot.files[i]);
    if (batch.num_rows() == 0) continue;
    for (const int64_t offset : {int64_t{0}, batch.num_rows() / 2, batch.num_rows() - 1}) {
      const RowId at = snapshot.file_rows[i].begin + offset;
      const int64_t n = batch.column_data(0)->GetValues<int64_t>(1)[offset];
      const auto expect = [&](const std::string& index, const Predicate& predicate, int64_t most) {
        if (!snapshot.indexes.contains(index)) return;
        const RowSet rows = table.Select(snapshot, index, predicate);
        EXPECT_FALSE(rows.Intersect(RowSet({at, at + 1})).empty()) << index << " loses row " << n;
        EXPECT_LE(rows.CountRows(), most) << index << " at row " << n;
      };
      expect("n", Predicate::In({0}, {WordKey(SignedWord(n))}), 100);
      expect("trace", Predicate::In({1}, {TraceOf(n)}), 4);
      expect("text", Predicate::Contains({3}, RequestOf(n), false), 200);
      if (batch.column(2)->IsNull(offset)) continue;
      const int64_t user = batch.column_data(2)->GetValues<int64_t>(1)[offset];
      expect("user", Predicate::In({2}, {WordKey(SignedWord(user))}),
             600 + snapshot.file_rows.back().end / 4);
    }
  }
}

}  // namespace hayfork
