// One open RocksDB, and reads of it.

#pragma once

#include <rocksdb/db.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "stores/row/prefix_filters.h"

namespace hayfork::rowstore {

/// From keys to values. An empty value deletes its key.
using Edits = std::map<std::string, std::string, std::less<>>;
using EditList = std::vector<std::pair<std::string_view, std::string_view>>;

using EditVisitor = std::function<arrow::Status(std::string_view key, std::string_view value)>;
/// Gives the visitor edits in the order of their keys.
using EditSource = std::function<arrow::Status(const EditVisitor&)>;

/// It keeps no log: what was not flushed or loaded is lost with it. Any thread may read.
class Rocks {
 public:
  enum class Mode : uint8_t {
    kRead,  ///< changes no file, and keeps what is applied in memory
    kWrite,
    kCreate,
    kScratch,  ///< as kCreate, without syncs, and a load keeps empty values
  };

  /// Its files are those of `folder`, and it keeps them all open.
  static arrow::Result<std::shared_ptr<Rocks>> Open(std::shared_ptr<TableHome> home,
                                                    const DatabaseDisk& database,
                                                    const std::string& folder,
                                                    const TableDefinition& table, Mode mode);
  ~Rocks();

  // These are for one thread at a time.

  /// All or none. In Mode::kRead, only before anyone reads.
  arrow::Status Apply(const EditList& edits);
  /// Makes what was applied durable.
  arrow::Status Flush();
  /// All or none, durably, and in little memory.
  arrow::Status Load(const EditSource& source);

  /// Waits for the compactions that have begun, and begins no more.
  void Pause();
  /// Changes no file from now on, so that another may open the folder. It can still be read,
  /// whatever becomes of its files' names.
  void Stop();
  /// Why it takes no more changes, or OK.
  arrow::Status stopped() const { return files_->stopped(); }

  std::vector<rocksdb::LiveFileMetaData> ListFiles() const;
  arrow::Result<rocksdb::TablePropertiesCollection> ListProperties() const;

  rocksdb::DB& db() const { return *db_; }
  const rocksdb::Options& options() const { return options_; }
  const FilterShelf& filters() const { return *filters_; }

 private:
  friend class RocksSnapshot;
  friend class RocksCursor;

  Rocks() = default;
  arrow::Status OpenToRead();
  arrow::Status OpenToWrite();
  arrow::Status WriteFiles(const EditSource& source, std::vector<std::string>* paths) const;
  /// For a change. A failure of the disk says more than what RocksDB makes of it.
  arrow::Status Outcome(const rocksdb::Status& status) const;

  std::shared_ptr<TableHome> home_;
  std::string folder_;
  Mode mode_ = Mode::kRead;
  std::shared_ptr<DiskFileSystem> files_;
  std::unique_ptr<rocksdb::Env> env_;
  std::shared_ptr<FilterShelf> filters_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> db_;
  /// In Mode::kRead, all that was applied.
  Edits applied_;
};

arrow::Status FromRocks(const rocksdb::Status& status);

/// A Rocks as it was when this was made. Any thread may use it.
class RocksSnapshot {
 public:
  explicit RocksSnapshot(std::shared_ptr<Rocks> rocks);
  ~RocksSnapshot();
  RocksSnapshot(const RocksSnapshot&) = delete;
  RocksSnapshot& operator=(const RocksSnapshot&) = delete;

  const Rocks& rocks() const { return *rocks_; }

  /// The value may lie in `holder`.
  arrow::Result<std::optional<std::string_view>> Get(std::string_view key,
                                                     rocksdb::PinnableSlice* holder) const;

 private:
  friend class RocksCursor;

  const std::shared_ptr<Rocks> rocks_;
  rocksdb::ReadOptions options_;
};

/// How many SST files this thread's Gets have searched, after their filters.
int64_t FilesSearchedByGets();

struct WalkOptions {
  /// If given, only the files for which it is true are read.
  std::function<bool(const rocksdb::TableProperties&)> wants_file;
  bool fills_cache = false;
  bool backwards = false;
};

/// Walks over the keys from `begin` up to `end`. The snapshot must outlive it.
class RocksCursor {
 public:
  RocksCursor(const RocksSnapshot& snapshot, std::string_view begin, std::string_view end,
              WalkOptions walk = {});
  RocksCursor(const RocksCursor&) = delete;
  RocksCursor& operator=(const RocksCursor&) = delete;

  /// Moves to the first or the next. False at the end, and after a failure.
  bool Next();
  arrow::Status status() const { return FromRocks(stored_->status()); }

  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  const std::string begin_;
  const std::string end_;
  const rocksdb::Slice lower_bound_{begin_};
  const rocksdb::Slice upper_bound_{end_};
  const bool backwards_;
  rocksdb::ReadOptions options_;
  std::unique_ptr<rocksdb::Iterator> stored_;
  /// Whether `stored_` is at the present key.
  bool is_on_stored_ = false;
  /// Those that are still to come.
  Edits::const_iterator applied_;
  Edits::const_iterator applied_end_;
  std::string_view key_;
  std::string_view value_;
};

}  // namespace hayfork::rowstore
