#include "core/storage/s3_proxy.h"

#include <algorithm>

#include "core/base/names.h"
#include "core/storage/path.h"
#include "core/storage/s3_options.h"

namespace hayfork {
namespace {

struct Authority {
  std::string host;
  std::string_view port;
};

/// `host`, `host:port`, `[address]:port`, or a bare IPv6 address.
Authority ReadAuthority(std::string_view text) {
  std::string_view port;
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && colon > 0 &&
      (colon == text.find(':') || text[colon - 1] == ']')) {
    port = text.substr(colon + 1);
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  return {AsciiLower(text), port};
}

bool IsLoopback(std::string_view host) {
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos);
}

}  // namespace

bool NamesHost(std::string_view list, std::string_view host, std::string_view port) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    if (entry == "*") return true;
    const Authority named =
        ReadAuthority(entry.substr(std::min(entry.find_first_not_of("*."), entry.size())));
    if (named.host.empty() || (!named.port.empty() && named.port != port)) continue;
    if (host == named.host || host.ends_with("." + named.host)) return true;
  }
  return false;
}

std::string ProxyFor(std::string_view endpoint) {
  const bool is_secure = SchemeOf(endpoint) == "https";
  endpoint.remove_prefix(SchemeOf(endpoint).size() + 3);
  auto [host, port] = ReadAuthority(endpoint.substr(0, endpoint.find('/')));
  if (port.empty()) port = is_secure ? "443" : "80";
  if (IsLoopback(host) || NamesHost(FirstVariable({"no_proxy", "NO_PROXY"}), host, port)) return "";
  const std::string proxy = is_secure ? FirstVariable({"https_proxy", "HTTPS_PROXY"})
                                      : FirstVariable({"http_proxy", "HTTP_PROXY"});
  return proxy.empty() || !SchemeOf(proxy).empty() ? proxy : "http://" + proxy;
}

}  // namespace hayfork
