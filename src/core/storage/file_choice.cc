#include "core/storage/file_choice.h"

#include "core/storage/path.h"

namespace hayfork {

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
  if (is_folder && IsFolderOfParts(path)) return true;
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string_view::npos;) {
    if (!IsFolderOfParts(path.substr(0, end))) continue;
    return everything_.Matches(path.substr(end + 1), type) && (is_folder || IsData(BaseName(path)));
  }
  return false;
}

bool FileChoice::IsData(std::string_view name) const {
  if (wanted_) return wanted_(name);
  return extension_.empty() ? MayBeParquet(name) : name.ends_with(extension_);
}

bool FileChoice::IsFolderOfParts(std::string_view folder) const {
  const std::string_view name = BaseName(folder);
  return name.find('.') != std::string_view::npos && IsData(name) &&
         !IsBookkeeping(name, FileInfo::kFolder) && glob_.Matches(folder, FileInfo::kFile);
}

}  // namespace hayfork
