#include "duckdb/top_n_observer.h"

#include <atomic>
#include <vector>

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "duckdb/constant.h"

namespace hayfork {
namespace {

/// Values of the rarer types are read one by one, which is slow, so only this many more than are
/// wanted.
constexpr int64_t kMostSlowValues = 65536;

struct Observer {
  /// Null if the argument is not of the sort key's type.
  std::shared_ptr<FirstRows> wanted;
  duck::LogicalTypeId type;
  std::shared_ptr<std::atomic<int64_t>> slow_values = std::make_shared<std::atomic<int64_t>>();
};

void BindObserver(duck::ScalarFunction::BindInput& input) {
  const Source source = input.GetUserData<DuckInstance*>()
                            ->FindHandle(input.GetConstantArgument(1).Get<int64_t>())
                            .source;
  const duck::LogicalType type = input.GetArgType(0);
  Observer observer{.type = type.GetTypeId()};
  if (source.first_rows && !source.first_rows->order().empty()) {
    const std::optional<KeyType> given = KeyTypeOf(type);
    const std::optional<KeyType> sorted = KeyTypeOf(
        *FieldType(*source.definition().schema, source.first_rows->order().front().field));
    if (given && sorted && given->SameKeys(*sorted)) observer.wanted = source.first_rows;
  }
  input.SetBindData<Observer>(std::move(observer));
}

/// `key_of(row, element)` is for rows that are not NULL.
template <typename KeyOf>
void ObserveRows(FirstRows& wanted, const duck::VectorView& view, duck::idx_t count, KeyOf key_of) {
  // A blob is its own key.
  arrow::BinaryBuilder keys;
  for (duck::idx_t row = 0; row < count; ++row) {
    if (!(view.IsValid(row) ? keys.Append(key_of(row, view.SelAt(row))) : keys.AppendNull()).ok())
      return;
  }
  const auto array = keys.Finish();
  if (!array.ok()) return;
  wanted.Observe(*arrow::RecordBatch::Make(arrow::schema({arrow::field("", arrow::binary())}),
                                           (*array)->length(), {*array}));
}

void ObserveValues(const Observer& observer, const duck::Vector& values, duck::idx_t count) {
  using enum duck::LogicalTypeId;
  FirstRows& wanted = *observer.wanted;
  const duck::VectorView view = values.GetView();
  // clang-format off
  switch (observer.type) {
    case BIGINT: case TIMESTAMP: case TIMESTAMP_SEC: case TIMESTAMP_MS: case TIMESTAMP_NS: case TIMESTAMP_TZ: case TIMESTAMP_TZ_NS:
      return ObserveRows(wanted, view, count, [&](auto, auto at) { return WordKey(SignedWord(view.Data<int64_t>()[at])); });
    case INTEGER: case DATE:
      return ObserveRows(wanted, view, count, [&](auto, auto at) { return WordKey(SignedWord(view.Data<int32_t>()[at])); });
    default:
      if (observer.slow_values->fetch_add(static_cast<int64_t>(count)) > wanted.count() + kMostSlowValues) return;
      return ObserveRows(wanted, view, count, [&](auto row, auto) { return ReadConstant(values.GetValue(row))->key; });
  }
  // clang-format on
}

void Observe(duck::ScalarFunction::ExecInput& input) {
  const auto& observer = input.GetBindData<Observer>();
  if (observer.wanted) ObserveValues(observer, input.GetArg(0), input.GetRowCount());
  input.GetResult().MakeConstant(duck::Value::Create(input.GetContext().GetFactory(), true),
                                 input.GetRowCount());
}

}  // namespace

void RegisterTopNObserver(duck::Connection& connection, DuckInstance& instance) {
  duck::Factory& factory = connection.GetFactory();
  auto function = duck::ScalarFunction::Create(factory);
  function.GetSignature()
      .AddParameter("value", factory.CreateType(duck::LogicalTypeId::ANY))
      .AddParameter("handle", factory.CreateType(duck::LogicalTypeId::BIGINT))
      .SetReturnType(factory.CreateType(duck::LogicalTypeId::BOOLEAN));
  function.SetName(std::string(kTopNObserver))
      .SetUserData<DuckInstance*>(&instance)
      .SetStability(duck::FunctionStability::VOLATILE)
      .SetNullHandling(duck::FunctionNullHandling::SPECIAL)
      .SetBindCallback(BindObserver)
      .SetExecCallback(Observe);
  connection.Register(function);
}

}  // namespace hayfork
