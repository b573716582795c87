#include "sql/execution.h"

#include <utility>

#include "sql/duck.h"
#include "sql/text_view_query.h"

namespace hayfork {

Execution::Execution(StatementContext context, Duck* duck)
    : StatementContext(std::move(context)),
      duck_(duck),
      sources_(
          *this, [this](const std::string& sql) { return Ask(sql, /*is_trusted=*/true); },
          [this](const CatalogEntry& entry) {
            return TextViewQuery::Of(*entry.text_view()).current(*this);
          }) {}

Stats Execution::stats() const {
  Stats stats{.elapsed_us = started().elapsed_us()};
  for (const StartedScan& each : scans_.started()) stats.scans.push_back(each.scan->stats());
  return stats;
}

std::shared_ptr<Execution> Execution::Fork() const {
  auto fork = std::make_shared<Execution>(static_cast<const StatementContext&>(*this), duck_);
  fork->sources_.SharePipesOf(sources_);
  return fork;
}

arrow::Result<arrow::RecordBatchVector> Execution::Ask(const std::string& sql,
                                                       bool is_trusted) const {
  if (duck_ == nullptr) return Invalid("files cannot be read in this place");
  return duck_->Fetch(Fork(), sql, is_trusted);
}

}  // namespace hayfork
