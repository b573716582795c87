// Carries out an erasure's edits, each of which is one atomic step on disk or in S3.

#pragma once

#include <arrow/status.h>

#include "engine/erase/file_edits.h"
#include "engine/erase/side_files.h"

namespace hayfork {

class FileEditor {
 public:
  /// The arguments must outlive this. `root` is as in FileSet, and `erased` as PlanFileEdits
  /// leaves it.
  FileEditor(FileSystem& files, const std::string& root, const Categories& erased,
             SideFiles& side_files, const ReadContext& context)
      : files_(files), root_(root), erased_(erased), side_files_(side_files), context_(context) {}

  /// Removes what killed erasures left in the folders of the table's files.
  arrow::Status TidyUp(std::span<const FileInfo> table);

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
  const std::string& root_;
  const Categories& erased_;
  SideFiles& side_files_;
  const ReadContext& context_;
};

}  // namespace hayfork
