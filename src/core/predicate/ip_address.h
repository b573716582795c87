// Parses IP addresses and networks, for the SQL functions `ip` and `ip_in` and for indexes alike.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hayfork {

/// An IPv6 address in network byte order. The IPv4 address a.b.c.d is held as ::ffff:a.b.c.d.
using IpAddress = std::array<uint8_t, 16>;

/// The addresses from `first` to `last`, inclusive.
struct IpNetwork {
  IpAddress first;
  IpAddress last;
};

/// Returns nothing unless all of `text` is an address. It may have no blanks, port or zone, and no
/// decimal part with a leading zero. Indexes store the results, so these rules must not change.
std::optional<IpAddress> ParseIpAddress(std::string_view text);

/// Parses `address/length`, or a single address. The address's bits after the prefix are ignored.
std::optional<IpNetwork> ParseIpNetwork(std::string_view text);

/// Returns the bytes of `address`, which are also its key.
inline std::string_view BytesOfAddress(const IpAddress& address) {
  return {reinterpret_cast<const char*>(address.data()), address.size()};
}

}  // namespace hayfork
