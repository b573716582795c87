#include "duckdb/duck.h"

#include <utility>

#include <arrow/api.h>
#include <arrow/c/bridge.h>

#include "core/table/conform.h"
#include "core/table/stored_type.h"
#include "duckdb/arguments.h"
#include "duckdb/export_checks.h"
#include "duckdb/guest_lock.h"
#include "duckdb/instance.h"
#include "sql/rewrite/key_subqueries.h"
#include "sql/rewrite/limits.h"
#include "sql/rewrite/names.h"
#include "sql/rewrite/pipes.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {
namespace {

/// DuckDB cuts batches by rows alone, and fails on one whose column passes Arrow's 2 GiB. A query
/// whose first batch does so is started again with the next of these.
constexpr duck::idx_t kBatchRows[] = {16384, 512, 16, 1};

class DuckCursor final : public BatchCursor {
 public:
  DuckCursor(DuckInstance::Lease lease, duck::ArrowResult result, DuckOptions options)
      : execution_(lease->execution),
        lease_(std::move(lease)),
        result_(std::move(result)),
        options_(options) {}

  /// Reads ahead to the first batch: a PIVOT knows its columns only then, and most errors
  /// then come from the call that started the statement.
  arrow::Status Open() {
    ArrowArray first{};
    const arrow::Status status = Guarded([&]() -> arrow::Status {
      const bool any = Step(first);
      ARROW_RETURN_NOT_OK(ReadSchema());
      if (!any) return arrow::Status::OK();
      return Import(first).Value(&ahead_);
    });
    if (first.release != nullptr) first.release(&first);
    if (!ahead_) Finish(status);
    return status_;
  }

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  Stats stats() const override { return execution_ ? execution_->stats() : final_stats_; }
  bool is_overflowed() const { return is_overflowed_; }

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Produce() override {
    if (result_ && execution_->cancelled()) {
      ahead_.reset();
      Finish(Cancelled());
    }
    if (result_ && !ahead_) {
      const arrow::Status status = Guarded([&] {
        ArrowArray array{};
        return Step(array) ? Import(array).Value(&ahead_) : arrow::Status::OK();
      });
      if (!ahead_) Finish(status);
    }
    ARROW_RETURN_NOT_OK(status_);
    return std::exchange(ahead_, nullptr);
  }

  /// False after the last batch.
  bool Step(ArrowArray& array) {
    while (true) {
      // DuckDB forgets an interrupt that came before its query began.
      const auto step =
          execution_->cancelled() ? duck::StepStatus::CANCELLED : result_->Step(array);
      if (step == duck::StepStatus::CANCELLED) throw duck::InterruptException("");
      if (step != duck::StepStatus::WAITING) return step == duck::StepStatus::CHUNK;
      result_->Wait();
    }
  }

  arrow::Status ReadSchema() {
    ArrowSchema exported{};
    result_->GetSchema(exported);
    const arrow::Status imported = arrow::ImportSchema(&exported).Value(&exported_schema_);
    if (imported.message().starts_with("Recursion level")) {
      return Invalid("a type nests deeper than the limit of 62 levels");
    }
    ARROW_RETURN_NOT_OK(imported);
    arrow::FieldVector fields;
    for (const auto& field : exported_schema_->fields()) {
      if (options_.same_types) ARROW_RETURN_NOT_OK(CheckKeepsType(*field));
      ARROW_ASSIGN_OR_RAISE(auto type,
                            options_.stored_types
                                ? StoredType(field->type())
                                : ResultType(field->type(), execution_->settings().time_zone));
      fields.push_back(arrow::field(field->name(), std::move(type)));
    }
    schema_ = arrow::schema(std::move(fields));
    return arrow::Status::OK();
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Import(ArrowArray& array) const {
    ARROW_ASSIGN_OR_RAISE(const auto batch, arrow::ImportRecordBatch(&array, exported_schema_));
    return Conform(*batch, schema_);
  }

  /// Lets go of the connection and the snapshot.
  void Finish(const arrow::Status& status) {
    status_ = options_.generated ? WithoutExcerpt(status) : status;
    is_overflowed_ = status.message().find("Arrow Appender: The maximum") != std::string::npos;
    if (is_overflowed_) {
      status_ = arrow::Status::CapacityError(
          "a column passes the limit of 2 GiB in one batch of rows; select its longest values "
          "apart, or first");
    }
    result_.reset();
    lease_.reset();
    final_stats_ = std::exchange(execution_, nullptr)->stats();
  }

  std::shared_ptr<Execution> execution_;
  DuckInstance::Lease lease_;
  std::optional<duck::ArrowResult> result_;
  DuckOptions options_;
  std::shared_ptr<arrow::Schema> exported_schema_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::RecordBatch> ahead_;
  arrow::Status status_;
  bool is_overflowed_ = false;
  Stats final_stats_;
};

/// Whether DuckDB reads `sql` as one query. A PIVOT that must find its columns is several
/// statements to it, and a common table expression may hold a COPY.
bool IsOneQuery(duck::Connection& connection, const std::string& sql, duck::StatementType type) {
  const QueryText text(sql);
  bool pivots = false;
  for (int i = 0; i < text.size(); ++i) {
    pivots |= text.IsAny(i, {"PIVOT", "PIVOT_WIDER"});
    if (text[i].Is("COPY") && text[i - 1].Is("(") && text.IsAny(i - 2, {"AS", "MATERIALIZED"})) {
      return false;
    }
  }
  if (!text[0].Is("EXPLAIN")) {
    return type == duck::StatementType::SELECT ||
           (type == duck::StatementType::MULTI && pivots && !text[0].Is("COPY"));
  }
  // EXPLAIN ANALYZE runs what follows it, so that is judged alone.
  const std::string explained = text.Text({text[1].Is("ANALYZE") ? 2 : 1, text.size()});
  const duck::SqlStatement inner = connection.ParseSQL(explained).Next();
  return inner && IsOneQuery(connection, explained, inner.GetStatementType());
}

/// The parser has judged the statement by its first words; this goes by DuckDB's own reading.
bool MayRun(duck::Connection& connection, const std::string& sql, duck::StatementType type,
            bool guest) {
  return Lexer(sql).Next().Is("COPY") ? !guest : IsOneQuery(connection, sql, type);
}

}  // namespace

arrow::Result<std::shared_ptr<DuckInstance>> Duck::Instance(bool guest) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<DuckInstance>& instance = guest ? guest_instance_ : instance_;
  if (instance) return instance;
  return Guarded([&]() -> arrow::Result<std::shared_ptr<DuckInstance>> {
    auto fresh = DuckInstance::Make();
    if (guest) {
      const DuckInstance::Lease lease = fresh->Connect(std::make_shared<Execution>());
      LockForGuests(lease->connection, guest_limits_);
      if (!closed_names_)
        closed_names_ = std::make_shared<ClosedNames>(FindClosedNames(lease->connection));
    }
    std::erase_if(started_, [](const auto& each) { return each.expired(); });
    started_.push_back(fresh);
    instance = std::move(fresh);
    return instance;
  });
}

void Duck::EditGuestLimits(const std::function<void(GuestLimits&)>& edit) {
  std::shared_ptr<DuckInstance> old;  // ends outside the lock
  const std::scoped_lock lock(mutex_);
  const GuestLimits before = guest_limits_;
  edit(guest_limits_);
  if (guest_limits_ != before) old = std::exchange(guest_instance_, nullptr);
}

arrow::Result<std::shared_ptr<const ClosedNames>> Duck::NamesClosedToGuests() {
  ARROW_RETURN_NOT_OK(Instance(/*guest=*/true));
  const std::scoped_lock lock(mutex_);
  return closed_names_;
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Query(const std::shared_ptr<Execution>& execution,
                                                   const std::string& sql, DuckOptions options) {
  QueryStarter start_subquery;
  const auto start = [&](const std::string& query, DuckOptions how,
                         bool is_subquery) -> arrow::Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(std::string rewritten, RewriteNames(*execution, query));
    if (execution->settings().scan.use_indexes) {
      ARROW_ASSIGN_OR_RAISE(rewritten,
                            RunKeySubqueries(*execution, rewritten, start_subquery, is_subquery));
    }
    how.generated |= rewritten != query;
    return Start(execution, rewritten, how);
  };
  start_subquery = [&](const std::string& query) {
    return start(query, {.stored_types = true}, true);
  };
  return start(sql, options, false);
}

arrow::Result<std::unique_ptr<Cursor>> Duck::Start(const std::shared_ptr<Execution>& execution,
                                                   const std::string& sql, DuckOptions options) {
  const bool guest = execution->settings().guest;
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(guest));
  const LimitedQuery limited = ReadLimit(*execution, sql);
  options.generated |= limited.meet_at != 0;
  std::unique_ptr<DuckCursor> cursor;
  const auto start = [&](duck::idx_t batch_rows) -> arrow::Status {
    const DuckInstance::Lease lease = instance->Connect(execution);
    DuckInstance::Limit(*lease, {.table = limited.table, .first_rows = limited.wanted});
    const std::string text =
        limited.meet_at == 0 ? sql : limited.Rewrite(sql, instance->Issue(*lease, lease->limited));
    duck::StatementIterator statements = lease->connection.ParseSQL(text);
    const duck::SqlStatement statement = statements.Next();
    if (!statement || statements.Next() ||
        !MayRun(lease->connection, text, statement.GetStatementType(), guest)) {
      return Invalid("that statement is not supported");
    }
    if (options.same_types && statement.GetStatementType() == duck::StatementType::SELECT) {
      ARROW_RETURN_NOT_OK(CheckHasNoCollation(lease->connection.Bind(statement).output));
    }
    cursor = std::make_unique<DuckCursor>(
        lease,
        lease->connection.Execute(statement, ArgumentsFor(statement, *lease, *instance),
                                  duck::ArrowFormat(batch_rows)),
        options);
    return arrow::Status::OK();
  };
  arrow::Status opened;
  for (const duck::idx_t batch_rows : kBatchRows) {
    const arrow::Status started = Guarded([&] { return start(batch_rows); });
    if (!started.ok() && execution->cancelled()) return Cancelled();
    ARROW_RETURN_NOT_OK(options.generated ? WithoutExcerpt(started) : started);
    opened = cursor->Open();
    // Neither a pipe nor the scan of a query's first rows can start again.
    if (!cursor->is_overflowed() || limited.meet_at != 0 || ReadsPipe(*execution, sql)) break;
  }
  ARROW_RETURN_NOT_OK(opened);
  return cursor;
}

arrow::Result<arrow::RecordBatchVector> Duck::Fetch(const std::shared_ptr<Execution>& execution,
                                                    const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto cursor,
                        Query(execution, sql, {.stored_types = true, .generated = true}));
  return ReadAll(*cursor);
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::Columns(
    const std::shared_ptr<Execution>& execution, std::string_view query) {
  ARROW_ASSIGN_OR_RAISE(const std::string named, RewriteNames(*execution, query));
  ARROW_ASSIGN_OR_RAISE(const auto cursor,
                        Start(execution, fmt::format("SELECT * FROM ({}) LIMIT 0", named),
                              {.stored_types = true, .generated = true}));
  return cursor->schema();
}

arrow::Result<std::shared_ptr<arrow::Schema>> Duck::ViewColumns(
    const std::shared_ptr<Execution>& execution, const std::string& query) {
  ARROW_ASSIGN_OR_RAISE(auto columns, Columns(execution, query));
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(execution->settings().guest));
  ARROW_ASSIGN_OR_RAISE(const std::string named, RewriteNames(*execution, query));
  ARROW_RETURN_NOT_OK(Guarded([&] {
    const DuckInstance::Lease lease = instance->Connect(execution);
    if (lease->connection.ParseSQL(named).Next().GetStatementType() != duck::StatementType::MULTI) {
      return arrow::Status::OK();
    }
    return Invalid("a view's PIVOT must list its columns, as in ON x IN (1, 2)");
  }));
  return columns;
}

arrow::Status Duck::CheckSyntax(const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance());
  return Guarded([&] {
    instance->Connect(std::make_shared<Execution>())->connection.ParseSQL(sql).Next();
    return arrow::Status::OK();
  });
}

arrow::Status Duck::Configure(const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance());
  return WithoutExcerpt(Guarded([&] {
    const DuckInstance::Lease lease = instance->Connect(std::make_shared<Execution>());
    lease->connection.Execute(sql).Drain();
    return arrow::Status::OK();
  }));
}

arrow::Result<std::string> Duck::FindTimeZone(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance());
  return Guarded([&]() -> arrow::Result<std::string> {
    const DuckInstance::Lease lease = instance->Connect(std::make_shared<Execution>());
    duck::Config& config = lease->connection.GetConfig();
    config.SetOption("TimeZone", std::string_view(name), duck::SettingScope::SESSION);
    lease->time_zone = config.GetOption("TimeZone").value.ToText();
    return lease->time_zone;
  });
}

void Duck::InterruptCancelled() {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<DuckInstance>& each : started_) {
    if (const auto instance = each.lock()) instance->InterruptCancelled();
  }
}

}  // namespace hayfork
