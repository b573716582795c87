// An operator that Hayfork puts into DuckDB's plan. It passes all rows on unchanged, and lets a
// listener see them go by.

#pragma once

#include <memory>

#include <duckdb/parallel/meta_pipeline.hpp>

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Hears what happens at one tap. Several of DuckDB's threads may call it at once.
class TapListener {
 public:
  virtual ~TapListener() = default;

  /// The tap's name in DuckDB's EXPLAIN.
  virtual std::string name() const = 0;

  /// Is called once DuckDB has laid out the pipelines below the tap. The tap lies in `pipeline`,
  /// and may lie in the other pipelines of `group` too, which all feed the same operator.
  virtual void OnPipelinesBuilt(duckdb::Pipeline& /*pipeline*/, duckdb::MetaPipeline& /*group*/) {}
  /// Is called when the tap's first pipeline is about to start, and before its source is opened.
  virtual void OnStart(duckdb::ClientContext& /*context*/) {}

  /// Whether the tap should still compute its expressions.
  virtual bool wants_rows() const { return false; }
  /// Receives the values of the tap's expressions for some rows.
  virtual void OnRows(duckdb::ClientContext& /*context*/, duckdb::DataChunk& /*values*/) {}
  /// Is called when computing or receiving some values has failed. That is no error of the query,
  /// which may never need those values.
  virtual void OnRowsLost() {}

  /// Whether the operators below should hand rows on at once, and not gather them into full chunks.
  virtual bool needs_rows_at_once() const { return false; }
};

/// Puts a tap on top of `plan`. `values` are expressions of the columns of `plan`.
void AddTap(Plan& plan, Expressions values, std::shared_ptr<TapListener> listener);

}  // namespace hayfork::planning
