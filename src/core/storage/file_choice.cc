#include "core/storage/file_choice.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Returns the text after the last dot, or nothing for a name without one.
std::string_view LastExtension(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : name.substr(dot + 1);
}

bool IsAnyOf(std::string_view name, std::initializer_list<std::string_view> known) {
  return std::ranges::any_of(known, [&](std::string_view each) { return SameName(name, each); });
}

/// Removes a codec's name from the end of a file's name. Writers add it to tell how the pages
/// inside are compressed.
std::string_view WithoutCodec(std::string_view name) {
  const bool has_codec =
      IsAnyOf(LastExtension(name), {"snappy", "sz", "gz", "gzip", "zst", "zstd", "lz4", "lz4raw",
                                    "lz4_raw", "lz4hadoop", "br", "brotli", "lzo"});
  return has_codec ? name.substr(0, name.rfind('.')) : name;
}

bool HasParquetExtension(std::string_view name) {
  return name.ends_with(".parquet") ||
         IsAnyOf(LastExtension(WithoutCodec(name)), {"parquet", "parq", "pq", "pqt"});
}

}  // namespace

bool MayBeParquet(std::string_view name) {
  if (HasParquetExtension(name)) return true;
  if (name.find('.') == std::string_view::npos) {
    // Redshift's UNLOAD writes its prefix and then "manifest".
    return !name.ends_with("manifest") &&
           !IsAnyOf(name, {"README", "LICENSE", "NOTICE", "MANIFEST", "SUCCESS"});
  }
  // Spark numbers the files of a Hive table, as in part-00000-1f0c.c000.
  const std::string_view extension = LastExtension(WithoutCodec(name));
  return name.starts_with("part-") && extension.size() == 4 && extension[0] == 'c' &&
         extension.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

arrow::Result<FileChoice> FileChoice::Make(const std::string& pattern,
                                           const FileSetOptions& options) {
  FileChoice choice;
  ARROW_ASSIGN_OR_RAISE(choice.glob_, Glob::Parse(pattern));
  ARROW_ASSIGN_OR_RAISE(choice.everything_, Glob::Parse("**"));
  choice.takes_any_ending_ = pattern.ends_with('*');
  choice.extension_ = options.extension;
  choice.wanted_ = options.wanted;
  return choice;
}

bool FileChoice::Takes(std::string_view path, FileInfo::Type type) const {
  const bool is_folder = type == FileInfo::kFolder;
  if (glob_.Matches(path, type)) return is_folder || !takes_any_ending_ || IsData(BaseName(path));
  if (is_folder && IsSplitFile(path)) return true;
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string_view::npos;) {
    if (!IsSplitFile(path.substr(0, end))) continue;
    return everything_.Matches(path.substr(end + 1), type) && (is_folder || IsData(BaseName(path)));
  }
  return false;
}

bool FileChoice::IsData(std::string_view name) const {
  if (wanted_) return wanted_(name);
  return extension_.empty() ? MayBeParquet(name) : name.ends_with(extension_);
}

bool FileChoice::IsSplitFile(std::string_view folder) const {
  const std::string_view name = BaseName(folder);
  return !LastExtension(name).empty() && IsData(name) && !IsBookkeeping(name, FileInfo::kFolder) &&
         glob_.Matches(folder, FileInfo::kFile);
}

}  // namespace hayfork
