#include "duckdb/functions/ip_functions.h"

#include <duckdb/common/types/uuid.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "core/predicate/ip_address.h"
#include "duckdb/repairs/unwrap.h"

namespace hayfork {
namespace {

using duckdb::string_t;

std::string_view ViewOf(const string_t& text) { return {text.GetData(), text.GetSize()}; }

IpNetwork NetworkOrThrow(std::string_view text) {
  if (const std::optional<IpNetwork> network = ParseIpNetwork(text)) return *network;
  throw duckdb::InvalidInputException(
      "ip_in: '%s' is not a network; write one such as '10.0.0.0/8' or '2001:db8::/32'",
      std::string(text));
}

void Ip(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  duckdb::UnaryExecutor::Execute<string_t, duckdb::hugeint_t>(
      arguments.data[0], result, [](string_t text) -> duckdb::optional<duckdb::hugeint_t> {
        const std::optional<IpAddress> address = ParseIpAddress(ViewOf(text));
        if (!address) return {};
        return duckdb::BaseUUID::FromBlob(address->data());
      });
}

void IpIn(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  // The network is nearly always that of the row before.
  std::optional<std::string> written;
  IpNetwork network{};
  duckdb::BinaryExecutor::Execute<string_t, string_t, bool>(
      arguments.data[0], arguments.data[1], result,
      [&](string_t text, string_t network_text) -> duckdb::optional<bool> {
        if (written != ViewOf(network_text)) {
          network = NetworkOrThrow(written.emplace(ViewOf(network_text)));
        }
        const std::optional<IpAddress> address = ParseIpAddress(ViewOf(text));
        if (!address) return {};
        return network.first <= *address && *address <= network.last;
      });
}

/// Fails on a malformed constant network, even if no row would reach the function.
duckdb::unique_ptr<duckdb::FunctionData> BindIpIn(duckdb::BindScalarFunctionInput& input) {
  const auto network = input.TryGetConstant(duckdb::idx_t{1});
  if (network && !network->IsNull()) NetworkOrThrow(network->ToString());
  return nullptr;
}

}  // namespace

void RegisterIpFunctions(duck::Connection& connection) {
  using duckdb::LogicalType;
  duckdb::ExtensionLoader catalog(*Unwrap<duckdb_v2_connection_handle>(connection)->context->db,
                                  "hayfork");
  using Types = duckdb::vector<LogicalType>;
  const LogicalType text(duckdb::LogicalTypeId::VARCHAR);
  catalog.RegisterFunction(
      duckdb::ScalarFunction(duckdb::Identifier("ip"), Types{text}, LogicalType::UUID, Ip));
  duckdb::ScalarFunction ip_in(duckdb::Identifier("ip_in"), Types{text, text}, LogicalType::BOOLEAN,
                               IpIn, BindIpIn);
  ip_in.SetFallible();
  catalog.RegisterFunction(std::move(ip_in));
}

}  // namespace hayfork
