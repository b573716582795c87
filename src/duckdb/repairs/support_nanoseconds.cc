// DuckDB has hardly a function that takes nanoseconds. It rounds a TIMESTAMP_NS to microseconds
// first, which may move it into the next day, and refuses a TIMESTAMPTZ_NS. Some casts of the
// latter also ignore the time zone. Everything here builds on the functions for microseconds.

#include <algorithm>
#include <optional>

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using duckdb::Vector;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
// These serve the types without a zone too, which are stored alike.
using Micros = duckdb::timestamp_tz_t;
using Nanos = duckdb::timestamp_tz_ns_t;

constexpr LogicalTypeId kMicros = LogicalTypeId::TIMESTAMP_TZ;
constexpr LogicalTypeId kNanos = LogicalTypeId::TIMESTAMP_TZ_NS;

/// A timestamp type in its two precisions.
struct Precisions {
  LogicalTypeId micros;
  LogicalTypeId nanos;
};
constexpr Precisions kZoned{kMicros, kNanos};
constexpr Precisions kLocal{LogicalTypeId::TIMESTAMP, LogicalTypeId::TIMESTAMP_NS};

/// The functions whose results do not depend on anything finer than a microsecond.
// clang-format off
constexpr const char* kCalendarFunctions[] = {
    "age", "century", "date_part", "date_sub", "date_trunc", "datepart", "datesub", "datetrunc",
    "day", "dayname", "dayofmonth", "dayofweek", "dayofyear", "decade", "epoch", "epoch_ms",
    "epoch_us", "era", "hour", "isfinite", "isinf", "isodow", "isoyear", "julian", "last_day",
    "microsecond", "millennium", "millisecond", "minute", "month", "monthname", "quarter", "second",
    "time_bucket", "timezone_hour", "timezone_minute", "week", "weekday", "weekofyear", "year",
    "yearweek"};
// clang-format on

int64_t NanosPastMicrosecond(Nanos time) { return (time.value % 1000 + 1000) % 1000; }

/// DuckDB's own cast rounds to the nearest microsecond, which may lie in the next day.
void FloorToMicros(const Vector& nanos, Vector& micros) {
  duckdb::UnaryExecutor::Execute<Nanos, Micros>(nanos, micros, [](Nanos time) {
    if (!time.IsFinite()) return Micros(time.value);
    return Micros(time.value / 1000 - (time.value % 1000 < 0 ? 1 : 0));
  });
}

/// Wraps an expression of nanoseconds in a call of kFloorToMicrosFunction.
ExpressionPtr Floored(duckdb::ClientContext& context, ExpressionPtr nanos) {
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(std::move(nanos));
  return duckdb::FunctionBinder(context).BindScalarFunction(
      duckdb::Identifier::DefaultSchema(), duckdb::Identifier(std::string(kFloorToMicrosFunction)),
      std::move(arguments));
}

/// Binds a call with nanosecond arguments as the same call on their whole microseconds.
ExpressionPtr BindOnMicros(duckdb::FunctionBindExpressionInput& input) {
  for (auto& argument : input.children) {
    const LogicalTypeId type = argument->GetReturnType().id();
    if (type != kZoned.nanos && type != kLocal.nanos) continue;
    argument = Floored(input.context, std::move(argument));
  }
  return duckdb::FunctionBinder(input.context)
      .BindScalarFunction(duckdb::Identifier::DefaultSchema(), input.bound_function.GetName(),
                          std::move(input.children));
}

/// If `side` casts a constant to nanoseconds that cannot hold it, such as the year 9999, returns a
/// cast of that constant to microseconds. Otherwise it returns null.
ExpressionPtr FarConstantInMicros(duckdb::ClientContext& context, const duckdb::Expression& side) {
  using duckdb::BoundCastExpression;
  const LogicalTypeId type = side.GetReturnType().id();
  duckdb::Value value;
  if ((type != kZoned.nanos && type != kLocal.nanos) || !BoundCastExpression::IsCast(side) ||
      !side.IsFoldable() || duckdb::ExpressionExecutor::TryEvaluateScalar(context, side, value)) {
    return nullptr;
  }
  return BoundCastExpression::AddCastToType(
      context, BoundCastExpression::Child(side.Cast<duckdb::BoundFunctionExpression>()).Copy(),
      type == kZoned.nanos ? kZoned.micros : kLocal.micros);
}

/// Makes each comparison with such a constant in microseconds. The other side's nanoseconds cannot
/// matter, since the constant lies beyond all of its finite values.
void CompareFarConstants(duckdb::ClientContext& context, ExpressionPtr& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(
      *expression, [&](ExpressionPtr& child) { CompareFarConstants(context, child); });
  if (!duckdb::BoundComparisonExpression::IsComparison(*expression)) return;
  auto& sides = expression->Cast<duckdb::BoundFunctionExpression>().GetChildrenMutable();
  ExpressionPtr left = FarConstantInMicros(context, *sides[0]);
  ExpressionPtr right = FarConstantInMicros(context, *sides[1]);
  if (!left && !right) return;
  expression = duckdb::BoundComparisonExpression::Create(
      expression->GetExpressionType(),
      left ? std::move(left) : Floored(context, std::move(sides[0])),
      right ? std::move(right) : Floored(context, std::move(sides[1])));
}

void RepairComparisons(duckdb::OptimizerExtensionInput& input,
                       duckdb::unique_ptr<duckdb::LogicalOperator>& step) {
  for (auto& child : step->children) RepairComparisons(input, child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      *step, [&](ExpressionPtr* each) { CompareFarConstants(input.context, *each); });
}

/// Returns the signature of `function` with nanoseconds in place of microseconds, or nothing if it
/// needs no such twin. Without a zone, a function of two timestamps gets none, because DuckDB would
/// then convert the other argument to nanoseconds, which may overflow.
std::optional<duckdb::FunctionSignature> SignatureForNanos(const ScalarFunction& function,
                                                           Precisions type) {
  duckdb::FunctionSignature signature = function.GetSignature();
  int changed = 0;
  for (duckdb::idx_t i = 0; i < signature.GetParameterCount(); ++i) {
    if (signature.GetParameter(i).GetType().id() != type.micros) continue;
    signature.GetParameter(i).SetType(type.nanos);
    ++changed;
  }
  if (changed == 0 || (changed > 1 && type.nanos == kLocal.nanos)) return std::nullopt;
  return signature;
}

bool SameParameters(const duckdb::FunctionSignature& a, const duckdb::FunctionSignature& b) {
  if (a.GetParameterCount() != b.GetParameterCount()) return false;
  for (duckdb::idx_t i = 0; i < a.GetParameterCount(); ++i) {
    if (a.GetParameter(i).GetType() != b.GetParameter(i).GetType()) return false;
  }
  return true;
}

/// Makes `time + interval`, `interval + time` or `time - interval` for nanoseconds from the
/// operator for microseconds. It shifts the microseconds, and then adds the nanoseconds back.
ScalarFunction ShiftOfNanos(ScalarFunction shift, duckdb::FunctionSignature signature,
                            Precisions type) {
  const duckdb::idx_t time = signature.GetParameter(0).GetType().id() == type.nanos ? 0 : 1;
  signature.SetReturnType(type.nanos);
  shift.GetSignature() = std::move(signature);
  shift.SetFunctionCallback(
      [time, type, shift_micros = shift.GetFunctionCallback()](
          duckdb::DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
        duckdb::vector<LogicalType> types = arguments.GetTypes();
        types[time] = type.micros;
        duckdb::DataChunk floored;
        floored.Initialize(duckdb::Allocator::DefaultAllocator(), types, arguments.size());
        FloorToMicros(arguments.data[time], floored.data[time]);
        floored.data[1 - time].Reference(arguments.data[1 - time]);
        floored.CheckCardinality(arguments.size());
        Vector shifted(type.micros, arguments.size());
        shift_micros(floored, state, shifted);
        duckdb::BinaryExecutor::Execute<Micros, Nanos, Nanos>(
            shifted, arguments.data[time], result, [type](Micros micros, Nanos original) {
              if (!original.IsFinite()) return original;
              Nanos sum;
              if (__builtin_mul_overflow(micros.value, 1000, &sum.value) ||
                  __builtin_add_overflow(sum.value, NanosPastMicrosecond(original), &sum.value) ||
                  !sum.IsFinite()) {
                throw duckdb::OutOfRangeException("the result is outside the range of %s",
                                                  LogicalType(type.nanos).ToString());
              }
              return sum;
            });
      });
  return shift;
}

void AddOverloadsForNanos(duckdb::ExtensionLoader& catalog, const char* name, Precisions type) {
  const bool is_operator = name == std::string_view("+") || name == std::string_view("-");
  const auto overloads = catalog.GetFunction(name).functions.functions;
  for (const auto& overload : overloads) {
    const std::optional<duckdb::FunctionSignature> signature = SignatureForNanos(*overload, type);
    const auto has_it = [&](const auto& other) {
      return SameParameters(*signature, other->GetSignature());
    };
    if (!signature || std::ranges::any_of(overloads, has_it)) continue;
    if (is_operator && signature->GetReturnType().id() == type.micros) {
      catalog.AddFunctionOverload(ShiftOfNanos(*overload, *signature, type));
      continue;
    }
    ScalarFunction forward(duckdb::Identifier(name), *signature, nullptr);
    forward.SetBindExpressionCallback(BindOnMicros);
    catalog.AddFunctionOverload(std::move(forward));
  }
}

/// A cast made of two of DuckDB's own, which have no state of their own while they run.
struct TwoStepCast final : duckdb::BoundCastData {
  TwoStepCast(duckdb::BoundCastInfo first_step, LogicalType type, duckdb::BoundCastInfo second_step)
      : first(std::move(first_step)), between(std::move(type)), second(std::move(second_step)) {}

  duckdb::unique_ptr<BoundCastData> Copy() const override {
    return duckdb::make_uniq<TwoStepCast>(first.Copy(), between, second.Copy());
  }

  static bool Run(Vector& source, Vector& result, duckdb::idx_t count,
                  duckdb::CastParameters& parameters) {
    const auto& steps = parameters.cast_data->Cast<TwoStepCast>();
    duckdb::CastParameters for_first(parameters, steps.first.GetCastData(), nullptr);
    duckdb::CastParameters for_second(parameters, steps.second.GetCastData(), nullptr);
    Vector halfway(steps.between, count);
    const bool first_fits = steps.first.Cast(source, halfway, count, for_first);
    return steps.second.Cast(halfway, result, count, for_second) && first_fits;
  }

  duckdb::BoundCastInfo first;
  LogicalType between;
  duckdb::BoundCastInfo second;
};

/// DuckDB has no cast from nanoseconds to seconds. This one rounds as its other casts do.
bool RoundNanosToSeconds(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
                         duckdb::CastParameters&) {
  constexpr int64_t kNanosInSecond = 1'000'000'000;
  duckdb::UnaryExecutor::Execute<int64_t, int64_t>(source, result, count, [](int64_t nanos) {
    if (nanos == INT64_MAX || nanos == -INT64_MAX) return nanos;
    return nanos / kNanosInSecond + nanos % kNanosInSecond / (kNanosInSecond / 2);
  });
  return true;
}

/// Binds a cast between TIMESTAMPTZ_NS and a type without a zone. Its first step applies the
/// session's time zone, and its second changes the unit.
duckdb::BoundCastInfo BindCastInZone(duckdb::BindCastInput& input, const LogicalType& source,
                                     const LogicalType& target) {
  const LogicalType between = source.id() == kNanos ? LogicalTypeId::TIMESTAMP_NS : kMicros;
  duckdb::BoundCastInfo change_unit = target.id() == LogicalTypeId::TIMESTAMP_SEC
                                          ? duckdb::BoundCastInfo(RoundNanosToSeconds)
                                          : input.GetCastFunction(between, target);
  return {TwoStepCast::Run, duckdb::make_uniq<TwoStepCast>(input.GetCastFunction(source, between),
                                                           between, std::move(change_unit))};
}

void AddCastsForNanos(duckdb::DatabaseInstance& database) {
  duckdb::CastFunctionSet& casts = duckdb::CastFunctionSet::Get(database);
  const auto cost = [&](LogicalTypeId from, LogicalTypeId to) {
    return duckdb::CastFunctionSet::ImplicitCastCost(database, from, to);
  };
  // A comparison with a TIMESTAMPTZ, such as now(), is then made in nanoseconds.
  duckdb::GetCastFunctionInput no_session;
  casts.RegisterCastFunction(kMicros, kNanos, casts.GetCastFunction(kMicros, kNanos, no_session),
                             cost(LogicalTypeId::TIMESTAMP, kNanos));
  for (const LogicalTypeId local : {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP_SEC,
                                    LogicalTypeId::TIMESTAMP_MS, LogicalTypeId::TIMESTAMP}) {
    casts.RegisterCastFunction(local, kNanos, BindCastInZone, cost(local, kNanos));
    if (local != kLocal.micros) {
      // A function must go on preferring TIMESTAMP for these, since nanoseconds end in 2262.
      casts.RegisterCastFunction(local, kLocal.nanos,
                                 casts.GetCastFunction(local, kLocal.nanos, no_session),
                                 cost(local, kLocal.micros) + 1);
    }
    if (local != LogicalTypeId::DATE) casts.RegisterCastFunction(kNanos, local, BindCastInZone);
  }
}

}  // namespace

void SupportNanoseconds(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader catalog(database, "hayfork");
  duckdb::ScalarFunctionSet floor(duckdb::Identifier{std::string(kFloorToMicrosFunction)});
  for (const Precisions type : {kZoned, kLocal}) {
    floor.AddFunction(
        ScalarFunction({LogicalType(type.nanos)}, type.micros,
                       [](duckdb::DataChunk& arguments, duckdb::ExpressionState&, Vector& result) {
                         FloorToMicros(arguments.data[0], result);
                       }));
    for (const char* name : kCalendarFunctions) AddOverloadsForNanos(catalog, name, type);
    for (const char* name : {"+", "-"}) AddOverloadsForNanos(catalog, name, type);
  }
  catalog.RegisterFunction(std::move(floor));
  AddCastsForNanos(database);
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = RepairComparisons;
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(database), extension);
}

}  // namespace hayfork
