#include "core/storage/object_store/s3/s3_options.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>
#include <sstream>

#include <arrow/buffer.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/units.h"
#include "core/storage/file_system.h"
#include "core/storage/object_store/environment.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

/// Sets `field` to the choice that `value` names, in any case.
template <typename T>
arrow::Status Choose(std::string_view value,
                     std::initializer_list<std::pair<std::string_view, T>> choices, T& field) {
  for (const auto& [word, choice] : choices) {
    if (!SameName(word, value)) continue;
    field = choice;
    return arrow::Status::OK();
  }
  return Invalid("\"{}\" is not one of {}", value, fmt::join(std::views::keys(choices), ", "));
}

/// Returns the entries of AWS's config file by "section/key", or by "section/key/indented key". A
/// file that cannot be opened counts as empty, as it does for the SDK.
arrow::Result<std::map<std::string, std::string>> ReadAwsConfig() {
  std::string path = FirstVariable({"AWS_CONFIG_FILE"});
  if (path.empty()) path = FirstVariable({"HOME"}) + "/.aws/config";
  std::map<std::string, std::string> config;
  IoCounters counters;
  const auto opened = LocalFileSystem().Open(path, counters);
  if (!opened.ok()) return config;
  const int64_t size = (*opened)->info().size;
  if (size > kMostSettingsBytes) {
    return Invalid("{}: the file is larger than the limit of {} MiB", path,
                   kMostSettingsBytes >> 20);
  }
  ARROW_ASSIGN_OR_RAISE(const auto bytes, (*opened)->Read({0, size}, counters));
  std::string text = bytes->ToString();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // No setting would be found in UTF-16, and the requests would then go to AWS.
  if (text.find('\0') != std::string::npos)
    return Invalid("{}: the file is not UTF-8; save it as UTF-8", path);
  std::istringstream file(text);
  std::string section;
  std::string group;
  for (std::string raw; std::getline(file, raw);) {
    const std::string line = Trimmed(raw.substr(0, std::min(raw.find(" #"), raw.find(" ;"))));
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      section = Trimmed(line.substr(1, line.find(']') - 1));
      if (section == "default") section = "profile default";
      group.clear();
    } else if (equals != std::string::npos && !line.starts_with('#') && !line.starts_with(';')) {
      if (raw.front() != ' ' && raw.front() != '\t') group.clear();
      const std::string key = Trimmed(line.substr(0, equals));
      const std::string value = Trimmed(line.substr(equals + 1));
      config[fmt::format("{}/{}{}", section, group, key)] = value;
      if (value.empty() && group.empty()) group = key + "/";
    }
  }
  return config;
}

/// Finds the endpoint that AWS's variables or profile name. Arrow turns off the SDK's own search,
/// so without this the requests of a user who has configured an endpoint would go to AWS.
arrow::Result<std::string> ConfiguredEndpoint() {
  if (SameName(FirstVariable({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}), "true"))
    return std::string();
  std::string endpoint = FirstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!endpoint.empty()) return endpoint;
  ARROW_ASSIGN_OR_RAISE(auto config, ReadAwsConfig());
  const std::string name = FirstVariable({"AWS_DEFAULT_PROFILE", "AWS_PROFILE"});
  const std::string profile = fmt::format("profile {}/", name.empty() ? "default" : name);
  if (SameName(config[profile + "ignore_configured_endpoint_urls"], "true")) return std::string();
  endpoint = config[fmt::format("services {}/s3/endpoint_url", config[profile + "services"])];
  return endpoint.empty() ? config[profile + "endpoint_url"] : endpoint;
}

arrow::Status ResolveEndpoint(S3Options& options) {
  if (options.endpoint.empty()) {
    ARROW_ASSIGN_OR_RAISE(options.endpoint, ConfiguredEndpoint());
    options.allow_http = true;
  }
  std::string& endpoint = options.endpoint;
  if (endpoint.empty()) return arrow::Status::OK();
  if (endpoint.find('@') != std::string::npos) {
    return Invalid("the S3 endpoint cannot hold a password; use s3_key and s3_secret");
  }
  if (SchemeOf(endpoint).empty()) endpoint.insert(0, "https://");
  const std::string scheme = AsciiLower(SchemeOf(endpoint));
  std::string host = endpoint.substr(scheme.size() + 3);
  while (host.ends_with('/')) host.pop_back();
  if ((scheme != "http" && scheme != "https") || host.empty()) {
    return Invalid("the S3 endpoint \"{}\" is not like https://host:port", endpoint);
  }
  if (scheme == "http" && !options.allow_http) {
    return Invalid("the S3 endpoint \"{}\" is not encrypted; use https, or set allow_http to true",
                   endpoint);
  }
  endpoint = fmt::format("{}://{}", scheme, host);
  return arrow::Status::OK();
}

}  // namespace

arrow::Status S3Options::Set(std::string_view name, const std::string& value) {
  if (name == "s3_region") region = value;
  if (name == "s3_endpoint") endpoint = value;
  if (name == "s3_key") key = value;
  if (name == "s3_secret") secret = value;
  if (name == "s3_session_token") session_token = value;
  if (name == "s3_auth") {
    return Choose(value,
                  {{"public", Auth::kPublic}, {"key", Auth::kKey}, {"iam_role", Auth::kIamRole}},
                  auth);
  }
  if (name == "s3_url_style")
    return Choose(value, {{"path", false}, {"vhost", true}}, virtual_hosts);
  if (name == "allow_http") return Choose(value, {{"true", true}, {"false", false}}, allow_http);
  if (name == "s3_iam_role_source" && !SameName(value, "auto")) {
    return arrow::Status::NotImplemented(
        "\"", value,
        "\" is not supported; remove it to use AWS's whole chain of credentials, or set s3_auth to "
        "key");
  }
  if (name == "client_timeout") {
    const auto time = ParseDuration(value);
    if (!time || *time > std::chrono::days(1))
      return Invalid("expected a time of up to a day, such as 30s, 500ms or 2m");
    timeout_ms = time->count();
  }
  return arrow::Status::OK();
}

std::string S3Options::Proxy() const {
  if (!endpoint.empty()) return ProxyFor(endpoint);
  return ProxyFor(fmt::format("https://s3.{}{}amazonaws.com", region, region.empty() ? "" : "."));
}

arrow::Result<S3Options> ResolveS3Options(S3Options options) {
  using Auth = S3Options::Auth;
  if (options.auth == Auth::kAuto) {
    options.auth = options.key.empty() && options.secret.empty() ? Auth::kIamRole : Auth::kKey;
  }
  if (options.auth == Auth::kKey && (options.key.empty() || options.secret.empty())) {
    return Invalid("signing in to S3 with a key takes both s3_key and s3_secret");
  }
  ARROW_RETURN_NOT_OK(ResolveEndpoint(options));
  // If this finds nothing, the SDK looks in the profile.
  if (options.region.empty()) options.region = FirstVariable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (options.max_attempts <= 0) {
    constexpr int kUsualAttempts = 8;
    const std::string text = FirstVariable({"AWS_MAX_ATTEMPTS"});
    std::from_chars(text.data(), text.data() + text.size(), options.max_attempts);
    if (options.max_attempts <= 0) options.max_attempts = kUsualAttempts;
  }
  return options;
}

}  // namespace hayfork
