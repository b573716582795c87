// A spicepod's YAML, as a tree whose every value knows where it was written.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/secrets.h"

namespace hayfork {

struct Setting {
  enum Kind : uint8_t { kAbsent, kScalar, kList, kMap };

  /// Reads a YAML document. `secrets` must outlive the tree.
  static arrow::Result<Setting> Parse(const std::string& yaml, const std::string& file,
                                      Secrets& secrets);

  bool present() const { return kind != kAbsent; }

  /// A map's entry. One that is missing, or has no value, is kAbsent.
  const Setting& operator[](std::string_view name) const;

  /// Fails unless this is absent or of the given kind.
  arrow::Status Expect(Kind expected) const;
  /// Fails unless this is absent, or a map with only the `known` keys, which spaces separate.
  arrow::Status ExpectKeys(std::string_view known) const;
  /// Fails unless this map has the entry.
  arrow::Status Require(std::string_view name) const;

  /// The value, with its secrets filled in; "" if absent.
  arrow::Result<std::string> Text() const;
  arrow::Result<bool> Bool(bool if_absent) const;
  /// The one of `choices`, which spaces separate, that the value is in any case; "" if absent.
  arrow::Result<std::string> Choice(std::string_view choices) const;

  /// "file:line: key", to put before a message.
  std::string Label() const;
  arrow::Status Error(std::string_view message) const;

  Kind kind = kAbsent;
  /// The key that holds it, or that holds its list.
  std::string key;
  /// "file:line".
  std::string place;
  std::string scalar;
  /// A list's items, or a map's entries.
  std::vector<Setting> children;
  Secrets* secrets = nullptr;
};

/// The words of `text`, which spaces separate.
std::vector<std::string> SplitWords(std::string_view text);

}  // namespace hayfork
