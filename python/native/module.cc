// hayfork._native. The package's Python code is its only caller; _native.pyi lists what it offers.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <arrow/api.h>
#include <arrow/python/pyarrow.h>

#include "connection.h"
#include "core/predicate/sql_type.h"
#include "lake.h"
#include "rows.h"
#include "sql/parse/parse.h"
#include "values.h"

namespace hayfork::python {
namespace {

/// Binds what a finished and a streaming result have in common.
template <typename Result>
nb::class_<Result> BindResult(nb::module_& module, const char* name) {
  return nb::class_<Result>(module, name)
      .def("schema",
           [](const Result& self) { return Owned(arrow::py::wrap_schema(self.schema())); })
      .def("columns",
           [](const Result& self) {
             std::vector<std::pair<std::string, std::string>> columns;
             for (const auto& field : self.schema()->fields()) {
               columns.emplace_back(field->name(), SqlTypeName(*field->type()));
             }
             return columns;
           })
      .def("rows_changed", &Result::rows_changed)
      .def("stats", [](const Result& self) { return self.stats().ToJson(); });
}

void Bind(nb::module_& module) {
  if (arrow::py::import_pyarrow() != 0) nb::raise_python_error();
  ImportValueTypes();
  WatchProcess(
      nb::cast<uint64_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident")));
  // A program may well end with a database open.
  nb::set_leak_warnings(false);

  module.attr("version") = Version();
  module.def("table_sql",
             [](std::string_view name) { return OrRaise(ParseTableName(name)).ToSql(); });

  BindResult<Rows>(module, "Rows")
      .def("size", &Rows::size)
      .def("tuples", &Rows::Tuples)
      .def("table", [](const Rows& self) {
        const auto table = self.Table();
        CheckFitsArrow(*table);
        return Owned(arrow::py::wrap_table(table));
      });

  BindResult<Stream>(module, "Stream").def("next", &Stream::Next).def("close", &Stream::Close);

  nb::class_<Connection>(module, "Connection")
      .def(nb::init<const std::string&, const std::string&, bool>())
      .def("sql", &Connection::Sql, nb::arg().none(), nb::arg().none())
      .def("stream", &Connection::StreamSql, nb::arg().none(), nb::arg().none())
      .def("register", &Connection::Register, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg())
      .def("has_table", &Connection::HasTable)
      .def("lookup", &Connection::Lookup)
      .def("take_wrote", &Connection::TakeWrote)
      .def("cancel", &Connection::Cancel)
      .def("check_open", &Connection::CheckOpen)
      .def("close", &Connection::Close);

  BindLake(module);
}

}  // namespace
}  // namespace hayfork::python

NB_MODULE(_native, module) { hayfork::python::Bind(module); }
