// Shows test_translator.py which rows the Predicate of a condition keeps, with no index or scan in
// between.
//
// Each line of input is a JSON object, and gets one in reply. {"run": SQL} runs a statement.
// {"where": SQL, "zone": NAME} replies with "kept": the places of those rows of the table `t` that
// the Predicate keeps. A failure is replied to with "error".

#include <algorithm>
#include <iostream>
#include <string>

#include <arrow/api.h>
#include <nlohmann/json.hpp>

#include "core/predicate/column_view.h"
#include "core/predicate/field_values.h"
#include "engine/internals.h"
#include "hayfork/hayfork.h"
#include "sql/engine.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

/// Whether `relaxed`, which has no NOT and no estimate, is true of a row.
bool Keeps(const Predicate& relaxed, const arrow::RecordBatch& rows, int64_t row) {
  const auto keeps = [&](const Predicate& child) { return Keeps(child, rows, row); };
  if (relaxed.kind == Predicate::kAnd) return std::ranges::all_of(relaxed.children, keeps);
  if (relaxed.kind == Predicate::kOr) return std::ranges::any_of(relaxed.children, keeps);

  const FieldRef& field = relaxed.condition.field;
  const FieldValues values = ExtractField(*rows.column_data(field.column), field.path).ValueOrDie();
  const ColumnView view(*values.data);
  const int64_t end = field.is_elements() ? values.starts[row + 1] : row + 1;
  for (int64_t i = field.is_elements() ? values.starts[row] : row; i < end; ++i) {
    KeyBuffer buffer;
    const auto key = view.IsNull(i) ? std::nullopt : std::optional(Key(view.KeyAt(i, buffer)));
    if (Evaluate(relaxed, key) == true) return true;
  }
  return false;
}

arrow::Result<std::vector<int64_t>> KeptRows(Engine& engine, const std::string& where,
                                             const std::string& zone) {
  const auto begin = [&] {
    return std::make_shared<Execution>(engine.catalog.Pin(), engine.files,
                                       Settings{.time_zone = zone}, std::vector<Value>(),
                                       Stopwatch());
  };
  // EXPLAIN plans the scan, which translates its filters, and does not start it.
  const std::shared_ptr<Execution> planning = begin();
  ARROW_RETURN_NOT_OK(engine.duck.Fetch(planning, "EXPLAIN SELECT n FROM t WHERE " + where));
  Predicate predicate = Predicate::True();
  for (const auto& scan : planning->scans().unstarted()) {
    if (scan->source.name == "t")
      predicate.children.push_back(scan->final_filters().rows.predicate);
  }
  const Predicate relaxed = Relax(predicate);

  ARROW_ASSIGN_OR_RAISE(const auto batches, engine.duck.Fetch(begin(), "FROM t"));
  std::vector<int64_t> kept;
  int64_t place = 0;
  for (const auto& batch : batches) {
    for (int64_t row = 0; row < batch->num_rows(); ++row, ++place) {
      if (Keeps(relaxed, *batch, row)) kept.push_back(place);
    }
  }
  return kept;
}

arrow::Result<nlohmann::json> Reply(const Database& database, Session& session,
                                    const nlohmann::json& request) {
  nlohmann::json reply = nlohmann::json::object();
  if (request.contains("run")) {
    ARROW_RETURN_NOT_OK(session.Sql(request["run"].get<std::string>()));
  } else {
    ARROW_ASSIGN_OR_RAISE(
        reply["kept"], KeptRows(*Internals::EngineOf(database), request["where"], request["zone"]));
  }
  return reply;
}

}  // namespace
}  // namespace hayfork

int main() {
  const hayfork::Database database = hayfork::Database::Open().ValueOrDie();
  hayfork::Session session = database.Connect();
  for (std::string line; std::getline(std::cin, line);) {
    const auto reply = hayfork::Reply(database, session, nlohmann::json::parse(line));
    std::cout << reply.ValueOr(nlohmann::json{{"error", reply.status().message()}}) << '\n'
              << std::flush;
  }
}
