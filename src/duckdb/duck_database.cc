#include "duckdb/duck_database.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>
#include <arrow/c/bridge.h>

#include "core/table/conform.h"
#include "core/table/stored_type.h"
#include "duckdb/arguments.h"
#include "duckdb/export_checks.h"
#include "duckdb/guest_lock.h"
#include "duckdb/instance.h"
#include "duckdb/syntax/parse.h"

namespace hayfork {
namespace {

/// DuckDB cuts batches by rows alone, and fails on one whose column passes Arrow's 2 GiB. A query
/// whose first batch does so is started again with the next of these.
constexpr duck::idx_t kBatchRows[] = {16384, 512, 16, 1};

/// Arrow imports no schema with this many levels below its root.
constexpr int kTooManyLevels = 64;

int LevelsBelow(const ArrowSchema& schema) {
  int levels = schema.dictionary != nullptr ? 1 + LevelsBelow(*schema.dictionary) : 0;
  for (int64_t i = 0; i < schema.n_children; ++i)
    levels = std::max(levels, 1 + LevelsBelow(*schema.children[i]));
  return levels;
}

class StreamedRows final : public DuckRows {
 public:
  StreamedRows(DuckInstance::Lease lease, duck::ArrowResult result, DuckOptions options)
      : lease_(std::move(lease)), result_(std::move(result)), options_(options) {}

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
  bool has_ended() const override { return !result_; }
  bool is_overflowed() const { return is_overflowed_; }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    if (result_ && lease_->host->cancelled()) {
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

 private:
  /// Fetches the next batch into `array`. Returns false after the last.
  bool Step(ArrowArray& array) {
    while (true) {
      // DuckDB forgets an interrupt that came before its query began.
      const auto step =
          lease_->host->cancelled() ? duck::StepStatus::CANCELLED : result_->Step(array);
      if (step == duck::StepStatus::CANCELLED) throw duck::InterruptException("");
      if (step != duck::StepStatus::WAITING) return step == duck::StepStatus::CHUNK;
      result_->Wait();
    }
  }

  arrow::Status ReadSchema() {
    ArrowSchema exported{};
    result_->GetSchema(exported);
    if (LevelsBelow(exported) >= kTooManyLevels) {
      exported.release(&exported);
      return Invalid("a type nests deeper than the limit of 62 levels");
    }
    ARROW_ASSIGN_OR_RAISE(exported_schema_, arrow::ImportSchema(&exported));
    arrow::FieldVector fields;
    for (const auto& field : exported_schema_->fields()) {
      if (options_.same_types) ARROW_RETURN_NOT_OK(CheckKeepsType(*field));
      ARROW_ASSIGN_OR_RAISE(auto type, options_.stored_types
                                           ? StoredType(field->type())
                                           : ResultType(field->type(), lease_->host->time_zone()));
      fields.push_back(arrow::field(field->name(), std::move(type)));
    }
    schema_ = arrow::schema(std::move(fields));
    return arrow::Status::OK();
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Import(ArrowArray& array) const {
    ARROW_ASSIGN_OR_RAISE(const auto batch, arrow::ImportRecordBatch(&array, exported_schema_));
    return Conform(*batch, schema_);
  }

  /// Lets go of the connection and the host.
  void Finish(const arrow::Status& status) {
    status_ = options_.generated ? WithoutExcerpt(status) : status;
    // DuckDB gives this error the code of any invalid input, so only its text tells it apart.
    is_overflowed_ = status.message().find("Arrow Appender: The maximum") != std::string::npos;
    if (is_overflowed_) {
      status_ = arrow::Status::CapacityError(
          "a column passes the limit of 2 GiB in one batch of rows; select its longest values "
          "apart, or first");
    }
    result_.reset();
    lease_.reset();
  }

  DuckInstance::Lease lease_;
  std::optional<duck::ArrowResult> result_;
  DuckOptions options_;
  std::shared_ptr<arrow::Schema> exported_schema_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::RecordBatch> ahead_;
  arrow::Status status_;
  bool is_overflowed_ = false;
};

}  // namespace

arrow::Result<std::shared_ptr<DuckInstance>> DuckDatabase::Instance(bool guest) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<DuckInstance>& instance = guest ? guest_instance_ : instance_;
  if (instance) return instance;
  return Guarded([&]() -> arrow::Result<std::shared_ptr<DuckInstance>> {
    auto fresh = DuckInstance::Make();
    if (guest) {
      const DuckInstance::Lease lease = fresh->Connect();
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

void DuckDatabase::EditGuestLimits(const std::function<void(GuestLimits&)>& edit) {
  std::shared_ptr<DuckInstance> old;  // ends outside the lock
  const std::scoped_lock lock(mutex_);
  const GuestLimits before = guest_limits_;
  edit(guest_limits_);
  if (guest_limits_ != before) old = std::exchange(guest_instance_, nullptr);
}

arrow::Result<std::shared_ptr<const ClosedNames>> DuckDatabase::NamesClosedToGuests() {
  ARROW_RETURN_NOT_OK(Instance(/*guest=*/true));
  const std::scoped_lock lock(mutex_);
  return closed_names_;
}

arrow::Result<ParsedQuery> DuckDatabase::Parse(const std::string& sql, bool guest, bool generated) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(guest));
  auto parsed = Guarded([&] { return ParseOneQuery(instance->Borrow()->connection, sql); });
  if (!parsed.ok() && generated) return WithoutExcerpt(parsed.status());
  return parsed;
}

arrow::Result<std::optional<size_t>> DuckDatabase::FindSyntaxError(const std::string& sql,
                                                                   bool guest) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(guest));
  return Guarded([&]() -> arrow::Result<std::optional<size_t>> {
    return OffsetOfSyntaxError(instance->Borrow()->connection, sql);
  });
}

arrow::Result<std::unique_ptr<DuckRows>> DuckDatabase::Execute(
    const std::shared_ptr<QueryHost>& host, const ParsedQuery& query, DuckOptions options,
    bool can_restart) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(host->is_guest()));
  const duck::SqlStatement& statement = StatementOf(query);
  std::unique_ptr<StreamedRows> rows;
  const auto start = [&](duck::idx_t batch_rows) -> arrow::Status {
    const DuckInstance::Lease lease = instance->Connect(host);
    if (options.same_types && statement.GetStatementType() == duck::StatementType::SELECT) {
      ARROW_RETURN_NOT_OK(CheckHasNoCollation(lease->connection.Bind(statement).output));
    }
    rows = std::make_unique<StreamedRows>(
        lease,
        lease->connection.Execute(statement, ArgumentsFor(statement, *lease, *instance),
                                  duck::ArrowFormat(batch_rows)),
        options);
    return arrow::Status::OK();
  };
  arrow::Status opened;
  for (const duck::idx_t batch_rows : kBatchRows) {
    const arrow::Status started = Guarded([&] { return start(batch_rows); });
    if (!started.ok() && host->cancelled()) return Cancelled();
    ARROW_RETURN_NOT_OK(options.generated ? WithoutExcerpt(started) : started);
    opened = rows->Open();
    if (!rows->is_overflowed() || !can_restart) break;
  }
  ARROW_RETURN_NOT_OK(opened);
  return rows;
}

arrow::Status DuckDatabase::CheckBinding(const std::shared_ptr<QueryHost>& host,
                                         const ParsedQuery& query) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(host->is_guest()));
  return WithoutExcerpt(Guarded([&] {
    const DuckInstance::Lease lease = instance->Connect(host);
    lease->connection.Bind(StatementOf(query));
    return arrow::Status::OK();
  }));
}

arrow::Result<LookupReading> DuckDatabase::BindLookup(const std::shared_ptr<QueryHost>& host,
                                                      const ParsedQuery& query,
                                                      std::span<const ArgumentPlace> arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance(host->is_guest()));
  return Guarded([&]() -> arrow::Result<LookupReading> {
    return ReadLookup(*instance, *instance->Connect(host), query, arguments);
  });
}

arrow::Status DuckDatabase::Configure(const std::string& sql) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance());
  return WithoutExcerpt(Guarded([&] {
    const DuckInstance::Lease lease = instance->Connect();
    lease->connection.Execute(sql).Drain();
    return arrow::Status::OK();
  }));
}

arrow::Result<std::string> DuckDatabase::FindTimeZone(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const auto instance, Instance());
  return Guarded([&]() -> arrow::Result<std::string> {
    const DuckInstance::Lease lease = instance->Connect();
    duck::Config& config = lease->connection.GetConfig();
    config.SetOption("TimeZone", std::string_view(name), duck::SettingScope::SESSION);
    lease->time_zone = config.GetOption("TimeZone").value.ToText();
    return lease->time_zone;
  });
}

void DuckDatabase::InterruptCancelled() {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<DuckInstance>& each : started_) {
    if (const auto instance = each.lock()) instance->InterruptCancelled();
  }
}

}  // namespace hayfork
