#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "engine/datasets/append_log.h"
#include "engine/datasets/source_rows.h"
#include "hayfork/database.h"
#include "pod/source.h"
#include "pod/spec.h"
#include "sql/parse/ast.h"

namespace hayfork {

TableName TableNameOf(const PodName& name);

struct RefreshRequest {
  /// If this is absent, the pod's refresh mode applies.
  std::optional<RefreshMode> mode;
  /// A client's query, which applies to this refresh only.
  GuestFilter guest;
  /// Whether to read the source even if it looks unchanged.
  bool force = false;
};

/// Keeps one table up to date with its source. Each change is prepared apart and committed at once,
/// so a reader sees either the old rows and indexes or the new ones, and a failure leaves the old.
///
/// Only one thread at a time may use it, except where a method says otherwise.
class Dataset {
 public:
  /// `task` is the name of the dataset's loads in reports of progress.
  Dataset(Database database, DatasetSpec spec, std::string pod_folder, std::string task,
          FileStore::Warner warn);

  /// Any thread may call spec, name, CheckRequest and Cancel.
  const DatasetSpec& spec() const { return spec_; }
  TableName name() const { return TableNameOf(spec_.name); }
  /// Fails if the requested refresh would have nothing to do, or could not be done.
  arrow::Status CheckRequest(const RefreshRequest& request) const;
  /// Cancels the work that is running, and all later work.
  void Cancel();

  /// Fails unless the source's files can be listed. The next refresh takes that listing.
  arrow::Status CheckSource();

  /// Creates the table, or brings it up to date. Returns false if there was nothing to do.
  arrow::Result<bool> Refresh(const RefreshRequest& request);

  /// Drops the rows that the retention period or retention_sql no longer keeps, and counts them.
  arrow::Result<int64_t> DropExpired();

 private:
  std::shared_ptr<Execution> Begin() const;
  ast::IfExists IfExists() const {
    return exists_ ? ast::IfExists::kReplace : ast::IfExists::kFail;
  }
  arrow::Result<DatasetFiles> List();
  arrow::Result<bool> RefreshInPlace(const DatasetFiles& source, bool changed);
  arrow::Status AttachParquet(const DatasetFiles& files);
  arrow::Result<bool> UpdateIndexes();
  arrow::Status Replace(SourceReader& reader, const DatasetFiles& source, const GuestFilter& guest);
  arrow::Status Append(SourceReader& reader, const DatasetFiles& source, bool read_all);
  /// Plans the change that adds `rows` to `held` under the dataset's on_conflict.
  arrow::Result<Change> PlanRows(const SourceReader& reader, const WritableTablePtr& held,
                                 const SourceRows& rows, RefreshMode mode) const;
  /// Plans the change that deletes the rows of `held` that retention no longer keeps.
  arrow::Result<Change> PlanExpiry(const TablePtr& held) const;
  /// Takes the table's write lock, and applies the change that `plan` makes for its newest version.
  arrow::Status Edit(const std::function<arrow::Result<Change>(const WritableTablePtr&)>& plan);

  const Database database_;
  Engine& engine_;
  const DatasetSpec spec_;
  const std::string pod_folder_;
  const std::string task_;
  const FileStore::Warner warn_;
  /// Every execution of this dataset is derived from this one, so cancelling it cancels them all.
  const std::shared_ptr<Execution> root_;
  IoCounters counters_;
  std::optional<DatasetFiles> checked_;
  /// The folder for clean copies of text that is read in place. Null if TMPDIR has no room for it.
  std::shared_ptr<const std::string> copies_folder_;
  bool exists_ = false;
  /// Whether a client's query has filtered the rows, which only a full refresh undoes.
  bool holds_guest_rows_ = false;
  /// The columns of the first load.
  std::shared_ptr<arrow::Schema> first_columns_;
  /// The log is absent while no append is expected.
  std::optional<AppendLog> log_;
  /// The path and identity of each file that the table reflects.
  std::set<std::string> files_read_;
};

}  // namespace hayfork
