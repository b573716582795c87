// DuckDB has the type TIMESTAMPTZ_NS, but hardly a function that takes it, and some of its casts
// ignore the time zone. Everything here goes through the functions and casts of TIMESTAMPTZ.

#include <optional>

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using duckdb::Vector;
using Micros = duckdb::timestamp_tz_t;
using Nanos = duckdb::timestamp_tz_ns_t;

constexpr LogicalTypeId kMicros = LogicalTypeId::TIMESTAMP_TZ;
constexpr LogicalTypeId kNanos = LogicalTypeId::TIMESTAMP_TZ_NS;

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

/// Binds a call with TIMESTAMPTZ_NS arguments as the same call on their whole microseconds.
duckdb::unique_ptr<duckdb::Expression> BindOnMicros(duckdb::FunctionBindExpressionInput& input) {
  duckdb::FunctionBinder binder(input.context);
  const duckdb::Identifier schema = duckdb::Identifier::DefaultSchema();
  for (auto& argument : input.children) {
    if (argument->GetReturnType().id() != kNanos) continue;
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> nanos;
    nanos.push_back(std::move(argument));
    argument = binder.BindScalarFunction(
        schema, duckdb::Identifier(std::string(kFloorToMicrosFunction)), std::move(nanos));
  }
  return binder.BindScalarFunction(schema, input.bound_function.GetName(),
                                   std::move(input.children));
}

/// Returns the signature of `function` with TIMESTAMPTZ_NS for each TIMESTAMPTZ parameter, or
/// nothing if it has no such parameter.
std::optional<duckdb::FunctionSignature> SignatureForNanos(const ScalarFunction& function) {
  duckdb::FunctionSignature signature = function.GetSignature();
  bool changed = false;
  for (duckdb::idx_t i = 0; i < signature.GetParameterCount(); ++i) {
    if (signature.GetParameter(i).GetType().id() != kMicros) continue;
    signature.GetParameter(i).SetType(kNanos);
    changed = true;
  }
  return changed ? std::optional(signature) : std::nullopt;
}

/// Makes `time + interval`, `interval + time` or `time - interval` for TIMESTAMPTZ_NS from the
/// operator for TIMESTAMPTZ. It shifts the microseconds, and then adds the nanoseconds back.
ScalarFunction ShiftOfNanos(ScalarFunction shift, duckdb::FunctionSignature signature) {
  const duckdb::idx_t time = signature.GetParameter(0).GetType().id() == kNanos ? 0 : 1;
  signature.SetReturnType(kNanos);
  shift.GetSignature() = std::move(signature);
  shift.SetFunctionCallback([time, shift_micros = shift.GetFunctionCallback()](
                                duckdb::DataChunk& arguments, duckdb::ExpressionState& state,
                                Vector& result) {
    duckdb::vector<LogicalType> types = arguments.GetTypes();
    types[time] = kMicros;
    duckdb::DataChunk floored;
    floored.Initialize(duckdb::Allocator::DefaultAllocator(), types, arguments.size());
    FloorToMicros(arguments.data[time], floored.data[time]);
    floored.data[1 - time].Reference(arguments.data[1 - time]);
    floored.CheckCardinality(arguments.size());
    Vector shifted(kMicros, arguments.size());
    shift_micros(floored, state, shifted);
    duckdb::BinaryExecutor::Execute<Micros, Nanos, Nanos>(
        shifted, arguments.data[time], result, [](Micros micros, Nanos original) {
          if (!original.IsFinite()) return original;
          Nanos sum;
          if (__builtin_mul_overflow(micros.value, 1000, &sum.value) ||
              __builtin_add_overflow(sum.value, NanosPastMicrosecond(original), &sum.value) ||
              !sum.IsFinite()) {
            throw duckdb::OutOfRangeException("the result is outside the range of TIMESTAMPTZ_NS");
          }
          return sum;
        });
  });
  return shift;
}

void AddOverloadsForNanos(duckdb::ExtensionLoader& catalog, const char* name) {
  const bool is_operator = name == std::string_view("+") || name == std::string_view("-");
  const auto overloads = catalog.GetFunction(name).functions.functions;
  for (const auto& overload : overloads) {
    const std::optional<duckdb::FunctionSignature> signature = SignatureForNanos(*overload);
    if (!signature) continue;
    if (is_operator && signature->GetReturnType().id() == kMicros) {
      catalog.AddFunctionOverload(ShiftOfNanos(*overload, *signature));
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

/// Binds a cast between TIMESTAMPTZ_NS and a type without a zone. Its first step applies the
/// session's time zone, and its second changes the unit.
duckdb::BoundCastInfo BindCastInZone(duckdb::BindCastInput& input, const LogicalType& source,
                                     const LogicalType& target) {
  const LogicalType between = source.id() == kNanos ? LogicalTypeId::TIMESTAMP_NS : kMicros;
  return {TwoStepCast::Run,
          duckdb::make_uniq<TwoStepCast>(input.GetCastFunction(source, between), between,
                                         input.GetCastFunction(between, target))};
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
    if (local != LogicalTypeId::DATE) casts.RegisterCastFunction(kNanos, local, BindCastInZone);
  }
}

}  // namespace

void SupportZonedNanoseconds(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader catalog(database, "hayfork");
  catalog.RegisterFunction(ScalarFunction(
      duckdb::Identifier(std::string(kFloorToMicrosFunction)), {LogicalType(kNanos)}, kMicros,
      [](duckdb::DataChunk& arguments, duckdb::ExpressionState&, Vector& result) {
        FloorToMicros(arguments.data[0], result);
      }));
  for (const char* name : kCalendarFunctions) AddOverloadsForNanos(catalog, name);
  for (const char* name : {"+", "-"}) AddOverloadsForNanos(catalog, name);
  AddCastsForNanos(database);
}

}  // namespace hayfork
