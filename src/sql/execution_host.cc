#include "sql/execution_host.h"

#include <utility>

#include "core/base/names.h"
#include "sql/rewrite/file_references.h"
#include "sql/rewrite/qualified_names.h"

namespace hayfork {
namespace {

/// Views cannot form a cycle, but a few can name each other exponentially often.
constexpr int kMaxViewExpansions = 10000;

/// Only a name with a dot or a slash can be a file's, as `a.csv` is without quotes too.
bool MayBeFile(std::span<const std::string> parts) {
  return parts.back().find_first_of("./") != std::string::npos ||
         (parts.size() > 1 && IsDuckFormat("." + parts.back()));
}

class ExecutionHost final : public QueryHost {
 public:
  /// With `tries_view`, the query is a view's, bound alone to see whether it still can be.
  ExecutionHost(std::shared_ptr<Execution> execution, Duck& duck, bool tries_view)
      : execution_(std::move(execution)), duck_(duck), tries_view_(tries_view) {}

  std::string time_zone() const override { return execution_->settings().time_zone; }
  bool is_guest() const override { return execution_->settings().guest; }
  bool cancelled() const override { return execution_->cancelled(); }
  std::span<const Value> parameters() const override { return execution_->parameters(); }

  ScanSettings scan_settings() const override { return execution_->settings().scan; }
  arrow::Result<int64_t> EstimateRows(const Source& source, const ScanFilter& filter) override {
    return execution_->scans().EstimateRows(source, filter);
  }
  void AddScan(const std::shared_ptr<const BoundScan>& scan) override {
    execution_->scans().Add(scan);
  }
  arrow::Result<std::shared_ptr<TableScan>> StartScan(const BoundScan& bound,
                                                      std::vector<int> columns) override {
    return execution_->scans().Start(bound, std::move(columns));
  }

  arrow::Result<std::optional<Source>> Resolve(std::span<const std::string> parts) override {
    if (parts.size() > 3 ||
        (parts.size() == 3 && !SameName(parts[0], "hayfork") && !SameName(parts[0], "spice"))) {
      if (is_guest()) return Invalid("the only catalog is hayfork");
      return std::nullopt;
    }
    TableName name{.name = parts.back()};
    if (parts.size() > 1) name.schema = parts[parts.size() - 2];
    const CatalogSnapshot& catalog = execution_->catalog();
    const CatalogEntry* entry = catalog.FindToRead(name);
    if (entry != nullptr) name = entry->name;

    SourceResolver& sources = execution_->sources();
    ARROW_ASSIGN_OR_RAISE(std::optional<Source> source, sources.Bind(name));
    if (!source && parts.size() == 2 &&
        (SameName(name.name, "parquet") || IsDuckFormat("." + name.name))) {
      // It is a file's name without quotes.
      ARROW_ASSIGN_OR_RAISE(source, sources.Bind({.name = name.schema + "." + name.name}));
    }
    if (!source && (!MayBeFile(parts) || is_guest())) ARROW_RETURN_NOT_OK(catalog.Get(name));
    if (!source || !source->is_view()) return source;
    if (entry != nullptr) {
      if (++views_expanded_ > kMaxViewExpansions) {
        return Invalid("the query uses views more than {} times", kMaxViewExpansions);
      }
      ARROW_RETURN_NOT_OK(CheckView(*entry, source->view_query));
    }
    const bool is_trusted = entry != nullptr && entry->text_view() != nullptr;
    ARROW_ASSIGN_OR_RAISE(SqlQuery view, duck_.Prepare(*execution_, source->view_query,
                                                       /*generated=*/true, is_trusted));
    return Source{.name = entry == nullptr ? FileTableName(source->name) : "",
                  .parsed_view = std::make_shared<ParsedQuery>(std::move(view.parsed))};
  }

 private:
  /// Inside a query, a view would take a column that its tables have lost from the query around it.
  /// So once they have changed, it must first bind alone.
  arrow::Status CheckView(const CatalogEntry& view, const std::string& query) const {
    if (tries_view_ || !InputsChanged(execution_->catalog(), view)) return arrow::Status::OK();
    const std::shared_ptr<Execution> alone = execution_->Fork();
    ARROW_ASSIGN_OR_RAISE(const SqlQuery prepared, duck_.Prepare(*alone, query));
    return At(
        fmt::format("view \"{}\" no longer fits its tables", view.name.ToString()),
        duck_.CheckBinding(std::make_shared<ExecutionHost>(alone, duck_, true), prepared.parsed));
  }

  const std::shared_ptr<Execution> execution_;
  Duck& duck_;
  const bool tries_view_;
  int views_expanded_ = 0;
};

}  // namespace

std::shared_ptr<QueryHost> MakeQueryHost(std::shared_ptr<Execution> execution, Duck& duck) {
  return std::make_shared<ExecutionHost>(std::move(execution), duck, /*tries_view=*/false);
}

}  // namespace hayfork
