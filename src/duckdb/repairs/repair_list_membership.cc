#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

/// Sets `found` to false in each row whose list or map is empty, and whose needle is NULL.
void ClearWhereEmpty(duckdb::DataChunk& arguments, duckdb::Vector& found) {
  duckdb::UnifiedVectorFormat needles;
  arguments.data[1].ToUnifiedFormat(needles);
  if (needles.validity.CannotHaveNull()) return;
  duckdb::UnifiedVectorFormat lists;
  arguments.data[0].ToUnifiedFormat(lists);
  const auto* entries = duckdb::UnifiedVectorFormat::GetData<duckdb::list_entry_t>(lists);
  found.Flatten();
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
    const duckdb::idx_t list = lists.sel->get_index(row);
    if (!lists.validity.RowIsValid(list) || entries[list].length > 0) continue;
    duckdb::FlatVector::GetDataMutable<bool>(found)[row] = false;
    duckdb::FlatVector::SetNull(found, row, false);
  }
}

void RepairSearch(duckdb::ScalarFunction& function) {
  const duckdb::LogicalTypeId searched = function.GetSignature().GetParameter(0).GetType().id();
  if (searched != duckdb::LogicalTypeId::LIST && searched != duckdb::LogicalTypeId::MAP) return;
  // By default, DuckDB makes the result NULL for a NULL argument without calling the function.
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFunctionCallback(
      [search = function.GetFunctionCallback()](
          duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& found) {
        search(arguments, state, found);
        if (arguments.data[0].GetType().InternalType() == duckdb::PhysicalType::LIST) {
          ClearWhereEmpty(arguments, found);
        }
      });
}

}  // namespace

void RepairListMembership(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader catalog(database, "hayfork");
  for (const char* name :
       {"contains", "list_contains", "list_has", "array_contains", "array_has", "map_contains"}) {
    catalog.GetFunction(name).functions.ApplyToFunctions(RepairSearch);
  }
}

}  // namespace hayfork
