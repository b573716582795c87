#include "duckdb/arguments.h"

#include <arrow/api.h>
#include <arrow/util/utf8.h>

#include "duckdb/scan_function.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

class ArgumentMaker {
 public:
  ArgumentMaker(DuckConnection& connection, DuckInstance& instance)
      : factory_(connection.connection.GetFactory()), instance_(instance) {}

  duck::Value operator()(std::monostate) const {
    return duck::Value::CreateNull(factory_, factory_.ParseType("\"NULL\""));
  }
  duck::Value operator()(bool flag) const { return duck::Value::Create(factory_, flag); }
  duck::Value operator()(uint64_t number) const { return duck::Value::Create(factory_, number); }
  duck::Value operator()(double number) const { return duck::Value::Create(factory_, number); }

  /// Typed as a literal would be, since many functions take no BIGINT.
  duck::Value operator()(int64_t number) const {
    if (!std::in_range<int32_t>(number)) return duck::Value::Create(factory_, number);
    return duck::Value::Create(factory_, static_cast<int32_t>(number));
  }

  duck::Value operator()(const std::string& text) const {
    arrow::util::InitializeUTF8();
    if (text.size() > INT32_MAX || !arrow::util::ValidateUTF8(text)) {
      OrThrow(
          Invalid("a text parameter must be UTF-8 and under 2 GiB; give bytes as a BinaryScalar"));
    }
    return duck::Value::Create(factory_, duck::varchar_t(std::string_view(text)));
  }

  /// Goes the way that a table's values go, which serves every type and agrees with them.
  duck::Value operator()(const std::shared_ptr<arrow::Scalar>& scalar) const {
    if (scalar->type->id() == arrow::Type::NA) return (*this)(std::monostate());
    OrThrow(scalar->ValidateFull());
    if (scalar->is_valid && arrow::is_list(scalar->type->id())) {
      const arrow::Array& elements = *static_cast<const arrow::BaseListScalar&>(*scalar).value;
      if (elements.type_id() == arrow::Type::NA) return ListOfNulls(elements.length());
    }
    const auto batch =
        arrow::RecordBatch::Make(arrow::schema({arrow::field("value", scalar->type)}), 1,
                                 {OrThrow(arrow::MakeArrayFromScalar(*scalar, 1))});
    const DuckInstance::Lease lease = instance_.Connect();
    const int64_t handle = instance_.AddHandle(*lease, {.table = OrThrow(MemoryTableOf(*batch))});
    duck::QueryResult result =
        lease->connection.Execute(fmt::format("FROM {}({})", kScanFunction, handle));
    return result.FetchChunk().GetVector(0).GetValue(0);
  }

 private:
  /// Like `[]` and `[NULL]`, it fits a value of any type. In a table it would hold INTEGERs.
  duck::Value ListOfNulls(int64_t count) const {
    if (count == 0) return duck::Value::CreateList(factory_, factory_.ParseType("\"NULL\""));
    std::vector<duck::Value> nulls;
    nulls.reserve(count);
    while (std::ssize(nulls) < count) nulls.push_back((*this)(std::monostate()));
    return duck::Value::CreateList(factory_, nulls);
  }

  duck::Factory& factory_;
  DuckInstance& instance_;
};

}  // namespace

std::vector<duck::NamedParam> ArgumentsFor(const duck::SqlStatement& statement,
                                           DuckConnection& connection, DuckInstance& instance) {
  const ArgumentMaker maker(connection, instance);
  std::vector<duck::NamedParam> arguments;
  for (std::string_view written : statement.GetParameterNames()) {
    std::string number(written);
    const std::span<const Value> parameters = connection.host->parameters();
    const size_t place = std::stoul(number) - 1;
    if (place >= parameters.size()) OrThrow(Invalid("parameter ${} is given no value", number));
    const Value& value = parameters[place];
    arguments.push_back({std::move(number), std::visit(maker, value.content())});
  }
  return arguments;
}

}  // namespace hayfork
