#include "connection.h"

#include <nanobind/stl/string_view.h>

#include <utility>

#include <arrow/api.h>
#include <arrow/python/pyarrow.h>

#include "core/base/error.h"
#include "engine/internals.h"
#include "engine/key_lookup.h"
#include "parameters.h"
#include "stable_memory.h"

namespace hayfork::python {
namespace {

std::string_view StatementText(nb::handle query) {
  if (!PyUnicode_Check(query.ptr())) {
    Raise("ProgrammingError",
          fmt::format("a statement is a str, not a {}", Py_TYPE(query.ptr())->tp_name));
  }
  std::string_view text;
  if (!nb::try_cast(query, text)) {
    Raise("ProgrammingError", "the statement holds a lone surrogate, which UTF-8 cannot express");
  }
  return text;
}

template <typename Result>
bool Wrote(const Result& result, bool used_session_state) {
  return used_session_state ? result.rows_changed() > 0 : result.schema()->num_fields() == 0;
}

arrow::Result<std::shared_ptr<arrow::Array>> PlacesWithAbsent(
    const std::vector<int64_t>& key_of_row, int64_t keys) {
  arrow::Int64Builder places;
  ARROW_RETURN_NOT_OK(places.Reserve(keys + std::ssize(key_of_row)));
  for (int64_t key = 0, row = 0; key < keys; ++key) {
    const int64_t first = row;
    while (row < std::ssize(key_of_row) && key_of_row[row] == key) places.UnsafeAppend(row++);
    if (row == first) places.UnsafeAppendNull();
  }
  return places.Finish();
}

}  // namespace

Connection::Connection(const std::string& path, const std::string& pod, bool read_only)
    : state_(Connect({.path = path, .read_only = read_only, .pod = pod})) {
  warnings_->Flush();
}

std::shared_ptr<Connection::State> Connection::Connect(DatabaseOptions options) const {
  options.on_warning = [warnings = warnings_](const std::string& text) { warnings->Add(text); };
  Database database = OrRaise(Unlocked([&] { return Database::Open(std::move(options)); }));
  auto sessions = std::make_shared<SessionPool>(Internals::EngineOf(database));
  return std::make_shared<State>(State{std::move(database), std::move(sessions)});
}

std::shared_ptr<Connection::State> Connection::Open() const {
  std::shared_ptr<State> state = state_.Get();
  if (!state) Raise("InterfaceError", "the database is closed");
  return state;
}

Rows Connection::Sql(nb::handle query, nb::handle parameters) {
  const std::string_view sql = StatementText(query);
  const std::vector<Value> values = BindParameters(sql, parameters, *Open()->sessions);
  SessionPool::Lease lease = Open()->sessions->Borrow();
  // A lookup is over sooner than another thread could start on it.
  std::unique_ptr<Cursor> found = OrRaise(Unlocked([&] { return lease.TryLookup(sql, values); }));
  const auto run = [&]() -> arrow::Result<Rows> {
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Cursor> cursor, lease.Run(sql, values));
    return Rows::Collect(std::move(cursor));
  };
  arrow::Result<Rows> rows =
      found ? Rows::Collect(std::move(found)) : Interruptibly(run, [&] { lease.Cancel(); });
  if (rows.ok() && Wrote(*rows, lease.used_session_state())) wrote_ = true;
  warnings_->Flush();
  return OrRaise(std::move(rows));
}

std::unique_ptr<Stream> Connection::StreamSql(nb::handle query, nb::handle parameters) {
  const std::string_view sql = StatementText(query);
  const std::vector<Value> values = BindParameters(sql, parameters, *Open()->sessions);
  SessionPool::Lease lease = Open()->sessions->Borrow();
  std::unique_ptr<Cursor> cursor =
      OrRaise(Interruptibly([&] { return lease.Run(sql, values); }, [&] { lease.Cancel(); }));
  if (Wrote(*cursor, lease.used_session_state())) wrote_ = true;
  auto stream = std::make_unique<Stream>(std::move(lease), std::move(cursor), warnings_);
  warnings_->Flush();
  return stream;
}

void Connection::Register(const std::string& name, nb::handle table,
                          std::vector<std::string> primary_key,
                          const std::vector<IndexFields>& indexes,
                          std::optional<int64_t> fragment_rows, bool replace) const {
  const std::shared_ptr<State> state = Open();
  const std::shared_ptr<arrow::Table> data = OrRaise(arrow::py::unwrap_table(table.ptr()));
  TableOptions options;
  options.primary_key = std::move(primary_key);
  options.fragment_rows = fragment_rows ? fragment_rows : state->sessions->settings().fragment_rows;
  for (const IndexFields& fields : indexes) {
    const auto& [columns, kind, unique, index_name, parameters] = fields;
    options.indexes.push_back({columns, kind, unique, index_name, parameters});
  }
  OrRaise(Unlocked([&] {
    ARROW_RETURN_NOT_OK(data->Validate());
    ARROW_ASSIGN_OR_RAISE(const auto stable, StableMemory().Of(*data));
    arrow::TableBatchReader reader(*stable);
    return Internals::Load(state->database, name, reader, options, replace);
  }));
  warnings_->Flush();
}

bool Connection::HasTable(std::string_view name) const {
  const auto catalog = Internals::EngineOf(Open()->database)->catalog.Pin();
  return catalog->Find(OrRaise(ParseTableName(name))) != nullptr;
}

nb::tuple Connection::Lookup(const std::string& name, bool is_path,
                             std::vector<std::string> key_columns, const nb::list& keys,
                             std::vector<std::string> columns, bool keep_absent) const {
  const std::shared_ptr<State> state = Open();
  KeyLookup lookup{.key_columns = std::move(key_columns), .columns = std::move(columns)};
  for (const nb::handle array : keys) {
    // Another thread could change the keys while the lookup runs without the GIL.
    lookup.keys.push_back(
        OrRaise(StableMemory().Of(*OrRaise(arrow::py::unwrap_array(array.ptr())))));
  }
  const TableName table =
      is_path ? TableName{.name = name, .is_text = true} : OrRaise(ParseTableName(name));
  const auto catalog = Internals::EngineOf(state->database)->catalog.Pin();
  const CatalogEntry* entry = catalog->Find(table);
  SessionPool::Lease lease = state->sessions->Borrow();
  const auto look_up = [&] { return lease.LookUp(table, lookup); };
  auto outcome = entry != nullptr && (!entry->table() || entry->table()->lies_in_memory())
                     ? Unlocked(look_up)
                     : Interruptibly(look_up, [&] { lease.Cancel(); });
  warnings_->Flush();
  const KeyedRows found = OrRaise(std::move(outcome));
  CheckFitsArrow(*found.rows);
  nb::object places = nb::none();
  if (keep_absent) {
    const auto array = OrRaise(PlacesWithAbsent(found.keys, lookup.keys[0]->length()));
    if (array->null_count() > 0) places = Owned(arrow::py::wrap_array(array));
  }
  return nb::make_tuple(Owned(arrow::py::wrap_table(found.rows)), places);
}

void Connection::Cancel() const {
  const std::shared_ptr<State> state = Open();
  Unlocked([&] { state->sessions->Cancel(); });
}

}  // namespace hayfork::python
