// A listing may leave out partitions only if the table stays the same but for their rows: with the
// same columns, of the same types. The packs tell what those partitions hold.

#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/index_search.h"
#include "core/storage/file_set.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// S3 lists this many keys in one request. For a table of no more files, leaving out partitions
/// would save nothing.
inline constexpr int64_t kMostFilesListedInFull = 1000;

/// Collects the partition columns that some paths name, and the kinds of their values.
class PathSurvey {
 public:
  explicit PathSurvey(std::string_view root) : root_(root) {}

  /// Returns whether the path has a kind of value that none before had in that column.
  bool Add(std::string_view path);
  /// Whether each level of folders has one column, which no other level has.
  bool is_regular() const { return is_regular_; }

 private:
  std::string_view root_;
  std::string last_folder_;
  std::vector<std::string> columns_;
  std::set<std::pair<size_t, std::string>> kinds_;
  bool is_regular_ = true;
};

struct UnlistedPartitions {
  /// The folders that were passed over, and of which no pack knows a file. On a local disk, also
  /// those that have gained a file.
  std::vector<std::string> unknown;
  /// For FileSet::partition_samples. Nothing if some folders are unknown, or on any other doubt.
  std::optional<std::vector<FileInfo>> partition_samples;
};

/// Asks the packs about the partitions that `listed` has passed over.
arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home, const ReadContext& context);

}  // namespace hayfork
