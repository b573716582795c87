#include "duckdb/repairs/repairs.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/parallel/task_scheduler.hpp>

#include "duckdb/repairs/unwrap.h"

namespace hayfork {
namespace {

constexpr std::string_view kRepairedRelease = "v2.0.0";

}  // namespace

void RepairDuckDB(duckdb::cxx::Connection& connection) {
  if (const std::string loaded = duckdb::DuckDB::LibraryVersion(); loaded != kRepairedRelease) {
    throw std::runtime_error("Hayfork needs DuckDB " + std::string(kRepairedRelease) +
                             ", but the library that it loaded is " + loaded);
  }
  duckdb::DatabaseInstance& database =
      *Unwrap<duckdb_v2_connection_handle>(connection)->context->db;
  // A new number of threads otherwise takes effect only after the first statement.
  duckdb::TaskScheduler::GetScheduler(database).RelaunchThreads();
  GuardOptimizer(database);
  RepairListMembership(database);
  RepairNestedBetween(database);
  RepairGlob(database);
  SupportNanoseconds(database);
  CheckExportedValues(database);
  KeepSpillFilesPrivate(database);
}

bool HasCollation(const duckdb::cxx::LogicalType& type) {
  const auto own = Unwrap<duckdb_v2_logical_type_handle>(type);
  return duckdb::TypeVisitor::Contains(*own, [](const duckdb::LogicalType& part) {
    return !duckdb::StringType::GetCollation(part).empty();
  });
}

}  // namespace hayfork
