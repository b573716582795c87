// Wraps one open RocksDB, its snapshots and its iterators.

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

/// Maps keys to their new values. An empty value deletes its key.
using Edits = std::map<std::string, std::string, std::less<>>;
using EditList = std::vector<std::pair<std::string_view, std::string_view>>;

using EditVisitor = std::function<arrow::Status(std::string_view key, std::string_view value)>;
/// A function that passes edits to a visitor, in the order of their keys.
using EditSource = std::function<arrow::Status(const EditVisitor&)>;

/// One open RocksDB. It runs without RocksDB's own log, so whatever was not flushed or loaded is
/// lost when it closes. Any thread may read from it.
class Rocks {
 public:
  enum class Mode : uint8_t {
    kRead,  ///< changes no file, and keeps what is applied in memory
    kWrite,
    kCreate,
    kScratch,  ///< as kCreate, without syncs, and a load keeps empty values
  };

  /// Opens the RocksDB in `folder`. It keeps all of its files open.
  static arrow::Result<std::shared_ptr<Rocks>> Open(std::shared_ptr<TableHome> home,
                                                    const DatabaseDisk& database,
                                                    const std::string& folder,
                                                    const TableDefinition& table, Mode mode);
  ~Rocks();

  // These are for one thread at a time.

  /// Applies all of the edits or none. In Mode::kRead, call this only before anyone reads.
  arrow::Status Apply(const EditList& edits);
  /// Makes what was applied durable.
  arrow::Status Flush();
  /// Writes all of the edits or none, durably, as new SST files. It needs little memory.
  arrow::Status Load(const EditSource& source);

  /// Waits for the compactions that have begun, and begins no more.
  void Pause();
  /// Stops all changes to files, so that another instance may open the folder. This one can still
  /// be read, even if its files are renamed or removed.
  void Stop();
  /// Returns the reason why it accepts no more changes, or OK.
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
  /// Converts the outcome of a change. It prefers the disk's own error, which says more than
  /// RocksDB's.
  arrow::Status Outcome(const rocksdb::Status& status) const;

  std::shared_ptr<TableHome> home_;
  std::string folder_;
  Mode mode_ = Mode::kRead;
  std::shared_ptr<DiskFileSystem> files_;
  std::unique_ptr<rocksdb::Env> env_;
  std::shared_ptr<FilterShelf> filters_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> db_;
  /// In Mode::kRead, this holds all edits that were applied.
  Edits applied_;
};

arrow::Status FromRocks(const rocksdb::Status& status);

/// The contents of a Rocks at the moment when this object was made. Any thread may use it.
class RocksSnapshot {
 public:
  explicit RocksSnapshot(std::shared_ptr<Rocks> rocks);
  ~RocksSnapshot();
  RocksSnapshot(const RocksSnapshot&) = delete;
  RocksSnapshot& operator=(const RocksSnapshot&) = delete;

  const Rocks& rocks() const { return *rocks_; }

  /// Looks up a key. The returned value may point into `holder`.
  arrow::Result<std::optional<std::string_view>> Get(std::string_view key,
                                                     rocksdb::PinnableSlice* holder) const;

 private:
  friend class RocksCursor;

  const std::shared_ptr<Rocks> rocks_;
  rocksdb::ReadOptions options_;
};

/// Returns how many SST files this thread's Gets have searched, not counting those that a filter
/// ruled out.
int64_t FilesSearchedByGets();

struct WalkOptions {
  /// If this is set, only the files for which it returns true are read.
  std::function<bool(const rocksdb::TableProperties&)> wants_file;
  bool fills_cache = false;
  bool backwards = false;
};

/// Iterates over the keys from `begin` up to `end`. The snapshot must outlive the cursor.
class RocksCursor {
 public:
  RocksCursor(const RocksSnapshot& snapshot, std::string_view begin, std::string_view end,
              WalkOptions walk = {});
  RocksCursor(const RocksCursor&) = delete;
  RocksCursor& operator=(const RocksCursor&) = delete;

  /// Moves to the next key, or at first to the first. Returns false at the end and after a failure.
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
  /// The edits in Rocks::applied_ that the cursor has not reached yet.
  Edits::const_iterator applied_;
  Edits::const_iterator applied_end_;
  std::string_view key_;
  std::string_view value_;
};

}  // namespace hayfork::rowstore
