#pragma once

#include <atomic>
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

/// An index that can be built.
struct LiveIndex {
  StoredIndex stored;
  IndexDefinition definition;
  SectionLabel label;

  const SectionFormat& format() const;
};

/// One call that changes or checks a folder of indexes. Its threads share it.
class Job {
 public:
  Job(const IndexLocation& location, const ReadContext& context, UpdateOptions options);

  const UpdateOptions& options() const { return options_; }
  /// With a cache of its own, so that what it checks comes from storage.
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

  /// Those of `contents` that `source` can define. The others are warned of.
  std::vector<LiveIndex> Define(const FolderContents& contents, PackSource& source);

  /// Says each thing once.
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

/// Removes the records of drops that no file refers to any more.
arrow::Status RemoveSpentDrops(Job& job, const FolderContents& contents);

}  // namespace hayfork::packs
