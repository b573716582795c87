#include "pod/source.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "io/data_files.h"

namespace hayfork {
namespace {

/// In lower case, without its dot.
std::string ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : AsciiLower(path.substr(dot + 1));
}

bool IsUnreadableCompression(const std::string& extension) {
  return extension == "bz2" || extension == "xz";
}

FileCompression CompressionByName(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  if (extension == "gz" || extension == "gzip") return FileCompression::kGzip;
  if (extension == "zst" || extension == "zstd") return FileCompression::kZstd;
  return FileCompression::kNone;
}

std::string_view WithoutCompression(std::string_view path) {
  const bool compressed = CompressionByName(path) != FileCompression::kNone ||
                          IsUnreadableCompression(ExtensionOf(path));
  return compressed ? path.substr(0, path.rfind('.')) : path;
}

std::optional<FileFormat> FormatByName(std::string_view path) {
  return FormatNamed(ExtensionOf(WithoutCompression(path)));
}

/// Files of JSON lines are often named .json, and files with tabs .csv.
bool Alike(FileFormat a, FileFormat b) {
  const auto family = [](FileFormat format) {
    if (format == FileFormat::kJsonl) return FileFormat::kJson;
    return format == FileFormat::kTsv ? FileFormat::kCsv : format;
  };
  return family(a) == family(b);
}

arrow::Result<FileInfo> FindRoot(FileSystem& files, IoCounters& counters, const std::string& path,
                                 const std::string& pod_folder) {
  ARROW_ASSIGN_OR_RAISE(FileInfo root, files.Stat(path, counters));
  if (root.type != FileInfo::kMissing) return root;
  if (path.starts_with('/')) return Invalid("there is no file or folder \"{}\"", path);
  ARROW_ASSIGN_OR_RAISE(root, files.Stat(pod_folder + path, counters));
  if (root.type != FileInfo::kMissing) return root;
  return Invalid("there is no file or folder \"{}\" in the working directory or beside the pod",
                 path);
}

arrow::Result<FileFormat> InferFormat(const std::vector<FileInfo>& files) {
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

FileCompression Source::CompressionOf(const FileInfo& file) const {
  return spec.compression == FileCompression::kByExtension ? CompressionByName(file.path)
                                                           : spec.compression;
}

arrow::Result<Source> FindSource(FileSystem& files, IoCounters& counters, const SourceSpec& spec,
                                 const std::string& pod_folder) {
  ARROW_ASSIGN_OR_RAISE(const FileInfo root, FindRoot(files, counters, spec.path, pod_folder));
  const auto wanted = [&](std::string_view path) {
    if (!spec.extension.empty()) {
      return path.ends_with(spec.extension) || WithoutCompression(path).ends_with(spec.extension);
    }
    const std::optional<FileFormat> format = FormatByName(path);
    return format && (!spec.format || Alike(*format, *spec.format));
  };
  Source source{.file_system = files, .counters = counters, .spec = spec, .root = root.path};
  ARROW_ASSIGN_OR_RAISE(source.files, FindDataFiles(files, root, wanted, counters));
  if (source.files.empty()) {
    return Invalid("the folder \"{}\" has no data files; see file_format and file_extension",
                   root.path);
  }
  if (spec.format) {
    source.format = *spec.format;
    // Files that are merely alike count only where none has the format's own extension.
    const auto other = [&](const FileInfo& file) { return FormatByName(file.path) != spec.format; };
    if (spec.extension.empty() && !std::ranges::all_of(source.files, other)) {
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
