#include "core/storage/s3_options.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/storage/path.h"
#include "core/text/text_input.h"

namespace hayfork {
namespace {

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

/// AWS's config file, by "section/key", or "section/key/indented key". A file that cannot be opened
/// counts as empty, as it does for the SDK.
arrow::Result<std::map<std::string, std::string>> ReadAwsConfig() {
  std::string path = FirstVariable({"AWS_CONFIG_FILE"});
  if (path.empty()) path = FirstVariable({"HOME"}) + "/.aws/config";
  std::map<std::string, std::string> config;
  std::error_code ignored;
  const auto text = ReadTextFile(LocalFileSystem(), path, kMostSettingsBytes);
  if (text.status().IsInvalid() && std::filesystem::is_regular_file(path, ignored))
    return text.status();
  std::istringstream file(text.ValueOr(std::string()));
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

/// Arrow hides the SDK's own search, which would leave the requests of someone who has configured
/// an endpoint going to AWS.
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

std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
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
