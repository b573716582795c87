#include "core/storage/object_store/s3/s3_call.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <sstream>

#include <arrow/util/uri.h>
#include <arrow/util/value_parsing.h>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "core/base/error.h"

namespace hayfork {
namespace {

using Sha256 = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* BytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string HexOf(const Sha256& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

std::string HexHashOf(const std::string& text) {
  Sha256 digest{};
  SHA256(BytesOf(text), text.size(), digest.data());
  return HexOf(digest);
}

template <typename Key>
Sha256 Hmac(const Key& key, std::string_view text) {
  Sha256 digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), BytesOf(text), text.size(),
       digest.data(), nullptr);
  return digest;
}

void Sign(const S3Options& options, std::string_view service, std::time_t now, HttpCall& call) {
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string day = time.substr(0, time.find('T'));
  const std::string body_hash = HexHashOf("");
  call.headers["x-amz-content-sha256"] = body_hash;
  call.headers["x-amz-date"] = time;
  if (!options.session_token.empty()) call.headers["x-amz-security-token"] = options.session_token;

  std::string canonical = fmt::format("{}\n{}\n{}\n", call.method, call.path, call.query);
  for (const auto& [name, value] : call.headers) canonical += fmt::format("{}:{}\n", name, value);
  const std::string names = fmt::format("{}", fmt::join(std::views::keys(call.headers), ";"));
  canonical += fmt::format("\n{}\n{}", names, body_hash);

  const std::string scope = fmt::format("{}/{}/{}/aws4_request", day, options.region, service);
  const Sha256 key =
      Hmac(Hmac(Hmac(Hmac("AWS4" + options.secret, day), options.region), service), "aws4_request");
  const Sha256 signature =
      Hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, HexHashOf(canonical)));
  call.headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", options.key,
                  scope, names, HexOf(signature));
}

/// A name with a dot would not match the server's certificate.
bool FitsInHostName(std::string_view bucket) {
  return bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == bucket.npos;
}

/// Returns the zone of a directory bucket, which is named like `logs--use1-az4--x-s3`. For any
/// other bucket it returns nothing.
std::string_view ZoneOf(std::string_view bucket) {
  constexpr std::string_view kEnding = "--x-s3";
  if (!bucket.ends_with(kEnding)) return "";
  bucket.remove_suffix(kEnding.size());
  return bucket.substr(bucket.rfind("--") + 2);
}

std::string EscapeKey(std::string_view key) {
  std::string escaped;
  for (size_t slash = 0; (slash = key.find('/')) != key.npos; key.remove_prefix(slash + 1))
    escaped += arrow::util::UriEscape(key.substr(0, slash)) + "/";
  return escaped + arrow::util::UriEscape(key);
}

using boost::property_tree::ptree;

/// Throws ptree_error.
ptree ReadXml(const std::string& xml) {
  std::istringstream stream(xml);
  ptree tree;
  boost::property_tree::read_xml(stream, tree);
  return tree;
}

arrow::Result<KeyPage> ReadKeyPage(const ptree& result) {
  const bool is_encoded = result.get("EncodingType", "") == "url";
  const auto decoded = [&](const ptree& node, const char* name) {
    std::string text = node.get_child(name).data();
    if (!is_encoded) return text;
    std::ranges::replace(text, '+', ' ');
    return arrow::util::UriUnescape(text);
  };
  KeyPage page;
  for (const auto& [name, node] : result) {
    if (name == "CommonPrefixes") page.prefixes.push_back(decoded(node, "Prefix"));
    if (name != "Contents") continue;
    ObjectEntry& object = page.objects.emplace_back(
        ObjectEntry{.key = decoded(node, "Key"), .etag = node.get("ETag", "")});
    const std::string& size = node.get_child("Size").data();
    const std::string& time = node.get_child("LastModified").data();
    if (!arrow::internal::ParseValue<arrow::Int64Type>(size.data(), size.size(), &object.size) ||
        object.size < 0 ||
        !arrow::internal::ParseTimestampISO8601(time.data(), time.size(), arrow::TimeUnit::NANO,
                                                &object.modified_ns)) {
      return Invalid("the server tells no size or time for \"{}\"", object.key);
    }
  }
  if (result.get("IsTruncated", "") != "true") return page;
  page.next_token = result.get("NextContinuationToken", "");
  if (page.next_token.empty()) return Invalid("the server does not support ListObjectsV2");
  return page;
}

}  // namespace

arrow::Result<HttpCall> AddressS3Call(const S3Call& call, const S3Options& options,
                                      std::time_t now) {
  HttpCall http{.method = call.method};
  const std::string_view zone = options.endpoint.empty() ? ZoneOf(call.bucket) : "";
  if (options.endpoint.empty()) {
    http.server.host =
        fmt::format("{}{}.{}.amazonaws.com{}", zone.empty() ? "s3" : "s3express-", zone,
                    options.region, options.region.starts_with("cn-") ? ".cn" : "");
  } else {
    arrow::util::Uri uri;
    if (!uri.Parse(options.endpoint).ok())
      return Invalid("the S3 endpoint \"{}\" is not like https://host:port", options.endpoint);
    http.server = {uri.scheme() == "https", uri.host(), uri.port()};
    http.path = EscapeKey(uri.path());
  }
  const bool is_address = http.server.host.find_first_not_of("0123456789.") == std::string::npos ||
                          http.server.host.find(':') != std::string::npos;
  if ((options.endpoint.empty() || options.virtual_hosts) && !is_address &&
      FitsInHostName(call.bucket)) {
    http.server.host.insert(0, call.bucket + ".");
  } else {
    http.path += "/" + arrow::util::UriEscape(call.bucket);
  }
  if (!call.key.empty() || http.path.empty()) http.path += "/" + EscapeKey(call.key);
  for (const auto& [name, value] : call.query) {
    http.query +=
        fmt::format("{}{}={}", http.query.empty() ? "" : "&", name, arrow::util::UriEscape(value));
  }
  http.headers["host"] = http.server.Authority();
  if (!options.key.empty()) Sign(options, zone.empty() ? "s3" : "s3express", now, http);
  return http;
}

arrow::Result<KeyPage> ParseKeyPage(const std::string& xml) {
  try {
    return ReadKeyPage(ReadXml(xml).get_child("ListBucketResult"));
  } catch (const boost::property_tree::ptree_error&) {
    return Invalid("the server's reply is no list of keys; see s3_endpoint or AWS_ENDPOINT_URL");
  }
}

std::string ParseS3Error(const std::string& xml) {
  try {
    const ptree error = ReadXml(xml).get_child("Error");
    return error.get("Code", "") + ": " + error.get("Message", "");
  } catch (const boost::property_tree::ptree_error&) {
    return "";
  }
}

}  // namespace hayfork
