// Bloom filters over the leading columns of the keys in each SST file.
//
// A filter also holds the keys that its SST file deletes, so skipping the file cannot bring a row
// back. The filters lie in a separate file, which the SST file's properties name, so damage to them
// loses no rows.

#pragma once

#include <rocksdb/listener.h>
#include <rocksdb/options.h>
#include <rocksdb/table_properties.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/bloom/bloom_filter.h"
#include "stores/row/disk_file_system.h"
#include "stores/row/row_key.h"

namespace hayfork::rowstore {

/// Returns the filter's false-positive rate: the one that was declared, or else the default.
double RateOf(const IndexDefinition& filter);

/// Returns the filter with the lowest false-positive rate, or null if the table has none. RocksDB's
/// own filters of whole keys are sized for that rate.
const IndexDefinition* StrictestFilter(const TableDefinition& table);

/// The prefix filters of one SST file.
struct FileFilters {
  struct Filter {
    size_t columns = 0;
    BloomShape shape;
    std::string bits;
  };

  /// Whether the file may hold a key whose first `columns` columns have this HashBytes. Returns
  /// true if there is no filter for that many columns.
  bool MayContain(size_t columns, uint64_t hash) const;

  std::vector<Filter> filters;
};

/// Holds the prefix filters of all SST files of one RocksDB. Any thread may use it.
class FilterShelf final : public rocksdb::EventListener,
                          public rocksdb::TablePropertiesCollectorFactory,
                          public std::enable_shared_from_this<FilterShelf> {
 public:
  FilterShelf(std::shared_ptr<DiskFileSystem> files, std::string folder,
              const TableDefinition& table);

  /// Makes RocksDB build the filters along with each SST file, and remove them along with it.
  void Attach(rocksdb::Options* options);

  /// Returns the number of columns in each filtered prefix. RocksDB itself filters whole keys.
  std::vector<size_t> prefixes() const;

  /// Reads the filter files among `entries`, and skips those that are damaged.
  void Load(const std::vector<Disk::Entry>& entries);
  /// Removes the filter files that belong to none of the `live` SST files. Call Load first.
  void Keep(const rocksdb::TablePropertiesCollection& live);

  /// Returns the filters of an SST file, or null if it has none that can be used.
  std::shared_ptr<const FileFilters> Find(const rocksdb::TableProperties& file) const;
  /// Reads the filters of an SST file from disk. An error names the file.
  arrow::Result<FileFilters> Read(const rocksdb::TableProperties& file) const;

  int64_t size_bytes(size_t columns) const;

 private:
  class Collector;

  // RocksDB calls these, once Attach has run.
  const char* Name() const override;
  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context) override;
  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& file) override {
    Tie(file.file_path, file.table_properties);
  }
  void OnExternalFileIngested(rocksdb::DB*,
                              const rocksdb::ExternalFileIngestionInfo& file) override {
    Tie(file.internal_file_path, file.table_properties);
  }
  void OnTableFileDeleted(const rocksdb::TableFileDeletionInfo& file) override;

  arrow::Result<FileFilters> ReadFile(const std::string& name) const;
  /// Writes a filter file, and returns its name.
  std::string Add(FileFilters filters);
  /// Remembers which filter file goes with the SST file at `path`.
  void Tie(const std::string& path, const rocksdb::TableProperties& file);
  void Remove(const std::string& name);

  const std::shared_ptr<DiskFileSystem> files_;
  const std::string folder_;
  const KeyCodec keys_;
  /// The false-positive rate for each size of prefix.
  std::map<size_t, double> rates_;
  /// The names of the filter files that Load found.
  std::vector<std::string> found_;

  mutable std::mutex mutex_;  // guards the rest
  std::map<std::string, std::shared_ptr<const FileFilters>, std::less<>> by_name_;
  /// The name of each SST file's filter file.
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace hayfork::rowstore
