#include "core/predicate/ip_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <memory>

namespace hayfork {
namespace {

constexpr int kAddressBits = 128;
constexpr int kIpv4Bits = 32;

bool IsIpv6Text(std::string_view text) { return text.find(':') != std::string_view::npos; }

/// Refuses the spellings that only some systems' inet_pton accepts, so that an index which was
/// built on one system holds on another.
bool IsPortableAddress(std::string_view text) {
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ':';
    if ((c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F')) continue;
    if ((c != '.' && c != ':') || i - start > 4) return false;
    const bool is_decimal = c == '.' || (start > 0 && text[start - 1] == '.');
    if (is_decimal && (i == start || (i - start > 1 && text[start] == '0'))) return false;
    start = i + 1;
  }
  return true;
}

}  // namespace

std::optional<IpAddress> ParseIpAddress(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || !IsPortableAddress(text)) return std::nullopt;
  std::ranges::copy(text, terminated.begin());
  IpAddress address{};
  address[10] = address[11] = 0xFF;
  const int parsed = IsIpv6Text(text) ? inet_pton(AF_INET6, terminated.data(), address.data())
                                      : inet_pton(AF_INET, terminated.data(), &address[12]);
  return parsed == 1 ? std::optional(address) : std::nullopt;
}

std::optional<IpNetwork> ParseIpNetwork(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> address = ParseIpAddress(text.substr(0, slash));
  if (!address) return std::nullopt;
  IpNetwork network{*address, *address};
  if (slash == std::string_view::npos) return network;

  const unsigned width = IsIpv6Text(text) ? kAddressBits : kIpv4Bits;
  unsigned length = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(text.data() + slash + 1, last, length);
  if (error != std::errc() || end != last || length > width) return std::nullopt;
  int free_bits = static_cast<int>(width - length);
  for (size_t i = address->size(); i > 0 && free_bits > 0; --i, free_bits -= 8) {
    const auto mask = static_cast<uint8_t>((1U << std::min(free_bits, 8)) - 1);
    network.first[i - 1] &= static_cast<uint8_t>(~mask);
    network.last[i - 1] |= mask;
  }
  return network;
}

}  // namespace hayfork
