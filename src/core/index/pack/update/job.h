#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/folder_contents.h"
#include "core/index/pack/format/envelope.h"
#include "core/index/pack/maintenance.h"

namespace hayfork::packs {

/// An index whose columns the table has, so that it can be built.
struct LiveIndex {
  StoredIndex stored;
  IndexDefinition definition;
  SectionLabel label;

  const SectionFormat& format() const;
};

/// A Job holds the state of one call that changes or checks a folder of indexes: its options,
/// cache, warnings and progress. All threads of the call use the same Job.
class Job {
 public:
  Job(const IndexLocation& location, const ReadContext& context, UpdateOptions options);

  const UpdateOptions& options() const { return options_; }
  /// The job's context has a cache of its own, so whatever the job checks comes from storage.
  const ReadContext& context() const { return context_; }
  int threads() const { return options_.threads; }

  int64_t Now() const { return options_.clock(); }
  std::string NewId() { return NewId(Now()); }
  std::string NewId(int64_t time_ms);

  arrow::Result<FolderContents> List() const;
  arrow::Result<std::unique_ptr<OutputFile>> Create(const FileName& name) const;
  /// Writes a file that has only a head.
  arrow::Status WriteRecord(const FileName& name, std::string_view head) const;
  arrow::Status Remove(const std::string& path) const;
  std::string PathOf(const FileName& name) const { return name.PathIn(location_.folder); }
  BlockFile FileAt(FileInfo info) const { return {location_.storage, std::move(info)}; }
  arrow::Result<Pack> OpenPack(const FileInfo& info) const;

  /// Returns the indexes of `contents` that `source` can define, and warns of the others.
  std::vector<LiveIndex> Define(const FolderContents& contents, PackSource& source);

  /// Gives a warning, unless the job has given it before.
  void Warn(const std::string& message);

  void BeginStage(UpdateProgress::Stage stage, int64_t total_bytes);
  void Advance(int64_t bytes);

 private:
  const IndexLocation& location_;
  UpdateOptions options_;
  Cache cache_;
  ReadContext context_;

  std::mutex mutex_;
  std::set<std::string> warned_;
  UpdateProgress progress_;
};

/// Removes the definitions of dropped indexes, and each `.drop` file that no pack needs any more.
arrow::Status RemoveSpentDrops(Job& job, const FolderContents& contents);

}  // namespace hayfork::packs
