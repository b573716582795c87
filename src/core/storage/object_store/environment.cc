#include "core/storage/object_store/environment.h"

#include <algorithm>
#include <cstdlib>

#include <arrow/util/uri.h>

#include "core/base/names.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

bool IsLoopback(std::string_view host) {
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos);
}

}  // namespace

std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

bool NamesServer(std::string_view list, const HttpServer& server) {
  // An entry may have the port or not, and an IPv6 address without one may have brackets or not.
  const std::string spellings[] = {"." + server.host, ".[" + server.host + "]",
                                   "." + server.AuthorityWithPort()};
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    if (entry == "*") return true;
    const size_t start = entry.find_first_not_of("*.");
    if (start == std::string_view::npos) continue;
    const std::string domain = "." + AsciiLower(entry.substr(start));
    if (std::ranges::any_of(spellings, [&](const auto& each) { return each.ends_with(domain); }))
      return true;
  }
  return false;
}

std::string ProxyFor(const std::string& endpoint) {
  arrow::util::Uri uri;
  if (!uri.Parse(endpoint).ok()) return "";
  const HttpServer server{uri.scheme() == "https", AsciiLower(uri.host()), uri.port()};
  if (IsLoopback(server.host) || NamesServer(FirstVariable({"no_proxy", "NO_PROXY"}), server))
    return "";
  const std::string proxy = server.uses_tls ? FirstVariable({"https_proxy", "HTTPS_PROXY"})
                                            : FirstVariable({"http_proxy", "HTTP_PROXY"});
  return proxy.empty() || !SchemeOf(proxy).empty() ? proxy : "http://" + proxy;
}

}  // namespace hayfork
