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

/// Acts as one session that threads can share. Each statement borrows a SqlSession of its own, so
/// statements run side by side and can be cancelled one by one, while SET and PREPARE apply to all.
class SessionPool : public std::enable_shared_from_this<SessionPool> {
  struct Member;

 public:
  /// Holds a borrowed session for one statement. Keep it for as long as the rows are being read.
  class Lease {
   public:
    Lease(Lease&&) noexcept = default;
    ~Lease();

    /// Has the same contract as SqlSession::TryQuickLookup.
    SqlSession::CursorResult TryLookup(std::string_view sql, std::span<const Value> parameters);
    SqlSession::CursorResult Run(std::string_view sql, std::span<const Value> parameters);

    /// Finds rows by key in a table of the database, or in files that are named by their path.
    arrow::Result<KeyedRows> LookUp(const TableName& name, const KeyLookup& lookup);

    /// Whether the statement was one that uses the session's state, such as SET or PREPARE.
    bool used_session_state() const;

    /// Cancels the statement. Unlike the other methods, this may be called from any thread.
    void Cancel();

   private:
    friend class SessionPool;
    Lease(std::shared_ptr<SessionPool> pool, Member* member)
        : pool_(std::move(pool)), member_(member) {}

    std::shared_ptr<SessionPool> pool_;
    Member* member_;
  };

  /// The pool must be made with std::make_shared.
  explicit SessionPool(std::shared_ptr<Engine> engine);

  Lease Borrow();

  /// Returns the settings that the next statement would get.
  Settings settings() const;

  /// Cancels every statement that is running or streaming.
  void Cancel();

 private:
  struct Member {
    explicit Member(std::shared_ptr<Engine> engine) : session(std::move(engine)) {}

    SqlSession session;
    uint64_t settings_version = 0;
    /// Whether this member's statement was passed on to `keeper_`.
    std::atomic<bool> delegated = false;
  };

  SqlSession::CursorResult RunOnKeeper(std::string_view sql, std::span<const Value> parameters);

  const std::shared_ptr<Engine> engine_;

  /// `keeper_` runs the statements that change or use a session's state, one at a time.
  std::mutex keeper_mutex_;
  SqlSession keeper_;

  mutable std::mutex mutex_;  // guards the rest
  Settings settings_;
  uint64_t settings_version_ = 0;
  std::vector<std::unique_ptr<Member>> members_;
  std::vector<Member*> idle_;
};

}  // namespace hayfork
