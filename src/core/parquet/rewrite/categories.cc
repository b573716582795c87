#include "core/parquet/rewrite/categories.h"

#include <charconv>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>
#include <parquet/column_page.h>

#include "core/parquet/guard.h"
#include "core/parquet/rewrite/footer_fields.h"
#include "core/parquet/schema_tree.h"

namespace hayfork::pq {
namespace {

/// Appends, for each leaf of `type`, whether it is a dictionary.
void FlagDictionaries(const arrow::DataType& type, std::vector<bool>* flags) {
  if (type.id() == arrow::Type::EXTENSION) {
    return FlagDictionaries(*static_cast<const arrow::ExtensionType&>(type).storage_type(), flags);
  }
  if (type.num_fields() == 0) flags->push_back(type.id() == arrow::Type::DICTIONARY);
  for (const auto& child : type.fields()) FlagDictionaries(*child->type(), flags);
}

/// The names of the categorical columns. fastparquet records them only in pandas' metadata.
std::set<std::string> PandasCategoricals(const ThriftStruct& footer) {
  std::set<std::string> names;
  for (const ThriftStruct& entry : footer.Structs(file_metadata::kKeyValues)) {
    if (entry.Binary(key_value::kKey) != "pandas") continue;
    auto pandas = nlohmann::json::parse(entry.Binary(key_value::kValue), nullptr, false);
    if (!pandas.is_object()) continue;
    for (nlohmann::json& column : pandas["columns"]) {
      if (column.is_object() && column["pandas_type"] == "categorical" &&
          column["name"].is_string()) {
        names.insert(column["name"].get<std::string>());
      }
    }
  }
  return names;
}

/// The PLAIN entries of a chunk's dictionary, or "" if it starts without one.
std::string ReadDictionaryPage(const OldChunk& chunk, const ReadContext& context) {
  ChunkReader pages(chunk.file, chunk.map, chunk.leaf, {}, context);
  PageFeed feed(pages);
  const std::shared_ptr<parquet::Page> page = feed.NextPage();
  if (!page || page->type() != parquet::PageType::DICTIONARY_PAGE) return "";
  return page->buffer()->ToString();
}

/// Takes out of `values` those that some kept, or some dropped, row has.
arrow::Status RemoveUsed(std::span<const OldChunk> chunks, const DeadRows& dropped,
                         ChunkValues::Which which, Categories* values, const ReadContext& context) {
  for (const OldChunk& chunk : chunks) {
    for (ChunkValues reader(chunk, dropped, which, context); !values->empty();) {
      ARROW_ASSIGN_OR_RAISE(const LeafRows* rows, reader.Next());
      if (rows == nullptr) break;
      for (const std::string_view value : SplitByteArrays(rows->values)) {
        if (const auto found = values->find(value); found != values->end()) values->erase(found);
      }
    }
  }
  return arrow::Status::OK();
}

std::string DecodeSchema(const ThriftStruct& entry) {
  return arrow::Result<std::string>(arrow::util::base64_decode(entry.Binary(key_value::kValue)))
      .ValueOr("");
}

/// Polars stores an Enum's values in its field's metadata, as in `3;ada5;zofia`.
void AddEnumLists(const arrow::FieldVector& fields, std::set<std::string>* lists) {
  for (const auto& field : fields) {
    AddEnumLists(field->type()->fields(), lists);
    if (!field->metadata()) continue;
    for (const auto& [key, value] : field->metadata()->sorted_pairs()) {
      if (key.starts_with("_PL_ENUM_VALUES")) lists->insert(value);
    }
  }
}

/// Returns the writer's fields, if an entry of a footer's key-value metadata has them. Those of
/// Hayfork's reader have no dictionary types.
arrow::FieldVector StoredFields(const ThriftStruct& entry) {
  if (entry.Binary(key_value::kKey) != "ARROW:schema") return {};
  arrow::io::BufferReader in(arrow::Buffer::FromString(DecodeSchema(entry)));
  arrow::ipc::DictionaryMemo memo;
  const auto schema = arrow::ipc::ReadSchema(&in, &memo);
  return schema.ok() ? (*schema)->fields() : arrow::FieldVector();
}

std::set<std::string> EnumLists(const ThriftStruct& entry) {
  std::set<std::string> lists;
  AddEnumLists(StoredFields(entry), &lists);
  return lists;
}

std::vector<std::string_view> SplitEnumList(std::string_view list) {
  std::vector<std::string_view> values;
  for (size_t end = 0; (end = list.find(';')) != std::string_view::npos;) {
    size_t size = 0;
    std::from_chars(list.data(), list.data() + end, size);
    list.remove_prefix(end + 1 + values.emplace_back(list.substr(end + 1, size)).size());
  }
  return values;
}

template <typename Visit>
arrow::Status VisitOldFile(InputFile& file, const ReadContext& context, const Visit& visit) {
  return At(fmt::format("cannot read \"{}\"", file.info().path), Guarded([&]() -> arrow::Status {
              ARROW_ASSIGN_OR_RAISE(const OldFile old, OldFile::Open(file, context));
              return visit(old);
            }));
}

}  // namespace

void RemoveEnumValues(const Categories& erased, ThriftStruct* footer) {
  std::vector<ThriftStruct> entries = footer->Structs(file_metadata::kKeyValues);
  const auto with_length = [](const std::string& text) {
    std::string stored;
    PutFixed(static_cast<uint32_t>(text.size()), &stored);
    return stored + text;
  };
  for (ThriftStruct& entry : entries) {
    for (const std::string& list : EnumLists(entry)) {
      std::string kept;
      for (const std::string_view value : SplitEnumList(list)) {
        if (!erased.contains(value)) kept += fmt::format("{};{}", value.size(), value);
      }
      if (kept == list) continue;
      // A string of a FlatBuffer can shrink in place, which leaves all else in the schema as it is.
      const std::string before = with_length(list);
      std::string after = with_length(kept);
      after.resize(before.size());
      std::string schema = DecodeSchema(entry);
      for (size_t at = 0; (at = schema.find(before, at)) != std::string::npos;) {
        schema.replace(at, before.size(), after);
      }
      entry.SetBinary(key_value::kValue, arrow::util::base64_encode(schema));
      footer->SetStructs(file_metadata::kKeyValues, entries);
    }
  }
}

std::vector<size_t> FindCategoricalLeaves(const OldFile& file) {
  const SchemaTree& tree = file.places.schema->tree();
  const std::set<std::string> named = PandasCategoricals(file.empty_footer);
  std::vector<bool> flags;
  for (const ThriftStruct& entry : file.empty_footer.Structs(file_metadata::kKeyValues)) {
    for (const auto& field : StoredFields(entry)) FlagDictionaries(*field->type(), &flags);
  }
  flags.resize(tree.leaf_count());
  std::vector<size_t> leaves;
  for (int i = 0; i < tree.arrow_schema()->num_fields() && file.rows > 0; ++i) {
    for (const int leaf : tree.column(i).leaves) {
      if ((flags[leaf] || named.contains(tree.arrow_schema()->field(i)->name())) &&
          tree.leaf(leaf).physical_type() == parquet::Type::BYTE_ARRAY) {
        leaves.push_back(leaf);
      }
    }
  }
  return leaves;
}

arrow::Result<std::shared_ptr<arrow::Array>> KeptCategories(std::span<const OldChunk> chunks,
                                                            const DeadRows& dropped,
                                                            const ReadContext& context) {
  const std::string dictionary = ReadDictionaryPage(chunks[0], context);
  const std::vector<std::string_view> entries = SplitByteArrays(dictionary);
  Categories unused(entries.begin(), entries.end());
  ARROW_RETURN_NOT_OK(RemoveUsed(chunks, dropped, ChunkValues::kKept, &unused, context));
  arrow::BinaryBuilder categories;
  for (const std::string_view entry : entries) {
    // Marking an entry as it is taken also leaves out any repeat of it.
    if (unused.emplace(entry).second) ARROW_RETURN_NOT_OK(categories.Append(entry));
  }
  return categories.Finish();
}

}  // namespace hayfork::pq

namespace hayfork {

arrow::Result<Categories> ListCategories(InputFile& file, const ReadContext& context) {
  Categories listed;
  ARROW_RETURN_NOT_OK(pq::VisitOldFile(file, context, [&](const pq::OldFile& old) {
    for (const size_t leaf : FindCategoricalLeaves(old)) {
      for (const pq::OldChunk& chunk : old.columns[leaf]) {
        const std::string dictionary = pq::ReadDictionaryPage(chunk, context);
        for (const std::string_view value : pq::SplitByteArrays(dictionary)) listed.emplace(value);
      }
    }
    for (const pq::ThriftStruct& entry : old.empty_footer.Structs(pq::file_metadata::kKeyValues)) {
      for (const std::string& list : pq::EnumLists(entry)) {
        for (const std::string_view value : pq::SplitEnumList(list)) listed.emplace(value);
      }
    }
    return arrow::Status::OK();
  }));
  return listed;
}

arrow::Status RemoveValuesOfRows(InputFile& file, const DeadRows& dropped,
                                 pq::ChunkValues::Which which, Categories* values,
                                 const ReadContext& context) {
  return pq::VisitOldFile(file, context, [&](const pq::OldFile& old) {
    for (const std::vector<pq::OldChunk>& chunks : old.columns) {
      if (chunks[0].leaf.physical_type() != parquet::Type::BYTE_ARRAY) continue;
      ARROW_RETURN_NOT_OK(pq::RemoveUsed(chunks, dropped, which, values, context));
    }
    return arrow::Status::OK();
  });
}

}  // namespace hayfork
