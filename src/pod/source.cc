#include "pod/source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/file_metadata.h"
#include "core/storage/glob.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Returns the extension in lower case, without its dot.
std::string ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : AsciiLower(path.substr(dot + 1));
}

bool IsUnreadableCompression(const std::string& extension) {
  return extension == "bz2" || extension == "xz";
}

std::string_view WithoutCompression(std::string_view path) {
  const bool compressed =
      !CompressionEnding(path).empty() || IsUnreadableCompression(ExtensionOf(path));
  return compressed ? path.substr(0, path.rfind('.')) : path;
}

std::optional<FileFormat> FormatByName(std::string_view path) {
  path = WithoutCompression(path);
  const arrow::Result<NamedFormat> named = FormatNamedBy(path, "");
  if (named.ok() && named->format == "parquet") return FileFormat::kParquet;
  return FormatNamed(ExtensionOf(path));
}

/// Files of JSON lines are often named .json, and files with tabs .csv.
bool Alike(FileFormat a, FileFormat b) {
  const auto family = [](FileFormat format) {
    if (format == FileFormat::kJsonl) return FileFormat::kJson;
    return format == FileFormat::kTsv ? FileFormat::kCsv : format;
  };
  return family(a) == family(b);
}

bool IsText(std::optional<FileFormat> format) { return format && format != FileFormat::kParquet; }

bool IsWanted(const SourceSpec& spec, std::string_view name) {
  if (!spec.extension.empty()) {
    return name.ends_with(spec.extension) || WithoutCompression(name).ends_with(spec.extension);
  }
  const std::optional<FileFormat> format = FormatByName(name);
  if (!spec.format) return IsText(format) || MayBeParquet(name);
  return format && Alike(*format, *spec.format);
}

/// Sets the source's path, root and files.
arrow::Status ListSource(DatasetFiles& source, const std::string& pod_folder) {
  const SourceSpec& spec = source.spec;
  // Parquet files are chosen as a table of files chooses them.
  FileSetOptions options{.extension = spec.extension};
  if ((spec.format ? spec.format : FormatByName(spec.extension)) != FileFormat::kParquet)
    options.wanted = [&](std::string_view name) { return IsWanted(spec, name); };
  const auto list = [&](std::string path) {
    source.path = std::move(path);
    return ListFileSet(source.file_system, {&source.path, 1}, options, source.counters);
  };
  arrow::Result<FileSet> set = list(spec.path);
  if (!set.ok() && !spec.path.starts_with('/') && !IsRemotePath(spec.path)) {
    // A glob that matches nothing here may be meant for the pod's folder, too.
    if (!pod_folder.empty() && (IsNotFound(set.status()) || HasWildcard(spec.path))) {
      auto beside = list(pod_folder + spec.path);
      if (!IsNotFound(beside.status())) set = std::move(beside);
    }
    if (IsNotFound(set.status())) {
      return NotFound(fmt::format(
          "there is no file or folder \"{}\" in the working directory or beside the pod",
          spec.path));
    }
  }
  ARROW_RETURN_NOT_OK(set);
  const bool ends_in_slash = source.path.ends_with('/');
  ARROW_ASSIGN_OR_RAISE(source.path, NormalizePath(source.path));
  if (ends_in_slash) source.path = JoinPath(source.path, "");
  source.root = std::move(set->root);
  source.files = std::move(set->files);
  return arrow::Status::OK();
}

/// Takes the files without an extension out of `files` if others are named as CSV or JSON.
arrow::Result<FileFormat> InferFormat(std::vector<FileInfo>& files) {
  const auto is_text = [](const FileInfo& file) { return IsText(FormatByName(file.path)); };
  if (std::ranges::any_of(files, is_text)) {
    std::erase_if(files, [](const FileInfo& file) { return ExtensionOf(file.path).empty(); });
  } else if (MayBeParquet(BaseName(files.front().path))) {
    return FileFormat::kParquet;
  }
  const std::optional<FileFormat> format = FormatByName(files.front().path);
  if (!format) {
    return Invalid("the name of \"{}\" does not tell its format; set file_format in params",
                   files.front().path);
  }
  for (const FileInfo& file : files) {
    if (FormatByName(file.path) == format) continue;
    return Invalid("\"{}\" and \"{}\" differ in format; set file_format in params",
                   files.front().path, file.path);
  }
  return *format;
}

}  // namespace

std::optional<FileFormat> FormatNamed(std::string_view name) {
  if (name == "parquet") return FileFormat::kParquet;
  if (name == "csv") return FileFormat::kCsv;
  if (name == "tsv") return FileFormat::kTsv;
  if (name == "json") return FileFormat::kJson;
  if (name == "jsonl" || name == "ndjson" || name == "ldjson") return FileFormat::kJsonl;
  return std::nullopt;
}

std::string_view CompressionEnding(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  if (extension == "gz" || extension == "gzip") return ".gz";
  return extension == "zst" || extension == "zstd" ? ".zst" : "";
}

std::vector<std::string> MetadataColumnsToAdd(
    const SourceSpec& spec, const std::function<bool(std::string_view)>& has_column) {
  std::vector<std::string> names = spec.metadata_columns;
  if (spec.wants_last_modified && !has_column(kLastModifiedAlias) &&
      std::ranges::count(names, kLastModifiedColumn) == 0) {
    names.emplace(names.begin(), kLastModifiedColumn);
  }
  std::erase_if(names, has_column);
  return names;
}

arrow::Result<DatasetFiles> FindSource(Storage& storage, IoCounters& counters,
                                       const SourceSpec& spec, const std::string& pod_folder) {
  ARROW_ASSIGN_OR_RAISE(const auto files, storage.For(spec.path, spec.storage_options));
  DatasetFiles source{.file_system = *files, .counters = counters, .spec = spec};
  ARROW_RETURN_NOT_OK(ListSource(source, pod_folder));
  if (spec.format) {
    source.format = *spec.format;
    // Files that are merely alike count only where none has the format's own extension.
    const auto other = [&](const FileInfo& file) { return FormatByName(file.path) != spec.format; };
    if (spec.extension.empty() && source.format != FileFormat::kParquet &&
        !std::ranges::all_of(source.files, other)) {
      std::erase_if(source.files, other);
    }
  } else {
    ARROW_ASSIGN_OR_RAISE(source.format, InferFormat(source.files));
  }
  for (const FileInfo& file : source.files) {
    if (!IsUnreadableCompression(ExtensionOf(file.path))) continue;
    return Invalid("the compression of \"{}\" is not supported; use gzip or zstd", file.path);
  }
  return source;
}

}  // namespace hayfork
