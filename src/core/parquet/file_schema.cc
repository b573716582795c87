#include "core/parquet/file_schema.h"

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>

#include "core/base/names.h"
#include "core/base/nested_type.h"
#include "core/parquet/guard.h"
#include "core/parquet/schema_tree.h"
#include "core/parquet/wire.h"

namespace hayfork {
namespace {

/// The second version adds Spark's notes, and serves only where the first would leave a doubt.
constexpr uint8_t kPlainSchemaVersion = 1;
constexpr uint8_t kNotedSchemaVersion = 2;

std::shared_ptr<arrow::DataType> WithoutDictionaries(const std::shared_ptr<arrow::DataType>& type) {
  if (type->id() == arrow::Type::DICTIONARY) {
    return WithoutDictionaries(static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  if (type->id() == arrow::Type::EXTENSION) {
    const auto& storage = static_cast<const arrow::ExtensionType&>(*type).storage_type();
    const auto plain = WithoutDictionaries(storage);
    return plain->Equals(storage) ? type : plain;
  }
  arrow::FieldVector fields = type->fields();
  for (auto& field : fields) field = field->WithType(WithoutDictionaries(field->type()));
  return WithChildren(type, fields);
}

/// Returns an `ARROW:schema` without dictionary types, and without the schema's metadata, where
/// pandas and others record what is particular to the file.
arrow::Result<std::string> CleanArrowSchema(std::string_view base64) {
  ARROW_ASSIGN_OR_RAISE(std::string message, arrow::util::base64_decode(base64));
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(message)));
  arrow::ipc::DictionaryMemo memo;
  ARROW_ASSIGN_OR_RAISE(const auto schema, arrow::ipc::ReadSchema(&input, &memo));
  const auto columns = WithoutDictionaries(arrow::struct_(schema->fields()));
  ARROW_ASSIGN_OR_RAISE(const auto clean,
                        arrow::ipc::SerializeSchema(arrow::Schema(columns->fields())));
  return arrow::util::base64_encode(std::string_view(*clean));
}

/// Calls `visit` with the path of each leaf under `type`, in the file's order.
void VisitLeafPaths(const arrow::DataType& type, std::vector<std::string>& path,
                    const std::function<void()>& visit) {
  if (type.id() == arrow::Type::EXTENSION) {
    return VisitLeafPaths(*static_cast<const arrow::ExtensionType&>(type).storage_type(), path,
                          visit);
  }
  const arrow::FieldVector& children =
      type.id() == arrow::Type::MAP ? type.field(0)->type()->fields() : type.fields();
  if (children.empty()) visit();
  for (size_t i = 0; i < children.size(); ++i) {
    path.push_back(type.id() == arrow::Type::STRUCT ? children[i]->name() : std::to_string(i));
    VisitLeafPaths(*children[i]->type(), path, visit);
    path.pop_back();
  }
}

/// Whether a struct under `type` has members that SQL must rename, such as `k` and `K`.
bool HasClashingMembers(const arrow::DataType& type) {
  std::set<std::string> names;
  return std::ranges::any_of(type.fields(), [&](const auto& member) {
    return !names.insert(AsciiLower(member->name())).second || HasClashingMembers(*member->type());
  });
}

bool HasClashingMembers(const pq::SchemaTree& tree) {
  return std::ranges::any_of(tree.arrow_schema()->fields(), [](const auto& column) {
    return HasClashingMembers(*column->type());
  });
}

/// Whether `notes` put any leaf in Spark's legacy calendar.
bool HasLegacyValues(const pq::SchemaTree& tree, const pq::SparkNotes& notes) {
  for (int i = 0; i < tree.leaf_count(); ++i) {
    if (notes.IsLegacy(tree.leaf(i))) return true;
  }
  return false;
}

/// Whether the first version of the stored schema says too little about a file with these columns.
bool NeedsNotedVersion(std::string_view elements, const pq::SchemaTree& tree) {
  const pq::SparkNotes all_legacy{.legacy_dates = true, .legacy_int96 = true};
  return pq::HasSparkRoot(elements) || HasLegacyValues(tree, all_legacy) ||
         HasClashingMembers(tree);
}

}  // namespace

FileSchema::FileSchema(std::string bytes, std::unique_ptr<const pq::SchemaTree> tree,
                       bool is_outdated)
    : bytes_(std::move(bytes)), tree_(std::move(tree)), is_outdated_(is_outdated) {}

FileSchema::~FileSchema() = default;

const std::shared_ptr<arrow::Schema>& FileSchema::arrow_schema() const {
  return tree_->arrow_schema();
}

std::vector<std::vector<std::string>> FileSchema::Int96Paths() const {
  std::vector<std::vector<std::string>> found;
  for (int column = 0; column < arrow_schema()->num_fields(); ++column) {
    const arrow::Field& field = *arrow_schema()->field(column);
    std::span<const int> leaves = tree_->column(column).leaves;
    std::vector<std::string> path = {field.name()};
    VisitLeafPaths(*field.type(), path, [&] {
      if (leaves.empty()) return;
      if (tree_->leaf(leaves[0]).physical_type() == parquet::Type::INT96) found.push_back(path);
      leaves = leaves.subspan(1);
    });
  }
  return found;
}

const std::string& FileSchema::spark_schema() const { return tree_->notes().schema; }

bool FileSchema::InvalidatesOutdatedIndexes() const {
  return !spark_schema().empty() || HasLegacyValues(*tree_, tree_->notes()) ||
         HasClashingMembers(*tree_);
}

arrow::Result<std::shared_ptr<const FileSchema>> FileSchema::Parse(std::string_view bytes) {
  const bool is_plain = bytes.starts_with(static_cast<char>(kPlainSchemaVersion));
  ARROW_ASSIGN_OR_RAISE(
      const pq::Bytes payload,
      pq::Unseal(is_plain ? kPlainSchemaVersion : kNotedSchemaVersion, bytes, "the stored schema"));
  ByteReader in(payload);
  const pq::SparkNotes notes = is_plain ? pq::SparkNotes() : pq::SparkNotes::Decode(in);
  const std::string_view elements = in.String();
  return pq::Guarded([&]() -> arrow::Result<std::shared_ptr<const FileSchema>> {
    auto tree = std::make_unique<pq::SchemaTree>(elements, pq::AsText(in.rest()), notes);
    const bool is_outdated = is_plain && NeedsNotedVersion(elements, *tree);
    return std::make_shared<const FileSchema>(std::string(bytes), std::move(tree), is_outdated);
  });
}

arrow::Result<std::shared_ptr<const FileSchema>> FileSchema::FromFooter(
    std::string_view elements, std::string_view arrow_schema, const pq::SparkNotes& notes) {
  // Arrow's schema only refines Parquet's, so one that cannot be read is done without.
  const std::string clean = arrow_schema.empty() ? "" : CleanArrowSchema(arrow_schema).ValueOr("");
  std::string payload;
  PutVarint(elements.size(), &payload);
  payload.append(elements).append(clean);
  return pq::Guarded([&]() -> arrow::Result<std::shared_ptr<const FileSchema>> {
    auto tree = std::make_unique<pq::SchemaTree>(elements, clean, notes);
    std::string bytes = NeedsNotedVersion(elements, *tree)
                            ? pq::Seal(kNotedSchemaVersion, notes.Encode() + payload)
                            : pq::Seal(kPlainSchemaVersion, payload);
    return std::make_shared<const FileSchema>(std::move(bytes), std::move(tree), false);
  });
}

}  // namespace hayfork
