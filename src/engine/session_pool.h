#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "engine/key_lookup.h"
#include "sql/sql_session.h"

namespace hayfork {

/// A session that threads can share. Each statement borrows a SqlSession of its own, so statements
/// run side by side and are cancelled singly, while SET and PREPARE hold for them all.
class SessionPool : public std::enable_shared_from_this<SessionPool> {
  struct Member;

 public:
  /// The use of one session for one statement. Keep it for as long as the rows stream.
  class Lease {
   public:
    Lease(Lease&&) noexcept = default;
    ~Lease();

    /// As SqlSession::TryQuickLookup.
    SqlSession::CursorResult TryLookup(std::string_view sql, std::span<const Value> parameters);
    SqlSession::CursorResult Run(std::string_view sql, std::span<const Value> parameters);

    /// In a table of the database, or in files by their path.
    arrow::Result<KeyedRows> LookUp(const TableName& name, const KeyLookup& lookup);

    /// Whether the statement that ran was one of SET, PREPARE and their like.
    bool used_session_state() const;

    /// Any thread may call this one.
    void Cancel();

   private:
    friend class SessionPool;
    Lease(std::shared_ptr<SessionPool> pool, Member* member)
        : pool_(std::move(pool)), member_(member) {}

    std::shared_ptr<SessionPool> pool_;
    Member* member_;
  };

  /// Make it with std::make_shared.
  explicit SessionPool(std::shared_ptr<Engine> engine);

  Lease Borrow();

  /// The settings that the next statement would get.
  Settings settings() const;

  /// Cancels every statement that is running or streaming.
  void Cancel();

 private:
  struct Member {
    explicit Member(std::shared_ptr<Engine> engine) : session(std::move(engine)) {}

    SqlSession session;
    uint64_t settings_version = 0;
    /// Its statement went to `keeper_`.
    std::atomic<bool> delegated = false;
  };

  SqlSession::CursorResult RunOnKeeper(std::string_view sql, std::span<const Value> parameters);

  const std::shared_ptr<Engine> engine_;

  /// Runs the statements that change or use a session's state, one at a time.
  std::mutex keeper_mutex_;
  SqlSession keeper_;

  mutable std::mutex mutex_;  // guards the rest
  Settings settings_;
  uint64_t settings_version_ = 0;
  std::vector<std::unique_ptr<Member>> members_;
  std::vector<Member*> idle_;
};

}  // namespace hayfork
