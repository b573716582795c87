#include "duckdb/keys_function.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/predicate/column_view.h"
#include "duckdb/query_host.h"

namespace hayfork {
namespace {

/// The count that a number's key stands for. Not for kUnsignedWide.
Int128 CountOfKey(std::string_view key, const KeyType& type) {
  const bool is_signed = type.form == KeyType::kWord || type.form == KeyType::kWide;
  const uint64_t high = LoadWord(key.data()) ^ (is_signed ? kSignBit : 0);
  if (type.is_word()) return is_signed ? Int128{static_cast<int64_t>(high)} : Int128{high};
  return static_cast<Int128>(UInt128{high} << 64 | LoadWord(key.substr(sizeof(high)).data()));
}

}  // namespace

void RegisterKeysFunction(duck::Connection& connection) {
  duck::Factory& factory = connection.GetFactory();
  auto function = duck::ScalarFunction::Create(factory);
  function.GetSignature()
      .AddParameter("value", factory.CreateType(duck::LogicalTypeId::ANY))
      .AddParameter("keys", factory.CreateType(duck::LogicalTypeId::BIGINT))
      .SetReturnType(factory.CreateType(duck::LogicalTypeId::BOOLEAN));
  function.SetName(std::string(kKeysFunction))
      .SetFallibility(duck::FunctionFallibility::INFALLIBLE)
      .SetExecCallback([](duck::ScalarFunction::ExecInput& input) {
        input.GetResult().MakeConstant(duck::Value::Create(input.GetContext().GetFactory(), true),
                                       input.GetRowCount());
      });
  connection.Register(function);
}

Predicate IsAmongKeys(const FieldRef& field, const KeyType& type,
                      const arrow::RecordBatchVector& keys) {
  std::vector<Key> wanted;
  for (const auto& batch : keys) {
    const KeyType given = KeyTypeOf(*batch->column(0)->type()).value_or(KeyType{});
    // DuckDB compares a signed with an unsigned HUGEINT, or decimals that are too long, as doubles.
    const bool whole_numbers = given.family == KeyType::kNumber &&
                               type.family == KeyType::kNumber && given.scale == 0 &&
                               type.scale == 0 && given.form != KeyType::kUnsignedWide &&
                               type.form != KeyType::kUnsignedWide;
    if (!given.SameKeys(type) && !whole_numbers) return Predicate::Unknown();
    const ColumnView values(*batch->column_data(0));
    KeyBuffer buffer;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (values.IsNull(row)) continue;
      const std::string_view key = values.KeyAt(row, buffer);
      if (given.SameKeys(type)) {
        wanted.emplace_back(key);
      } else if (std::optional<Key> own = CountKey(CountOfKey(key, given), type)) {
        wanted.push_back(*std::move(own));
      }
    }
  }
  return Predicate::Approximate(
      wanted.empty() ? Predicate::False() : Predicate::In(field, std::move(wanted)),
      Predicate::True());
}

}  // namespace hayfork
