// Bloom filters of the first columns of the keys in each SST file.
//
// They hold the keys that a file deletes too, so that skipping it cannot bring a row back. They lie
// in a file beside it, which its properties name, so that damage to them loses no rows.

#pragma once

#include <rocksdb/options.h>
#include <rocksdb/table_properties.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/bloom/bloom_filter.h"
#include "stores/row/disk_file_system.h"
#include "stores/row/row_key.h"

namespace hayfork::rowstore {

/// The one that was given, or else the default.
double RateOf(const IndexDefinition& filter);

/// The filter with the lowest rate, which RocksDB's own filters of whole keys are sized for. Null
/// if the table has none.
const IndexDefinition* StrictestFilter(const TableDefinition& table);

/// Those of one SST file.
struct FileFilters {
  struct Filter {
    size_t columns = 0;
    BloomShape shape;
    std::string bits;
  };

  /// `hash` is HashBytes of a key's first `columns` parts. True if there is no such filter.
  bool MayContain(size_t columns, uint64_t hash) const;

  std::vector<Filter> filters;
};

/// Those of one RocksDB. Any thread may use it.
class FilterShelf : public std::enable_shared_from_this<FilterShelf> {
 public:
  FilterShelf(std::shared_ptr<DiskFileSystem> files, std::string folder,
              const TableDefinition& table);

  /// Has RocksDB make filters with each file, and remove them with it.
  void Attach(rocksdb::Options* options);

  /// The sizes of the prefixes that are filtered. A whole key is left to RocksDB.
  std::vector<size_t> prefixes() const;

  /// Reads the files of filters among `entries`, passing over those that are damaged.
  void Load(const std::vector<Disk::Entry>& entries);
  /// After Load: removes those that belong to none of the `live` files.
  void Keep(const rocksdb::TablePropertiesCollection& live);

  /// Null if the file has none that can be used.
  std::shared_ptr<const FileFilters> Find(const rocksdb::TableProperties& file) const;
  /// From the disk. The error names the file.
  arrow::Result<FileFilters> Read(const rocksdb::TableProperties& file) const;

  int64_t size_bytes(size_t columns) const;

 private:
  class Collector;
  class Hooks;

  arrow::Result<FileFilters> ReadFile(const std::string& name) const;
  /// Returns the new file's name.
  std::string Add(FileFilters filters);
  void Tie(const std::string& path, const rocksdb::TableProperties& file);
  void Remove(const std::string& name);

  const std::shared_ptr<DiskFileSystem> files_;
  const std::string folder_;
  const KeyCodec keys_;
  /// From the size of a prefix to its rate.
  std::map<size_t, double> rates_;
  /// Those that Load met.
  std::vector<std::string> found_;

  mutable std::mutex mutex_;  // guards the rest
  std::map<std::string, std::shared_ptr<const FileFilters>, std::less<>> by_name_;
  /// By the SST file's name.
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace hayfork::rowstore
