#include "duckdb/keys_function.h"

#include "sql/rewrite/key_subqueries.h"

namespace hayfork {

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

}  // namespace hayfork
