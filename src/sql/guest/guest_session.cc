#include "sql/guest/guest_session.h"

#include <utility>
#include <vector>

#include <arrow/type.h>

#include "core/table/stored_type.h"
#include "sql/guest/guest_policy.h"

namespace hayfork {
namespace {

const TableName* WrittenName(const ast::Statement& statement) {
  if (const auto* insert = std::get_if<ast::Insert>(&statement)) return &insert->table;
  if (const auto* update = std::get_if<ast::Update>(&statement)) return &update->target.table;
  if (const auto* erase = std::get_if<ast::Delete>(&statement)) return &erase->target.table;
  return nullptr;
}

/// Applies those rules for the `fixed` tables that need a look at the catalog.
arrow::Status CheckAgainstCatalog(const ast::Statement& statement, const CatalogSnapshot& catalog,
                                  const std::set<std::string>& fixed) {
  const TableName* written = WrittenName(statement);
  const auto* drop = std::get_if<ast::DropIndex>(&statement);
  for (const std::string& key : fixed) {
    const auto found = catalog.entries.find(key);
    if (found == catalog.entries.end()) continue;
    const CatalogEntry& entry = *found->second;
    if (written && written->Key() == key &&
        (!entry.table() || !entry.table()->definition()->read_only_reason.empty())) {
      return Forbidden(fmt::format(
          R"("{}" is read-only; a write needs an accelerated dataset with "access: read_write")",
          written->ToString()));
    }
    if (drop && !drop->table && entry.table() &&
        entry.table()->definition()->FindIndex(drop->name)) {
      return Forbidden(
          fmt::format("the index \"{}\" is defined by the pod; change it there", drop->name));
    }
  }
  return arrow::Status::OK();
}

}  // namespace

GuestSession::GuestSession(std::shared_ptr<Engine> engine, const std::set<std::string>& fixed,
                           Settings settings)
    : session_(std::move(engine)), fixed_(fixed) {
  session_.settings_ = std::move(settings);
  session_.settings_.guest = true;
}

// LookUpInStore and LookUp skip the guest check. They run only plain lookups, and shapes that Run
// has already checked and bound.

GuestSession::CursorResult GuestSession::LookUpInStore(std::string_view sql,
                                                       std::span<const Value> parameters) {
  const Stopwatch started;
  LookupLane& lane = session_.lane_;
  return lane.InStore(lane.Recognise(sql, parameters), started, /*may_wait=*/false);
}

GuestSession::CursorResult GuestSession::LookUp(std::string_view sql,
                                                std::span<const Value> parameters) {
  const Stopwatch started;
  LookupLane& lane = session_.lane_;
  const LookupCall call = lane.Recognise(sql, parameters);
  CursorResult found = lane.InStore(call, started);
  if (!found.ok() || *found || !lane.awaits_files()) return found;
  return session_.Execute(parameters, started, [&](const std::shared_ptr<Execution>& execution) {
    return lane.InExecution(call, execution, LookupLane::kKeys);
  });
}

GuestSession::CursorResult GuestSession::Run(std::string_view sql,
                                             std::span<const Value> parameters, bool may_write) {
  const Stopwatch started;
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, Check(sql, may_write));
  LookupLane& lane = session_.lane_;
  return session_.Execute(parameters, started, [&](const std::shared_ptr<Execution>& execution) {
    CursorResult found =
        lane.InExecution(lane.Recognise(sql, parameters), execution, LookupLane::kBindAndScan);
    return !found.ok() || *found ? std::move(found) : session_.RunParsed(parsed, execution);
  });
}

arrow::Result<ParsedStatement> GuestSession::Check(std::string_view sql, bool may_write) const {
  ARROW_ASSIGN_OR_RAISE(ParsedStatement parsed, ParseStatement(sql));
  ARROW_RETURN_NOT_OK(CheckGuestStatement(parsed.statement, may_write, fixed_));
  ARROW_RETURN_NOT_OK(
      CheckAgainstCatalog(parsed.statement, *session_.engine_->catalog.Pin(), fixed_));
  return parsed;
}

arrow::Result<std::shared_ptr<arrow::Schema>> GuestSession::Columns(const ast::Query& query,
                                                                    size_t parameter_count) {
  const std::vector<Value> nulls(parameter_count);
  ARROW_ASSIGN_OR_RAISE(const auto stored, session_.engine_->duck.Columns(
                                               session_.Begin(nulls, Stopwatch()), query.sql));
  arrow::FieldVector fields;
  for (const auto& field : stored->fields()) {
    ARROW_ASSIGN_OR_RAISE(auto type, ResultType(field->type(), session_.settings_.time_zone));
    fields.push_back(field->WithType(type));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace hayfork
