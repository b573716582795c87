#include "corpus/table_copies.h"

#include <utility>

#include "engine/internals.h"
#include "sql/parse/parse.h"

namespace hayfork::corpus {
namespace {

bool IsQuery(std::string_view sql) {
  const auto parsed = ParseStatement(sql);
  return parsed.ok() && (std::holds_alternative<ast::Query>(parsed->statement) ||
                         std::holds_alternative<ast::Execute>(parsed->statement));
}

}  // namespace

TableCopies::TableCopies(const Database& database) : engine_(*Internals::EngineOf(database)) {}

arrow::Result<Answer> TableCopies::Ask(Session& session, std::string_view sql) {
  if (!IsQuery(sql)) return hayfork::Ask(session, sql);
  ARROW_RETURN_NOT_OK(CopyChangedTables());
  ARROW_RETURN_NOT_OK(Publish(&Copy::copy));
  arrow::Result<Answer> answer = hayfork::Ask(session, sql);
  ARROW_RETURN_NOT_OK(Publish(&Copy::original));
  return answer;
}

arrow::Status TableCopies::CopyChangedTables() {
  const auto catalog = engine_.catalog.Pin();
  std::erase_if(copies_, [&](const auto& copy) {
    return catalog->Find(copy.second.original->name) != copy.second.original.get();
  });
  for (const auto& [key, entry] : catalog->entries) {
    if (!entry->table() || entry->durable() != nullptr || copies_.contains(key)) continue;
    ARROW_ASSIGN_OR_RAISE(const Entry copy, Write(*entry));
    copies_[key] = {entry, copy ? copy : entry};
  }
  return arrow::Status::OK();
}

arrow::Status TableCopies::Publish(Entry Copy::* which) {
  for (const auto& held : copies_) {
    const Entry& entry = held.second.*which;
    ARROW_RETURN_NOT_OK(engine_.catalog.Write(
        entry->name, [] { return false; }, [&](const auto&) { return entry; }));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::corpus
