#include "sql/scan_limit.h"

#include <algorithm>
#include <string>
#include <utility>

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/kind.h"
#include "sql/keywords.h"

namespace hayfork {
namespace {

/// Collects the indexes that would help a scan and that the table lacks, the most promising first.
class MissingIndexes {
 public:
  explicit MissingIndexes(const Table& table)
      : table_(table), files_(dynamic_cast<const FolderTable*>(&table)) {}

  void AddFor(const Predicate& relaxed) {
    for (const Predicate& child : relaxed.children) AddFor(child);
    if (relaxed.kind != Predicate::kCondition) return;
    Add(relaxed.condition.field, KindServing(relaxed.condition.test));
  }

  void AddForOrder(const FieldRef& field) {
    const auto kinds = AllIndexKinds();
    const auto kind = std::ranges::find_if(kinds, &IndexKind::offers_bounds);
    if (kind != kinds.end()) Add(field, *kind);
  }

  void Add(const FieldRef& field, const IndexKind* kind) {
    if (kind == nullptr || table_.key_order() != nullptr) return;
    if (files_ != nullptr && files_->columns().path_values(field.column)) return;
    const arrow::Schema& schema = *table_.definition()->schema;
    const auto exists = [&](const auto& index) {
      return index->kind == kind && index->fields == std::vector{field};
    };
    if (std::ranges::any_of(table_.definition()->indexes, exists) ||
        !DefineIndex("", *kind, schema, {field}, false, {}).ok()) {
      return;
    }
    std::string clause = fmt::format("ADD INDEX LOCAL USING {} ON ({})", kind->name,
                                     FieldText(schema, field, IsReservedWord));
    if (std::ranges::count(clauses_, clause) == 0) clauses_.push_back(std::move(clause));
  }

  std::string Advice(const std::string& name) const {
    const bool is_path = files_ != nullptr && name.find('/') != std::string::npos;
    const std::string table = is_path || name.ends_with(".parquet") ? Quote(name, '\'') : name;
    if (!clauses_.empty()) {
      return fmt::format("an index would help: ALTER TABLE {} {}", table,
                         fmt::join(clauses_, ", "));
    }
    const auto lags = [&](const CoveredIndex& index) { return index.rows < files_->row_limit(); };
    if (files_ != nullptr && std::ranges::any_of(files_->coverage(), lags)) {
      return fmt::format("some files are not indexed yet: ALTER TABLE {} UPDATE INDEXES", table);
    }
    return "no further index would help: select fewer rows or columns, or raise the limit";
  }

 private:
  const Table& table_;
  const FolderTable* files_;
  std::vector<std::string> clauses_;
};

arrow::Status Refuse(const BoundScan& bound, const Table& table, int64_t limit) {
  const Source& source = bound.source;
  MissingIndexes missing(table);
  missing.AddFor(Relax(bound.final_filters().rows.predicate));
  for (const auto& wanted : bound.first_rows) {
    if (!wanted->order().empty()) missing.AddForOrder(wanted->order().front().field);
  }
  return Invalid("the scan of \"{}\" would read more than max_scan_bytes, {} bytes; {}",
                 source.name, limit, missing.Advice(source.name));
}

}  // namespace

RowAdmitter LimitScan(const BoundScan& bound, TablePtr table, std::vector<int> columns,
                      int64_t limit, std::shared_ptr<std::atomic<int64_t>> spent) {
  return
      [&bound, table = std::move(table), columns = std::move(columns), limit,
       spent = std::move(spent)](const RowSet& rows, const ReadContext* context) -> arrow::Status {
        ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                              table->EstimateBytes(rows, columns, limit - *spent, context));
        return spent->fetch_add(bytes) + bytes <= limit ? arrow::Status::OK()
                                                        : Refuse(bound, *table, limit);
      };
}

}  // namespace hayfork
