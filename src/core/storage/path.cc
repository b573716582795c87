#include "core/storage/path.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/object_store/schemes.h"

namespace hayfork {
namespace {

arrow::Result<std::string> NormalizeRemotePath(const Scheme& scheme, std::string_view path) {
  std::string_view rest = path.substr(SchemeOf(path).size() + 3);
  while (rest.ends_with('/')) rest.remove_suffix(1);
  ARROW_RETURN_NOT_OK(scheme.check_bucket(rest.substr(0, rest.find('/')), path));
  return fmt::format("{}://{}", scheme.names.front(), rest);
}

arrow::Result<std::string> AbsolutePath(std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  const char* home = path == "~" || path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  if (home != nullptr && *home == '/') return JoinPath(home, path.substr(1));
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::current_path(error);
  if (!error) return JoinPath(folder.native(), path);
  return Invalid("cannot find \"{}\" in the working directory: {}", path, error.message());
}

}  // namespace

std::string_view SchemeOf(std::string_view path) {
  const auto letters = static_cast<size_t>(
      std::ranges::find_if(path, [](unsigned char c) { return std::isalnum(c) == 0; }) -
      path.begin());
  return path.substr(0, path.substr(letters).starts_with("://") ? letters : 0);
}

bool IsRemotePath(std::string_view path) { return FindScheme(path) != nullptr; }

arrow::Result<std::string> NormalizePath(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) return Invalid("a path cannot hold a NUL");
  if (const Scheme* remote = FindScheme(path)) return NormalizeRemotePath(*remote, path);
  if (const std::string_view scheme = SchemeOf(path); SameName(scheme, "file")) {
    path.remove_prefix(scheme.size() + 3);
  } else if (!scheme.empty()) {
    return Invalid("{}:// paths are not supported; use a local path or {}", scheme,
                   DescribeSchemes());
  }
  if (path.empty()) return Invalid("the path is empty");

  ARROW_ASSIGN_OR_RAISE(const std::string absolute, AbsolutePath(path));
  std::string normal;
  for (size_t start = 0; start < absolute.size();) {
    const size_t end = std::min(absolute.find('/', start), absolute.size());
    const std::string_view name(absolute.data() + start, end - start);
    start = end + 1;
    if (name.empty() || name == ".") continue;
    if (name != "..") {
      normal.append("/").append(name);
      continue;
    }
    // Above a link lies its target's parent.
    std::error_code error;
    if (std::filesystem::is_symlink(normal, error)) {
      const std::filesystem::path target = std::filesystem::canonical(normal, error);
      if (!error) normal = target.native();
    }
    if (!normal.empty()) normal.resize(normal.rfind('/'));
  }
  return normal.empty() ? "/" : normal;
}

std::string_view ParentPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos || path == "/") return {};
  if (slash > 2 && slash == SchemeOf(path).size() + 2) return {};  // the path is a bucket
  return path.substr(0, std::max<size_t>(slash, 1));
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  return std::move(path.append(folder).append(folder.ends_with('/') ? "" : "/").append(name));
}

bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

}  // namespace hayfork
