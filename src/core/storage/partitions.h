// Reads Hive's partitions, which are folders named `column=value`.

#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/storage/file_system.h"

namespace hayfork {

/// The value of a folder whose rows have NULL in its column.
inline constexpr std::string_view kNoPartitionValue = "__HIVE_DEFAULT_PARTITION__";

struct PartitionColumn {
  std::shared_ptr<arrow::Field> field;
  /// A value for each file, which is NULL if its path lacks the column or has kNoPartitionValue.
  std::shared_ptr<arrow::Array> values;
};

/// Returns the column that a folder's name gives a value to, URL-decoded. It is empty unless the
/// name has the form `column=value`.
std::string PartitionName(std::string_view folder);

/// Returns the `column=value` folders on the way to a file, outermost first and as they are
/// written: those below `root`, and those in which `root` ends. `root` may be the file itself.
std::vector<std::string_view> PartitionFolders(std::string_view path, std::string_view root);

/// Returns the columns that those folders name, URL-decoded. A column is BIGINT or DATE if that
/// keeps every value as it is written, and otherwise VARCHAR.
arrow::Result<std::vector<PartitionColumn>> FindPartitions(std::span<const FileInfo> files,
                                                           std::string_view root);

/// Whether a folder's value is how some writers spell NULL. It counts as that unless other values
/// make the column text.
bool MayMeanNull(std::string_view value);

/// Returns a name that is equal for two partition folders if their values allow their column the
/// same types.
std::string PartitionKind(std::string_view folder);

/// Picks from many files' paths a few that give the partition columns the same types as all do.
class PartitionSampler {
 public:
  explicit PartitionSampler(std::string_view root) : root_(root) {}

  /// Keeps `path` as a sample if it has a kind of value that no path before had in that column.
  void Add(std::string_view path);
  /// Hands over the samples so far, of which only the paths are set.
  std::vector<FileInfo> TakeSamples() { return std::exchange(samples_, {}); }
  /// Whether each level of folders has one column, which no other level has.
  bool is_regular() const { return is_regular_; }

 private:
  std::string_view root_;
  std::string last_folder_;
  /// The column of each level.
  std::vector<std::string> columns_;
  /// Each column with each PartitionKind that it has had.
  std::set<std::pair<std::string, std::string>> kinds_;
  std::vector<FileInfo> samples_;
  bool is_regular_ = true;
};

}  // namespace hayfork
