// Corrects the faults of DuckDB 2.0.0 that would give a wrong answer or leak data.
//
// The code in this folder uses DuckDB's internal C++ API, which differs between releases. Each
// repair has a test in tests/python/test_duckdb_repairs.py. After moving to a newer DuckDB, delete
// the repairs whose tests pass without them.

#pragma once

#include <cstdint>
#include <string_view>

namespace duckdb {
class DatabaseInstance;
}  // namespace duckdb

namespace duckdb::cxx {
class Connection;
class LogicalType;
class Vector;
}  // namespace duckdb::cxx

namespace hayfork {

/// The SQL function that rounds nanoseconds down to microseconds. It appears in plans
/// wherever a calendar function is applied to such a value.
inline constexpr std::string_view kFloorToMicrosFunction = "hayfork_floor_to_micros";

/// Applies every repair to the database of `connection`. Call it once, before the first query.
/// Throws if the loaded library is not the release that the repairs were compiled for.
void RepairDuckDB(duckdb::cxx::Connection& connection);

/// Whether text in `type` has a collation, at any depth. The public API does not tell.
bool HasCollation(const duckdb::cxx::LogicalType& type);

/// If `column` is encoded by a dictionary, says which one, as DuckDB's Arrow importer does not.
/// DuckDB then hashes each entry once, and not each row. No two dictionaries may share a number.
void NameDictionary(const duckdb::cxx::Vector& column, uint64_t number);

// The parts of RepairDuckDB, each in the file of its name.

/// Keeps the optimizer from the rewrites that change a query's answer.
void GuardOptimizer(duckdb::DatabaseInstance& database);
/// Makes `NULL IN []` false, as it is for an empty subquery.
void RepairListMembership(duckdb::DatabaseInstance& database);
/// Lets a filter put a row or a list between two others, as in `(a, b) > (1, 2) AND (a, b) < (3,
/// 4)`.
void RepairNestedBetween(duckdb::DatabaseInstance& database);
/// Makes GLOB's `?` and `[...]` match a character, where DuckDB matches a byte.
void RepairGlob(duckdb::DatabaseInstance& database);
/// Lets pandas' timestamps, which count nanoseconds, do all that others do, without rounding.
void SupportNanoseconds(duckdb::DatabaseInstance& database);
/// Makes a query fail on a value that DuckDB's conversion to Arrow would change.
void CheckExportedValues(duckdb::DatabaseInstance& database);
/// Lets only the process's user read the files that DuckDB spills to.
void KeepSpillFilesPrivate(duckdb::DatabaseInstance& database);

}  // namespace hayfork
