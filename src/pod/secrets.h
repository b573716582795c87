// Expands `${env:KEY}` and `${secrets:KEY}` in a pod, and keeps their values out of messages.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

class Secrets {
 public:
  /// Adds the `KEY=value` lines of an env file. The environment and earlier files win.
  void AddEnvFile(std::string_view text);

  /// Makes `${name:KEY}` another spelling of `${env:KEY}`.
  void AddStore(std::string name) { stores_.insert(std::move(name)); }

  /// Returns `text` with each reference replaced by its value.
  arrow::Result<std::string> Expand(std::string_view text);

  /// Returns `message` with each value that Expand has given out replaced by its reference.
  std::string Redact(std::string_view message) const;

 private:
  std::optional<std::string> Find(const std::string& key) const;

  std::set<std::string> stores_ = {"env", "secrets"};
  std::map<std::string, std::string> from_files_;
  /// Maps each value to its reference. The order puts a value before any that is a prefix of it.
  std::map<std::string, std::string, std::greater<>> given_out_;
};

}  // namespace hayfork
