#include "lake.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>

#include <arrow/api.h>
#include <arrow/python/pyarrow.h>

#include "core/index/key_probe.h"
#include "core/index/kind.h"
#include "core/indexing/file_indexes.h"
#include "core/scan/matching_rows.h"
#include "core/scan/table_scan.h"
#include "core/snapshot/folder/worker_scans.h"
#include "filter_tree.h"
#include "waiting.h"

namespace hayfork::python {
namespace {

nb::bytes ToBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::object ToArray(const std::vector<int64_t>& numbers) {
  arrow::Int64Builder builder;
  OrRaise(builder.AppendValues(numbers));
  return Owned(arrow::py::wrap_array(OrRaise(builder.Finish())));
}

/// Rows travel as two Arrow arrays: where each run begins, and where it ends.
nb::tuple ToRuns(const RowSet& rows) {
  std::vector<int64_t> begins;
  std::vector<int64_t> ends;
  for (const RowRange range : rows.ranges()) {
    begins.push_back(range.begin);
    ends.push_back(range.end);
  }
  return nb::make_tuple(ToArray(begins), ToArray(ends));
}

RowSet FromRuns(const nb::tuple& runs) {
  const auto numbers = [&](size_t i) {
    const auto array = OrRaise(arrow::py::unwrap_array(runs[i].ptr()));
    if (array->type_id() != arrow::Type::INT64) Raise("InternalError", "rows go by 64-bit numbers");
    return std::static_pointer_cast<arrow::Int64Array>(array);
  };
  const auto begins = numbers(0);
  const auto ends = numbers(1);
  std::vector<RowRange> ranges(std::min(begins->length(), ends->length()));
  for (int64_t i = 0; i < std::ssize(ranges); ++i) ranges[i] = {begins->Value(i), ends->Value(i)};
  return RowSet::Union(std::move(ranges));
}

/// Each index gets those of `parameters` that its kind has.
std::vector<NewIndex> NewIndexes(
    const std::vector<std::pair<std::string, std::vector<std::string>>>& indexes,
    const std::map<std::string, std::string>& parameters) {
  std::vector<NewIndex> added;
  added.reserve(indexes.size());
  for (const auto& [kind, fields] : indexes) added.push_back({{.columns = fields, .kind = kind}});
  for (const auto& [name, value] : parameters) {
    bool taken = false;
    for (NewIndex& index : added) {
      const IndexKind* kind = OrRaise(FindIndexKind(index.options.kind));
      if (std::ranges::count(kind->parameters, name, &ParameterSpec::name) == 0) continue;
      index.options.parameters[name] = value;
      taken = true;
    }
    if (!taken) Raise(Invalid("none of these indexes has the parameter \"{}\"", name));
  }
  return added;
}

/// One process's connections and cache.
struct LakeStore {
  std::shared_ptr<PendingWarnings> warnings = std::make_shared<PendingWarnings>();
  std::shared_ptr<FileStore> files = std::make_shared<FileStore>(
      [heard = warnings](const std::string& text) { heard->Add(text); });

  /// Returns the value that `work` makes of a new context, without the GIL.
  template <typename Work>
  auto Do(Work work) const {
    auto result = Unlocked([&] { return work(*files->NewContext({})); });
    warnings->Flush();
    return OrRaise(std::move(result));
  }
};

class LakeScan {
 public:
  LakeScan(LakeStore store, std::shared_ptr<TableScan> scan)
      : store_(std::move(store)), scan_(std::move(scan)) {}

  /// Some batches, perhaps none; None at the end.
  nb::object Next() {
    arrow::RecordBatchVector batches;
    const bool more = store_.Do([&](const ReadContext&) -> arrow::Result<bool> {
      ARROW_ASSIGN_OR_RAISE(const std::optional<ScannedRows> scanned, scan_->Next(&position_));
      if (scanned) ARROW_RETURN_NOT_OK(KeepMatching(*scan_, *scanned, &batches));
      return scanned.has_value();
    });
    if (!more) return nb::none();
    nb::list list;
    for (const auto& batch : batches) list.append(Owned(arrow::py::wrap_batch(batch)));
    return list;
  }

 private:
  LakeStore store_;
  std::shared_ptr<TableScan> scan_;
  TableScan::Position position_;
};

class LakeTable {
 public:
  LakeTable(LakeStore store, std::shared_ptr<const FolderTable> table)
      : store_(std::move(store)), table_(std::move(table)) {}

  nb::object Schema() const { return Owned(arrow::py::wrap_schema(table_->definition()->schema)); }

  std::vector<std::vector<std::string>> Int96Paths() const {
    std::vector<std::vector<std::string>> paths;
    for (const SchemaUse& use : table_->layout().schemas()) {
      std::ranges::move(use.schema->Int96Paths(), std::back_inserter(paths));
    }
    return paths;
  }

  /// Spark's own JSON for each schema of the files that has an interval or a collation.
  std::vector<std::string> SparkSchemas() const {
    std::vector<std::string> noted;
    for (const SchemaUse& use : table_->layout().schemas()) {
      if (!use.schema->spark_schema().empty()) noted.push_back(use.schema->spark_schema());
    }
    return noted;
  }

  /// The fields of each index that finds rows by key, as FindField takes them.
  std::vector<std::vector<std::string>> Keys() const {
    std::vector<std::vector<std::string>> keys;
    for (const TableIndex& index : table_->indexes()) {
      std::vector<std::string>& names = keys.emplace_back();
      if (!index.definition->kind->finds_keys || index.definition->is_nested()) continue;
      for (const FieldRef& field : index.definition->fields)
        names.push_back(FieldLabel(schema(), field));
    }
    return keys;
  }

  nb::bytes Whole() const { return ToBytes(SliceOfAll(*table_)); }

  /// A slice and its rows for each share of what may pass the filter.
  nb::list Share(nb::handle tree, int workers) const {
    const ScanFilter filter{PredicateOfTree(tree, schema())};
    const auto shares =
        store_.Do([&](const ReadContext& context) -> arrow::Result<std::vector<WorkerScan>> {
          ARROW_ASSIGN_OR_RAISE(const ScanPlan plan, Prune(table_, filter, {}, &context));
          return SplitAmongWorkers(*table_, plan.rows, workers);
        });
    nb::list list;
    for (const auto& [slice, rows] : shares)
      list.append(nb::make_tuple(ToBytes(slice), ToRuns(rows)));
    return list;
  }

  /// The rows that may hold one of the keys, which come as an array for each of `fields`, one of
  /// Keys(). Returns each run's row group, beginning and end.
  nb::tuple Probe(const std::vector<std::string>& fields, const nb::list& arrays) const {
    const std::vector<std::vector<std::string>> keys = Keys();
    const auto found = std::ranges::find(keys, fields);
    // The index may have been dropped since the driver saw it.
    std::optional<RowSet> probed;
    if (found != keys.end()) probed = ProbeArrays(table_->indexes()[found - keys.begin()], arrays);
    const RowSet rows = std::move(probed).value_or(RowSet({0, table_->row_limit()}));
    std::vector<int64_t> groups;
    std::vector<int64_t> begins;
    std::vector<int64_t> ends;
    for (const GroupRows& piece : table_->layout().ByGroup(rows)) {
      const RowId first = table_->layout().groups()[piece.group].rows.begin;
      for (const RowRange range : piece.rows.ranges()) {
        groups.push_back(static_cast<int64_t>(piece.group));
        begins.push_back(first + range.begin);
        ends.push_back(first + range.end);
      }
    }
    return nb::make_tuple(ToArray(groups), ToArray(begins), ToArray(ends));
  }

  /// The batches have `names` and the filter's columns, in the table's order.
  LakeScan Scan(const nb::tuple& runs, const std::vector<std::string>& names,
                nb::handle tree) const {
    const ScanFilter filter{PredicateOfTree(tree, schema())};
    std::vector<int> columns = OrRaise(table_->definition()->Columns(names));
    const RowMatcher matcher(filter.predicate);
    for (const int column : matcher.columns()) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
    std::ranges::sort(columns);
    ScanPlan plan = ScanPlan::ForRows(table_, FromRuns(runs), filter.predicate);
    return {store_, OrRaise(hayfork::Scan(std::move(plan), columns, store_.files->NewContext({})))};
  }

 private:
  const arrow::Schema& schema() const { return *table_->definition()->schema; }

  std::optional<RowSet> ProbeArrays(const TableIndex& index, const nb::list& arrays) const {
    std::vector<std::vector<Key>> columns;
    columns.reserve(arrays.size());
    for (const FieldRef& field : index.definition->fields) {
      columns.push_back(KeysOfArray(arrays[columns.size()], schema(), field));
    }
    std::vector<std::string_view> parts;
    for (size_t row = 0; row < columns[0].size(); ++row) {
      for (const std::vector<Key>& column : columns) parts.emplace_back(column.at(row));
    }
    return store_.Do([&](const ReadContext& context) {
      return RowsWithKeys(*index.index, parts, {.context = &context});
    });
  }

  LakeStore store_;
  std::shared_ptr<const FolderTable> table_;
};

/// A table of files by its path, and how to reach it.
class Lake {
 public:
  Lake(LakeStore store, std::vector<std::string> paths, std::string index_dir, bool skip_unreadable,
       StorageOptions storage_options)
      : store_(std::move(store)),
        source_{.paths = std::move(paths),
                .storage_options = std::move(storage_options),
                .index_dir = std::move(index_dir),
                .skip_unreadable = skip_unreadable} {}

  LakeTable Open() const {
    return {store_, store_.Do([&](const ReadContext& context) {
              return store_.files->Open(source_, {}, context);
            })};
  }

  LakeTable OpenSlice(const nb::bytes& slice) const {
    const TableSlice decoded = OrRaise(TableSlice::Decode(ViewOf(slice)));
    return {store_, store_.Do([&](const ReadContext& context) {
              return decoded.Open(*store_.files, source_.storage_options, context);
            })};
  }

  /// Each index is a kind and its fields. `run` takes a list of tasks, and returns their replies.
  std::map<std::string, int64_t> Build(
      const std::vector<std::pair<std::string, std::vector<std::string>>>& indexes,
      const std::map<std::string, std::string>& parameters, int64_t memory_bytes, int workers,
      const nb::callable& run) const {
    std::exception_ptr raised;
    const auto run_tasks =
        [&](const std::vector<std::string>& tasks) -> arrow::Result<std::vector<std::string>> {
      const nb::gil_scoped_acquire gil;
      try {
        nb::list list;
        for (const std::string& task : tasks) list.append(ToBytes(task));
        std::vector<std::string> replies;
        for (const nb::handle reply : nb::cast<nb::list>(run(list))) {
          replies.emplace_back(ViewOf(nb::cast<nb::bytes>(reply)));
        }
        if (replies.size() != tasks.size()) return Invalid("a task got no reply");
        return replies;
      } catch (...) {
        raised = std::current_exception();
        return Cancelled();
      }
    };
    const Cluster cluster{run_tasks, std::max(workers, 1)};
    const std::vector<NewIndex> added = NewIndexes(indexes, parameters);

    const arrow::Result<UpdateSummary> outcome = Unlocked([&] {
      const auto context = store_.files->NewContext({});
      FileIndexes job(*store_.files, source_, {.memory_bytes = memory_bytes}, *context, &cluster);
      return added.empty() ? job.Update() : job.Add(added, kDefaultFragmentRows);
    });
    if (raised) std::rethrow_exception(raised);
    store_.warnings->Flush();
    const UpdateSummary done = OrRaise(outcome);
    return {{"files_indexed", done.files_indexed}, {"rows_indexed", done.rows_indexed},
            {"files_adopted", done.files_adopted}, {"files_forgotten", done.files_forgotten},
            {"packs_written", done.packs_written}, {"packs_merged", done.packs_merged}};
  }

  nb::bytes RunTask(const nb::bytes& task, int64_t memory_bytes, int threads) const {
    const std::string_view bytes = ViewOf(task);
    return ToBytes(store_.Do([&](const ReadContext& context) {
      const UpdateOptions options{.memory_bytes = memory_bytes, .threads = threads};
      return FileIndexes(*store_.files, source_, options, context).RunTask(bytes);
    }));
  }

 private:
  LakeStore store_;
  FileSource source_;
};

}  // namespace

void BindLake(nb::module_& module) {
  module.def("split_fields", [](const std::string& list) { return SplitFieldList(list); });
  module.def("index_kinds", [] {
    std::vector<std::pair<std::string, std::string>> kinds;
    for (const IndexKind* kind : AllIndexKinds()) kinds.emplace_back(kind->flag, kind->name);
    return kinds;
  });
  nb::class_<LakeStore>(module, "LakeStore").def(nb::init<>());
  nb::class_<LakeScan>(module, "LakeScan").def("next", &LakeScan::Next);
  nb::class_<LakeTable>(module, "LakeTable")
      .def("schema", &LakeTable::Schema)
      .def("int96_paths", &LakeTable::Int96Paths)
      .def("spark_schemas", &LakeTable::SparkSchemas)
      .def("keys", &LakeTable::Keys)
      .def("whole", &LakeTable::Whole)
      .def("share", &LakeTable::Share)
      .def("probe", &LakeTable::Probe)
      .def("scan", &LakeTable::Scan);
  nb::class_<Lake>(module, "Lake")
      .def(nb::init<LakeStore, std::vector<std::string>, std::string, bool,
                    std::map<std::string, std::string>>())
      .def("open", &Lake::Open)
      .def("open_slice", &Lake::OpenSlice)
      .def("build", &Lake::Build)
      .def("run_task", &Lake::RunTask);
}

}  // namespace hayfork::python
