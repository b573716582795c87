// The requests that each kind of object store implements. MakeObjectFileSystem builds the rest on
// them: folders, paging, file identities, concurrent reads and the detection of changed files.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

namespace hayfork {

class FileSystem;

struct ObjectName {
  /// The whole path as the caller wrote it, for error messages.
  std::string path;
  std::string bucket;
  /// A folder's key ends in a slash. The key of the bucket itself is empty.
  std::string key;
};

struct ObjectEntry {
  std::string key;
  int64_t size = 0;
  int64_t modified_ns = 0;
  /// This is empty if the server reports none.
  std::string etag;
};

/// Asks for one page of the keys that start with a prefix.
struct KeyQuery {
  /// If this is false, keys with a further slash are rolled up into KeyPage::prefixes.
  bool recursive = true;
  int most_keys = 1000;
  /// The `next_token` of the previous page, or empty for the first page.
  std::string token;
};

struct KeyPage {
  std::vector<ObjectEntry> objects;
  /// The subfolders, each with its closing slash.
  std::vector<std::string> prefixes;
  /// This is empty on the last page.
  std::string next_token;
};

/// A client of one object store. Any thread may use it. It retries requests itself, and its errors
/// are worded as by Explain.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual arrow::Result<ObjectEntry> Head(const ObjectName& object) const = 0;
  virtual arrow::Result<KeyPage> List(const ObjectName& prefix, const KeyQuery& query) const = 0;
  /// Deletes one object. Given a folder's key, it deletes only the empty object that marks it.
  virtual arrow::Status Delete(const ObjectName& object) const = 0;

  /// Opens an object without a request, taking it to have `size` bytes. Each read is one request.
  virtual arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenForReading(
      const ObjectName& object, int64_t size) const = 0;
  /// Starts an upload. The object appears on Close, and never after Abort.
  virtual arrow::Result<std::shared_ptr<arrow::io::OutputStream>> OpenForWriting(
      const ObjectName& object) const = 0;

  /// Rewords an error of those streams as "cannot `action` `path`: cause; remedy", without any
  /// secret. IsNotFound, IsAccessDenied and IsChangedFile hold for the result where they apply.
  virtual arrow::Status Explain(std::string_view action, std::string_view path,
                                const arrow::Status& status) const = 0;
};

/// Presents an object store as a FileSystem, in which the slashes of keys make folders. It takes
/// whole `scheme://bucket/key` paths, in any bucket.
std::shared_ptr<FileSystem> MakeObjectFileSystem(std::shared_ptr<const ObjectStore> store);

}  // namespace hayfork
