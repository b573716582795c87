// Reaches from DuckDB's public C++ API to the internal objects behind it.

#pragma once

#include <duckdb/main/capi_v2/capi_v2_internal.hpp>
#include <duckdb_cpp.hpp>

namespace hayfork {

/// Tells a wrapper of the C++ API which C handle it holds.
template <typename Handle>
struct HoldsHandle {
  using handle = Handle;
};

/// Returns a pointer to DuckDB's own object behind a wrapper of its C++ API.
template <typename Handle>
auto Unwrap(const auto& wrapper) {
  return duckdb::capiv2::Convert(wrapper.template handle<HoldsHandle<Handle>>());
}

}  // namespace hayfork
