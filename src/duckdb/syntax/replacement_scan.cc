// DuckDB's public API takes a view only as text, whereas a view's tree has been checked and edited.

#include <utility>

#include <duckdb/function/replacement_scan.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include "duckdb/scan_function.h"
#include "duckdb/syntax/parse.h"
#include "duckdb/syntax/tree.h"

namespace hayfork {
namespace {

struct Replacer final : duckdb::ReplacementScanData {
  Replacer(DuckConnection& used, DuckInstance& owner) : connection(used), instance(owner) {}

  duckdb::unique_ptr<duckdb::TableRef> Replace(const duckdb::QualifiedName& name) {
    std::vector<std::string> parts;
    for (const duckdb::Identifier& part : name.Path()) {
      if (!part.empty() || &part == &name.Path().back()) parts.push_back(part.GetIdentifierName());
    }
    std::optional<Source> source = OrThrow(connection.host->Resolve(parts));
    if (!source) return nullptr;
    if (source->is_view()) {
      duckdb::SQLStatement& view = source->parsed_view->tree().root();
      if (view.type != duckdb::StatementType::SELECT_STATEMENT)
        OrThrow(Invalid("a view must be one SELECT"));
      auto select = duckdb::make_uniq<duckdb::SelectStatement>();
      select->node = std::move(view.Cast<duckdb::SelectStatement>().node);
      return duckdb::make_uniq<duckdb::SubqueryRef>(std::move(select),
                                                    duckdb::Identifier(source->name));
    }
    duckdb::vector<duckdb::unique_ptr<duckdb::ParsedExpression>> arguments;
    arguments.push_back(duckdb::ConstantExpression::FromValue(
        duckdb::Value::BIGINT(instance.AddHandle(connection, *std::move(source)))));
    auto call = duckdb::make_uniq<duckdb::TableFunctionRef>();
    call->function = duckdb::make_uniq<duckdb::FunctionExpression>(
        duckdb::Identifier(kScanFunction), std::move(arguments));
    return call;
  }

  DuckConnection& connection;
  DuckInstance& instance;
};

duckdb::unique_ptr<duckdb::TableRef> ReplaceTable(
    duckdb::ClientContext& /*context*/, duckdb::ReplacementScanInput& input,
    duckdb::optional_ptr<duckdb::ReplacementScanData> data) {
  try {
    return static_cast<Replacer&>(*data).Replace(input.name);
  } catch (const duck::Exception& error) {
    // The binder knows only the exceptions of the internal API.
    duckdb::capiv2::CV2ErrorInfo{static_cast<DUCKDB_V2_ERROR>(error.GetCode()), error.what()}
        .ThrowAsException();
  }
}

}  // namespace

void RegisterReplacementScan(DuckConnection& connection, DuckInstance& instance) {
  Unwrap<duckdb_v2_connection_handle>(connection.connection)
      ->context->config.replacement_scans.push_back(
          duckdb::make_shared_ptr<duckdb::ReplacementScan>(
              ReplaceTable, duckdb::make_uniq<Replacer>(connection, instance)));
}

}  // namespace hayfork
