// Carries out an erasure's edits, each of which is one atomic step on disk or in S3.

#pragma once

#include <set>
#include <string>
#include <utility>

#include <arrow/status.h>

#include "engine/erase/file_edits.h"

namespace hayfork {

/// Removes what killed erasures left in the folders of the table's files.
arrow::Status RemoveAbandonedCopies(const FolderTable& table);

class FileEditor {
 public:
  /// The references must outlive this. `erased` is as PlanFileEdits leaves it. The stale
  /// `summaries` are removed just before the first file changes.
  FileEditor(FileSystem& files, const Categories& erased, std::set<std::string> summaries,
             const ReadContext& context)
      : files_(files), erased_(erased), summaries_(std::move(summaries)), context_(context) {}

  /// Rewrites or removes a file. If the file is no longer the one that was searched, this leaves it
  /// alone and fails with an error for which IsChangedFile holds.
  arrow::Status Apply(const FileEdit& edit);

 private:
  arrow::Status RewriteLocal(const FileEdit& edit, InputFile& old);
  arrow::Status RewriteObject(const FileEdit& edit, InputFile& old);
  arrow::Status Remove(const FileEdit& edit, InputFile& old);
  /// Does the last step before a file is replaced or removed.
  arrow::Status PrepareChange(const FileEdit& edit, InputFile& old);

  FileSystem& files_;
  const Categories& erased_;
  std::set<std::string> summaries_;
  const ReadContext& context_;
};

}  // namespace hayfork
