#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

namespace pq {
class SchemaTree;
struct SparkNotes;
}  // namespace pq

/// The columns of a Parquet file. A FileSchema is immutable, so any thread may use one.
class FileSchema {
 public:
  /// Parses what Serialize returned. That costs tens of microseconds, so keep the result.
  static arrow::Result<std::shared_ptr<const FileSchema>> Parse(std::string_view bytes);

  /// Makes the schema from a footer's Thrift list of schema elements, its value for `ARROW:schema`
  /// or "", and Spark's notes.
  static arrow::Result<std::shared_ptr<const FileSchema>> FromFooter(std::string_view elements,
                                                                     std::string_view arrow_schema,
                                                                     const pq::SparkNotes& notes);

  FileSchema(std::string bytes, std::unique_ptr<const pq::SchemaTree> tree, bool is_outdated);
  ~FileSchema();

  /// Returns the stored form. It holds nothing that is particular to one file, so files with the
  /// same columns give equal bytes.
  const std::string& Serialize() const { return bytes_; }

  /// Returns the schema that Arrow reads with extension types on and INT96 as microseconds. It
  /// differs in that dictionary types are replaced by their values' types, the schema has no
  /// metadata, and the types of leaf_conversion.h and schema_elements.h apply.
  const std::shared_ptr<arrow::Schema>& arrow_schema() const;

  /// Lists the INT96 fields, which some engines take for instants and Arrow takes for local times.
  /// Each is a path from its column. A step is a member's name or else a child's number, and a map
  /// has two children.
  std::vector<std::vector<std::string>> Int96Paths() const;

  /// Spark's own schema as JSON, if it has an interval or a collation; otherwise empty.
  const std::string& spark_schema() const;

  /// Whether this was parsed from version 1 of the stored form, and the file's footer may say more
  /// about its values, such as their calendar. Never true of a schema from a footer.
  bool is_outdated() const { return is_outdated_; }

  /// Whether the file reads differently than its outdated schema would say. Indexes that were
  /// stored with such a schema then hold the wrong keys.
  bool InvalidatesOutdatedIndexes() const;

  /// Only the decoders in this folder need the tree.
  const pq::SchemaTree& tree() const { return *tree_; }

 private:
  const std::string bytes_;
  const std::unique_ptr<const pq::SchemaTree> tree_;
  const bool is_outdated_;
};

}  // namespace hayfork
