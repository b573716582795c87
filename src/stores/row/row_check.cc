// Checks a row table's files against their checksums, and its keys and filters against its rows.

#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include <numeric>

#include <arrow/record_batch.h>

#include "core/base/error.h"
#include "stores/row/row_table.h"

namespace hayfork::rowstore {
namespace {

/// Whether each of the file's keys passes the filters. It cannot see those that the file deletes.
arrow::Result<bool> PassesFilters(rocksdb::SstFileReader& file, const FileFilters& filters,
                                  const KeyCodec& keys) {
  const std::unique_ptr<rocksdb::Iterator> entry(file.NewIterator({}));
  bool passes = true;
  for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
    for (const FileFilters::Filter& filter : filters.filters) {
      const uint64_t hash = HashBytes(keys.Prefix(entry->key().ToStringView(), filter.columns));
      passes = passes && filters.MayContain(filter.columns, hash);
    }
  }
  ARROW_RETURN_NOT_OK(FromRocks(entry->status()));
  return passes;
}

/// Checks one SST file. Damage to its rows is an error, and damage to its filters goes to `damage`.
arrow::Status CheckFile(const RowLayout& layout, const std::string& path, Damage* damage) {
  rocksdb::BlockBasedTableOptions uncached;
  uncached.no_block_cache = true;
  rocksdb::Options options;
  options.env = layout.rocks->options().env;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(uncached));
  rocksdb::SstFileReader file(options);
  const arrow::Status opened = FromRocks(file.Open(path));
  // A compaction has replaced it since it was listed.
  if (IsNotFound(opened)) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(opened);

  const FilterShelf& shelf = layout.rocks->filters();
  arrow::Result<FileFilters> filters = FileFilters();
  if (!shelf.prefixes().empty()) filters = shelf.Read(*file.GetTableProperties());
  ARROW_ASSIGN_OR_RAISE(const bool passes,
                        PassesFilters(file, filters.ValueOr(FileFilters()), layout.keys));
  if (!filters.ok()) {
    damage->indexes.push_back(filters.status().message());
  } else if (!passes || filters->filters.size() < shelf.prefixes().size()) {
    damage->indexes.push_back(fmt::format("the filters of \"{}\" lack some of its keys", path));
  }
  // The rows were read, so what can still fail is RocksDB's filter of whole keys.
  if (const arrow::Status status = FromRocks(file.VerifyChecksum()); !status.ok()) {
    damage->indexes.push_back(status.message());
  }
  return arrow::Status::OK();
}

arrow::Status CheckRows(const RowVersion& version, const WriteContext& context) {
  const RowLayout& layout = *version.layout;
  std::vector<int> columns(layout.values.schema()->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  RowDecoder decoder(layout.values, columns);
  std::vector<std::string> keys;
  int64_t rows = 0;
  const auto check_batch = [&] {
    const Fragment batch(decoder.Finish());
    std::string key;
    for (int32_t row = 0; row < batch.num_rows(); ++row) {
      layout.keys.Encode({&batch, row}, &key);
      if (key != keys[row]) return Invalid("row {} is not stored under its key", rows + row + 1);
    }
    rows += std::ssize(std::exchange(keys, {}));
    context.Report("checking", rows, version.counts.rows);
    return context.CheckCancelled();
  };
  RocksCursor cursor(*version.snapshot, kFirstPart, kPastParts);
  while (cursor.Next()) {
    keys.emplace_back(cursor.key());
    ARROW_RETURN_NOT_OK(decoder.Append(cursor.value()));
    if (decoder.is_full()) ARROW_RETURN_NOT_OK(check_batch());
  }
  ARROW_RETURN_NOT_OK(cursor.status());
  ARROW_RETURN_NOT_OK(check_batch());
  if (rows == version.counts.rows) return arrow::Status::OK();
  return Invalid("it has {} rows, and should have {}", rows, version.counts.rows);
}

}  // namespace

arrow::Result<Damage> RowTable::Check(const WriteContext& context) const {
  Damage damage;
  const auto note = [&](const std::string& path, const arrow::Status& status) {
    if (status.ok() || status.IsCancelled()) return status;
    const bool names_it = status.message().find(path) != std::string::npos;
    damage.data.push_back((names_it ? status : At(fmt::format("\"{}\"", path), status)).message());
    return arrow::Status::OK();
  };
  const std::string& folder = home()->folder();
  ARROW_RETURN_NOT_OK(note(folder, RowLog::Read(home()->disk(), folder, true).status()));
  const RowLayout& layout = *version_.layout;
  {
    // While it is open, RocksDB removes none of the files that it could read.
    const RocksCursor pin(*version_.snapshot, kPastParts, kPastParts);
    for (const rocksdb::LiveFileMetaData& file : layout.rocks->ListFiles()) {
      ARROW_RETURN_NOT_OK(context.CheckCancelled());
      const std::string path = file.db_path + file.name;
      ARROW_RETURN_NOT_OK(note(path, CheckFile(layout, path, &damage)));
    }
  }
  if (damage.data.empty()) ARROW_RETURN_NOT_OK(note(folder, CheckRows(version_, context)));
  return damage;
}

}  // namespace hayfork::rowstore
