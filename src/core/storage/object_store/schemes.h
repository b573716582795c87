// The table of URL schemes, such as `s3://`, that name an object store. To add a store, write an
// ObjectStore for it and add its Scheme to AllSchemes. No code outside this folder names a store.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

class ObjectStore;

/// The user's settings for object stores, by the names that a pod's `params` give them. Each scheme
/// reads its own, ignores the others, and takes what is missing from the environment.
using StorageOptions = std::map<std::string, std::string>;

struct Scheme {
  /// The spellings before `://`. NormalizePath rewrites each to the first.
  std::span<const std::string_view> names;
  /// The names of the StorageOptions that this store reads.
  std::span<const std::string_view> settings;
  /// What the store calls the right to list a bucket, for error messages.
  std::string_view list_permission;

  /// Checks `bucket`, which is the text between `://` and the next slash of `path`.
  arrow::Status (*check_bucket)(std::string_view bucket, std::string_view path);
  /// Checks the value of one of `settings`. The error leaves it to the caller to name the setting.
  /// It is NotImplemented if the value asks for a feature that Hayfork lacks.
  arrow::Status (*check_setting)(std::string_view name, const std::string& value);
  /// Makes a client for the store, without sending a request.
  arrow::Result<std::shared_ptr<const ObjectStore>> (*connect)(const StorageOptions& options);
};

/// Returns the entry for `s3://`, which also answers to Hadoop's `s3a://` and `s3n://`.
Scheme S3Scheme();

std::span<const Scheme> AllSchemes();

/// Returns the entry for the scheme of `path`, or null if the path is local or its scheme unknown.
const Scheme* FindScheme(std::string_view path);

/// Lists the schemes for an error message, as in "s3:// or gs://".
std::string DescribeSchemes();

}  // namespace hayfork
