#include "property/oracle.h"

#include <duckdb_cpp.hpp>

#include "support/answer.h"

namespace hayfork::property {
namespace {

namespace duck = duckdb::cxx;

duck::Value Convert(duck::Factory& factory, const Value& value) {
  const Value::Content& content = value.content();
  if (const auto* integer = std::get_if<int64_t>(&content)) {
    // An integer parameter has the type that the literal would.
    if (!std::in_range<int32_t>(*integer)) return duck::Value::Create(factory, *integer);
    return duck::Value::Create(factory, static_cast<int32_t>(*integer));
  }
  if (const auto* real = std::get_if<double>(&content)) return duck::Value::Create(factory, *real);
  return duck::Value::Create(factory, duck::varchar_t(std::get<std::string>(content)));
}

}  // namespace

struct Oracle::State {
  duck::Instance instance{":memory:"};
  duck::Connection connection = instance.Connect();
};

Oracle::Oracle() : state_(std::make_unique<State>()) {
  for (const char* sql : {"SET autoinstall_known_extensions = false", "SET threads = 1",
                          "SET TimeZone = 'UTC'", "PRAGMA disable_optimizer"}) {
    state_->connection.Execute(sql).Drain();
  }
}

Oracle::~Oracle() = default;

arrow::Result<std::vector<std::string>> Oracle::Ask(const std::string& sql,
                                                    std::span<const Value> parameters) try {
  duck::Connection& connection = state_->connection;
  std::vector<duck::Value> values;
  for (const Value& value : parameters) values.push_back(Convert(connection.GetFactory(), value));
  duck::QueryResult result = connection.Execute(connection.ParseSQL(sql).Next(), values);

  std::vector<std::string> rows;
  while (const duck::DataChunk chunk = result.FetchChunk()) {
    for (duck::idx_t row = 0; row < chunk.GetRowCount(); ++row) {
      std::vector<std::optional<std::string>> texts(chunk.GetVectorCount());
      for (duck::idx_t column = 0; column < texts.size(); ++column) {
        const duck::Value value = chunk.GetVector(column).GetValue(row);
        if (!value.IsNull()) texts[column] = value.ToText();
      }
      rows.push_back(JoinValues(texts));
    }
  }
  return rows;
} catch (const duck::Exception& error) {
  return arrow::Status::Invalid(error.what());
}

}  // namespace hayfork::property
