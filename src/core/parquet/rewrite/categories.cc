#include "core/parquet/rewrite/categories.h"

#include <utility>

#include <arrow/api.h>
#include <arrow/extension_type.h>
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

using CategorySet = Categories::mapped_type;

/// Takes out of `values` those that some kept row has.
arrow::Status RemoveUsed(std::span<const OldChunk> chunks, const DroppedRows& dropped,
                         CategorySet* values, const ReadContext& context) {
  for (const OldChunk& chunk : chunks) {
    for (ChunkValues kept(chunk, dropped, ChunkValues::kKept, context); !values->empty();) {
      ARROW_ASSIGN_OR_RAISE(const LeafRows* rows, kept.Next());
      if (rows == nullptr) break;
      for (const std::string_view value : SplitByteArrays(rows->values)) {
        if (const auto found = values->find(value); found != values->end()) values->erase(found);
      }
    }
  }
  return arrow::Status::OK();
}

arrow::Result<CategorySet> LostValues(std::span<const OldChunk> chunks, const DroppedRows& dropped,
                                      const ReadContext& context) {
  CategorySet values;
  for (const OldChunk& chunk : chunks) {
    for (ChunkValues going(chunk, dropped, ChunkValues::kDropped, context);;) {
      ARROW_ASSIGN_OR_RAISE(const LeafRows* rows, going.Next());
      if (rows == nullptr) break;
      for (const std::string_view value : SplitByteArrays(rows->values)) values.emplace(value);
    }
  }
  ARROW_RETURN_NOT_OK(RemoveUsed(chunks, dropped, &values, context));
  return values;
}

arrow::Result<bool> HoldsUnused(std::span<const OldChunk> chunks, const CategorySet& sought,
                                const ReadContext& context) {
  CategorySet held;
  for (const OldChunk& chunk : chunks) {
    const std::string dictionary = ReadDictionaryPage(chunk, context);
    for (const std::string_view entry : SplitByteArrays(dictionary)) {
      if (sought.contains(entry)) held.emplace(entry);
    }
  }
  ARROW_RETURN_NOT_OK(RemoveUsed(chunks, {}, &held, context));
  return !held.empty();
}

/// Calls `visit` with the path and the chunks of each categorical column of a file.
template <typename Visit>
arrow::Status ForEachCategorical(InputFile& file, const ReadContext& context, const Visit& visit) {
  return At(fmt::format("cannot read \"{}\"", file.info().path), Guarded([&]() -> arrow::Status {
              ARROW_ASSIGN_OR_RAISE(const OldFile old, OldFile::Open(file, context));
              for (const size_t leaf : FindCategoricalLeaves(old)) {
                const std::span<const OldChunk> chunks = old.columns[leaf];
                ARROW_RETURN_NOT_OK(visit(chunks[0].leaf.path()->ToDotString(), chunks));
              }
              return arrow::Status::OK();
            }));
}

}  // namespace

std::vector<size_t> FindCategoricalLeaves(const OldFile& file) {
  const SchemaTree& tree = file.places.schema->tree();
  const std::set<std::string> named = PandasCategoricals(file.empty_footer);
  std::vector<size_t> leaves;
  for (int i = 0; i < tree.arrow_schema()->num_fields() && file.rows > 0; ++i) {
    const ColumnPlan& column = tree.column(i);
    std::vector<bool> flags;
    FlagDictionaries(*column.type, &flags);
    flags.resize(column.leaves.size());
    for (size_t place = 0; place < flags.size(); ++place) {
      const int leaf = column.leaves[place];
      if ((flags[place] || named.contains(tree.arrow_schema()->field(i)->name())) &&
          tree.leaf(leaf).physical_type() == parquet::Type::BYTE_ARRAY) {
        leaves.push_back(leaf);
      }
    }
  }
  return leaves;
}

arrow::Result<std::shared_ptr<arrow::Array>> KeptCategories(std::span<const OldChunk> chunks,
                                                            const DroppedRows& dropped,
                                                            const ReadContext& context) {
  const std::string dictionary = ReadDictionaryPage(chunks[0], context);
  const std::vector<std::string_view> entries = SplitByteArrays(dictionary);
  CategorySet unused(entries.begin(), entries.end());
  ARROW_RETURN_NOT_OK(RemoveUsed(chunks, dropped, &unused, context));
  arrow::BinaryBuilder categories;
  for (const std::string_view entry : entries) {
    // Marking an entry as it is taken also leaves out any repeat of it.
    if (unused.emplace(entry).second) ARROW_RETURN_NOT_OK(categories.Append(entry));
  }
  return categories.Finish();
}

}  // namespace hayfork::pq

namespace hayfork {

arrow::Status FindLostCategories(InputFile& file, const DroppedRows& dropped, Categories* lost,
                                 const ReadContext& context) {
  return pq::ForEachCategorical(
      file, context, [&](const std::string& path, std::span<const pq::OldChunk> chunks) {
        ARROW_ASSIGN_OR_RAISE(auto values, pq::LostValues(chunks, dropped, context));
        if (!values.empty()) (*lost)[path].merge(values);
        return arrow::Status::OK();
      });
}

arrow::Result<bool> HoldsUnusedCategory(InputFile& file, const Categories& categories,
                                        const ReadContext& context) {
  bool holds = false;
  ARROW_RETURN_NOT_OK(pq::ForEachCategorical(
      file, context, [&](const std::string& path, std::span<const pq::OldChunk> chunks) {
        const auto sought = categories.find(path);
        if (holds || sought == categories.end()) return arrow::Status::OK();
        return pq::HoldsUnused(chunks, sought->second, context).Value(&holds);
      }));
  return holds;
}

}  // namespace hayfork
