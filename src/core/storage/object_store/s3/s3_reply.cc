#include "core/storage/object_store/s3/s3_reply.h"

#include <algorithm>
#include <sstream>

#include <arrow/util/uri.h>
#include <arrow/util/value_parsing.h>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include "core/base/error.h"

namespace hayfork {
namespace {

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
