#include "engine/session_pool.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

bool NeedsSessionState(std::string_view sql) {
  constexpr std::array kWords = {"SET", "RESET", "PREPARE", "EXECUTE", "DEALLOCATE"};
  Lexer lexer(sql);
  Token first = lexer.Next();
  while (first.Is(";")) first = lexer.Next();
  return std::ranges::any_of(kWords, [&](const char* word) { return first.Is(word); });
}

}  // namespace

SessionPool::SessionPool(std::shared_ptr<Engine> engine)
    : engine_(std::move(engine)), keeper_(engine_), settings_(keeper_.settings_) {}

SessionPool::Lease SessionPool::Borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    idle_.reserve(members_.size() + 1);  // so that giving one back cannot fail
    idle_.push_back(members_.emplace_back(std::make_unique<Member>(engine_)).get());
  }
  Member* member = idle_.back();
  if (member->settings_version != settings_version_) {
    member->session.settings_ = settings_;
    member->settings_version = settings_version_;
  }
  idle_.pop_back();
  return {shared_from_this(), member};
}

Settings SessionPool::settings() const {
  const std::scoped_lock lock(mutex_);
  return settings_;
}

void SessionPool::Cancel() {
  std::vector<SqlSession*> sessions = {&keeper_};
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& member : members_) sessions.push_back(&member->session);
  }
  // Outside the lock, since it may free a table, and so call back into the program that lent it.
  for (SqlSession* session : sessions) session->Cancel();
}

SqlSession::CursorResult SessionPool::RunOnKeeper(std::string_view sql,
                                                  std::span<const Value> parameters) {
  const std::scoped_lock keeper_lock(keeper_mutex_);
  SqlSession::CursorResult result = keeper_.Run(sql, parameters);
  const std::scoped_lock lock(mutex_);
  settings_ = keeper_.settings_;
  ++settings_version_;
  return result;
}

SessionPool::Lease::~Lease() {
  if (!pool_) return;
  member_->delegated.store(false, std::memory_order_relaxed);
  const std::scoped_lock lock(pool_->mutex_);
  pool_->idle_.push_back(member_);
}

SqlSession::CursorResult SessionPool::Lease::TryLookup(std::string_view sql,
                                                       std::span<const Value> parameters) {
  return member_->session.TryQuickLookup(sql, parameters);
}

SqlSession::CursorResult SessionPool::Lease::Run(std::string_view sql,
                                                 std::span<const Value> parameters) {
  if (!NeedsSessionState(sql)) return member_->session.Run(sql, parameters);
  member_->delegated = true;
  return pool_->RunOnKeeper(sql, parameters);
}

arrow::Result<KeyedRows> SessionPool::Lease::LookUp(const TableName& name,
                                                    const KeyLookup& lookup) {
  KeyedRows found;
  const auto attempt =
      [&](const std::shared_ptr<Execution>& execution) -> SqlSession::CursorResult {
    std::shared_ptr<const Table> table;
    if (const std::optional<FileSource> files = execution->sources().FindFiles(name)) {
      ARROW_ASSIGN_OR_RAISE(table, execution->sources().OpenFiles(*files));
    } else {
      ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution->catalog().GetTable(name));
      table = entry->shared_table();
    }
    auto rows = LookUpKeys(*table, lookup, execution->settings().time_zone,
                           execution->sources().ContextFor(*table));
    ARROW_RETURN_NOT_OK(At(fmt::format("table \"{}\"", name.ToString()), rows.status()));
    found = std::move(rows).ValueUnsafe();
    if (!found.warning.empty()) execution->NewContext()->Warn(found.warning);
    return nullptr;
  };
  ARROW_RETURN_NOT_OK(member_->session.Execute({}, Stopwatch(), attempt));
  return found;
}

bool SessionPool::Lease::used_session_state() const { return member_->delegated; }

void SessionPool::Lease::Cancel() {
  (member_->delegated ? pool_->keeper_ : member_->session).Cancel();
}

}  // namespace hayfork
