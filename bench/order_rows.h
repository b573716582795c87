// The orders as plain rows: what SQLite is filled from, and probes are drawn from.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork::bench {

/// The strings point into the table that the row came from.
struct Order {
  int64_t order_id = 0;
  int64_t customer_id = 0;
  std::string_view email;
  std::string_view region;
  int64_t seq = 0;
  std::string_view status;
  int64_t cents = 0;
  int64_t created_at = 0;
};

/// A row's checksum, in which every byte of every value counts.
inline uint64_t Checksum(const Order& order) {
  const std::hash<std::string_view> hash;
  uint64_t sum = hash(order.email) + 3 * hash(order.region) + 5 * hash(order.status);
  for (int64_t number :
       {order.order_id, order.customer_id, order.seq, order.cents, order.created_at}) {
    sum = sum * 0x9E3779B97F4A7C15 + static_cast<uint64_t>(number);
  }
  return sum;
}

/// A value that a query looks for.
using Probe = std::variant<int64_t, std::string>;

arrow::Result<std::shared_ptr<arrow::Table>> ReadParquet(const std::string& file);

arrow::Result<std::vector<Order>> OrderRows(const arrow::Table& table);

}  // namespace hayfork::bench
