// Carries an expression down a plan, towards a scan, by rewriting it in terms of the columns below.
//
// Lowered expressions are translated and never evaluated. A column that cannot be followed keeps a
// reference that no scan has, and so the translator knows nothing about its value.

#pragma once

#include <functional>
#include <string_view>

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Returns what should take a column's place, or null to leave it.
using Replacement = std::function<ExpressionPtr(const duckdb::BoundColumnRefExpression&)>;

void ReplaceColumns(ExpressionPtr& expression, const Replacement& replacement);

/// Returns a column that belongs to no table.
ExpressionPtr UnknownColumn(const duckdb::LogicalType& type);

/// Returns a call of a function that exists only for the translator.
ExpressionPtr Marker(std::string_view name, const duckdb::LogicalType& type, ExpressionPtr argument,
                     duckdb::unique_ptr<duckdb::FunctionData> data = nullptr);

Expressions CopyOf(const Expressions& expressions);

/// Whether `step` makes each of its rows from one row of its only input, as a filter does.
bool WorksRowByRow(const Step& step);

/// Rewrites an expression of the columns of `step` as one of the columns of its input `input`.
void Lower(Step& step, size_t input, ExpressionPtr& expression);

/// Rewrites an expression of a scan's columns so that each has its number in the table, as the
/// translator expects.
void NumberAsInTable(const duckdb::LogicalGet& scan, ExpressionPtr& expression);

/// Lowers expressions of the columns of `step` to each scan below it, through any operator, and
/// numbers them as in that scan's table. They need not hold for the scan's rows.
void LowerToScans(duckdb::ClientContext& context, Step& step, Expressions expressions,
                  const std::function<void(BoundScan&, Expressions)>& visit);

/// Returns a column that stands for value `slot` of a row from the other side of a join.
ExpressionPtr SlotColumn(const duckdb::LogicalType& type, size_t slot);
/// Returns the slot for which `expression` stands, if it does.
std::optional<size_t> SlotOf(const duckdb::Expression& expression);

}  // namespace hayfork::planning
