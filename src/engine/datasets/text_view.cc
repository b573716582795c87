#include "engine/datasets/text_view.h"

#include <utility>

#include "core/base/error.h"
#include "engine/datasets/json_shape.h"
#include "engine/datasets/text_source.h"
#include "sql/text_view_query.h"

namespace hayfork {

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
