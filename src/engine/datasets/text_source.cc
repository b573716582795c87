#include "engine/datasets/text_source.h"

#include <unordered_map>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "core/storage/file_metadata.h"
#include "core/storage/partitions.h"
#include "engine/datasets/selection.h"
#include "sql/text_view_query.h"

namespace hayfork {
namespace {

/// The column in which DuckDB's readers name each row's file.
constexpr std::string_view kFileOfRow = "hayfork file";

TextSource TextSourceOf(const TextRequest& request, bool names_files) {
  const FileFormat format = request.source.format;
  TextSource source{.is_json = format == FileFormat::kJson || format == FileFormat::kJsonl,
                    .csv = request.source.spec.csv,
                    .reader_options = ", hive_partitioning = false",
                    .json_dates = false,
                    .is_dataset = true,
                    .is_read_once = request.is_read_once,
                    .copies_folder = request.copies_folder};
  for (const FileInfo& file : request.local_files) source.paths.push_back(file.path);
  source.csv.tabs_first = format == FileFormat::kTsv;
  if (names_files) source.reader_options += fmt::format(", filename = '{}'", kFileOfRow);
  if (source.is_json) {
    source.reader_options +=
        ", records = true, field_appearance_threshold = 0, map_inference_threshold = -1";
  }
  return source;
}

/// An expression for the place of each row's file among `files`, counted from 1. DuckDB leaves out
/// the files that a filter on it rules out.
std::string PlaceOfFile(const TextTable& text, std::span<const FileInfo> files) {
  // A file that was copied more than once is read from its last copy.
  std::unordered_map<std::string_view, std::string_view> copies;
  for (const auto& [copy, original] : text.copies.paths()) copies[original] = copy;
  std::vector<std::string> paths;
  for (const FileInfo& file : files) {
    const auto copy = copies.find(file.path);
    paths.push_back(Quote(copy != copies.end() ? copy->second : file.path, '\''));
  }
  return fmt::format(R"((enum_code(CAST("{}" AS ENUM({})))::BIGINT + 1))", kFileOfRow,
                     fmt::join(paths, ", "));
}

/// A column that gives each row the value of its file.
arrow::Result<Selection::Column> ColumnByFile(const PartitionColumn& column,
                                              std::string_view place_of_file) {
  std::vector<std::string> values;
  for (int64_t i = 0; i < column.values->length(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto value, column.values->GetScalar(i));
    values.push_back(value->is_valid ? Quote(value->ToString(), '\'') : "NULL");
  }
  return Selection::Column{
      column.field, fmt::format("list_extract(CAST([{}] AS {}[]), {})", fmt::join(values, ", "),
                                SqlTypeName(*column.field->type()), place_of_file)};
}

/// Where the files have the column too, the path's value counts if it has the same type. A type
/// that differs may be finer, such as a timestamp under a day's folder, so the file's value counts.
arrow::Status AddPartition(const PartitionColumn& partition, std::string_view place_of_file,
                           Selection& selection) {
  ARROW_ASSIGN_OR_RAISE(Selection::Column in_path, ColumnByFile(partition, place_of_file));
  Selection::Column* in_file = selection.Find(partition.field->name());
  if (in_file == nullptr) {
    selection.columns.push_back(std::move(in_path));
  } else if (in_file->field->type()->Equals(partition.field->type())) {
    in_file->value = fmt::format("coalesce({}, {})", in_path.value, in_file->value);
  } else {
    in_file->value =
        fmt::format("coalesce({}, TRY_CAST(CAST({} AS VARCHAR) AS {}))", in_file->value,
                    in_path.value, SqlTypeName(*in_file->field->type()));
  }
  return arrow::Status::OK();
}

/// The columns that the files themselves give.
arrow::Result<Selection> SelectFromText(Duck& duck, const TextTable& text, const TextSource& source,
                                        const JsonSpec& json) {
  const auto schema = duck.Columns(std::make_shared<Execution>(), "SELECT * FROM " + text.from);
  ARROW_RETURN_NOT_OK(text.WithOriginalPaths(schema.status()));
  Selection selection = Selection::Of(**schema, text.from);
  std::erase_if(selection.columns,
                [](const Selection::Column& column) { return column.field->name() == kFileOfRow; });
  if (!source.is_json) return selection;
  ARROW_RETURN_NOT_OK(RefuseSocrata(json, **schema));
  return ShapeJson(json, std::move(selection));
}

}  // namespace

arrow::Result<TextQuery> OpenDatasetText(Duck& duck, Execution& execution,
                                         const TextRequest& request) {
  const DatasetFiles& files = request.source;
  const SourceSpec& spec = files.spec;
  std::vector<PartitionColumn> partitions;
  if (spec.hive_partitioning) {
    ARROW_ASSIGN_OR_RAISE(partitions, FindPartitions(files.files, files.root));
  }
  const bool names_files = !partitions.empty() || !request.chosen.empty() ||
                           !spec.metadata_columns.empty() || spec.wants_last_modified;
  const TextSource source = TextSourceOf(request, names_files);
  TextQuery query;
  ARROW_ASSIGN_OR_RAISE(query.text, execution.sources().OpenText(source));
  if (query.text->is_empty)
    return Invalid("\"{}\" is empty, so its columns are unknown", files.root);
  // Asking DuckDB for the columns would cost another pass over JSON.
  if (!names_files && spec.columns.empty() && spec.json.pointer.empty() && !spec.json.flatten) {
    query.sql = "SELECT * FROM " + query.text->from;
    return query;
  }

  ARROW_ASSIGN_OR_RAISE(Selection selection,
                        At(files.root, SelectFromText(duck, *query.text, source, spec.json)));
  const std::string place = PlaceOfFile(*query.text, request.local_files);
  for (const PartitionColumn& partition : partitions)
    ARROW_RETURN_NOT_OK(AddPartition(partition, place, selection));
  query.metadata_columns =
      MetadataColumnsToAdd(spec, [&](auto name) { return selection.Find(name) != nullptr; });
  for (const std::string& name : query.metadata_columns) {
    ARROW_ASSIGN_OR_RAISE(const PartitionColumn column, MetadataColumn(name, files.files));
    ARROW_ASSIGN_OR_RAISE(selection.columns.emplace_back(), ColumnByFile(column, place));
  }
  ARROW_RETURN_NOT_OK(ApplyDeclaredTypes(duck, spec.columns, /*from_text=*/true, selection));
  if (!request.chosen.empty()) {
    selection.from = fmt::format("(FROM {} WHERE {} - 1 IN ({}))", selection.from, place,
                                 fmt::join(request.chosen, ", "));
  }
  query.sql = selection.Sql();
  return query;
}

arrow::Result<CatalogEntry> MakeTextView(Engine& engine,
                                         const std::shared_ptr<Execution>& execution,
                                         TableName name, const DatasetFiles& files,
                                         const std::shared_ptr<const std::string>& copies_folder,
                                         const FileStore::Warner& warn) {
  const auto open = [&engine, copies_folder](Execution& statement, const DatasetFiles& listed) {
    return OpenDatasetText(
        engine.duck, statement,
        {.source = listed, .local_files = listed.files, .copies_folder = copies_folder});
  };
  ARROW_ASSIGN_OR_RAISE(const TextQuery query, open(*execution, files));
  for (const std::string& warning : query.text->warnings) warn(warning);
  ViewDefinition view{.query = query.sql, .text = query.sql, .is_temporary = true};
  const auto columns = engine.duck.ViewColumns(execution, view.query);
  ARROW_RETURN_NOT_OK(At(files.root, query.text->WithOriginalPaths(columns.status())));
  view.columns = *columns;
  ARROW_RETURN_NOT_OK(At(files.root, RefuseSocrata(files.spec.json, *view.columns)));

  SourceSpec spec = files.spec;
  spec.path = files.path;
  auto source = std::make_shared<TextViewQuery>();
  source->current = [&engine, open, spec](Execution& statement) -> arrow::Result<std::string> {
    IoCounters counters;
    ARROW_ASSIGN_OR_RAISE(const DatasetFiles listed,
                          FindSource(engine.files->storage(), counters, spec, ""));
    if (listed.format == FileFormat::kParquet)
      return Invalid("the files of \"{}\" have become Parquet; load the pod again", listed.root);
    ARROW_ASSIGN_OR_RAISE(TextQuery current, open(statement, listed));
    return std::move(current.sql);
  };
  engine.duck.EditGuestLimits([&](GuestLimits& limits) {
    // The folder covers the files to come. The present ones may be links that lead out of it.
    for (const FileInfo& file : files.files) limits.files.insert(file.path);
    if (files.root != files.files.front().path) limits.folders.insert(files.root);
    if (copies_folder) limits.folders.insert(*copies_folder);
  });
  return CatalogEntry{std::move(name), TextView{std::move(view), std::move(source)}};
}

}  // namespace hayfork
