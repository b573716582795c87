// Holds a spicepod's YAML as a tree in which every value knows where it was written.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "pod/pod_names.h"
#include "pod/secrets.h"

namespace hayfork {

struct Setting {
  enum Kind : uint8_t { kAbsent, kScalar, kList, kMap };

  /// Reads a YAML document. `secrets` must outlive the tree.
  static arrow::Result<Setting> Parse(const std::string& yaml, const std::string& file,
                                      Secrets& secrets);

  bool present() const { return kind != kAbsent; }

  /// Returns a map's entry, which is kAbsent if it is missing or has no value.
  const Setting& operator[](std::string_view name) const;
  /// Returns the entry `name`, or the entry `alias` if that is absent.
  const Setting& Either(std::string_view name, std::string_view alias) const {
    return (*this)[(*this)[name].present() ? name : alias];
  }

  /// Fails unless this is absent or of the given kind.
  arrow::Status Expect(Kind expected) const;
  /// Fails unless this is absent, or a map with only the `known` keys, which spaces separate.
  arrow::Status ExpectKeys(std::string_view known) const;
  /// Fails unless this map has the entry.
  arrow::Status Require(std::string_view name) const;

  /// Returns the value with its secrets filled in, or "" if it is absent.
  arrow::Result<std::string> Text() const;
  arrow::Result<PodName> Name() const;
  /// Returns the value as SingleQuery does, or "" if it is absent.
  arrow::Result<std::string> Query() const;
  arrow::Result<bool> Bool(bool if_absent) const { return Switch("true false", if_absent); }
  arrow::Result<bool> Enabled(bool if_absent) const {
    return Switch("enabled disabled", if_absent);
  }
  /// Returns the one of the space-separated `choices` that equals the value, ignoring case. Returns
  /// "" if the value is absent.
  arrow::Result<std::string> Choice(std::string_view choices) const;

  /// Returns "file:line: key", to put before a message.
  std::string Label() const;
  arrow::Status Error(std::string_view message) const;

  Kind kind = kAbsent;
  /// The key of this value, or of the list that contains it.
  std::string key;
  /// Where the value was written, as "file:line".
  std::string place;
  std::string scalar;
  /// A list's items, or a map's entries.
  std::vector<Setting> children;
  Secrets* secrets = nullptr;

 private:
  /// Whether the value is the first of two `choices`.
  arrow::Result<bool> Switch(std::string_view choices, bool if_absent) const;
};

/// Splits `text` at its spaces.
std::vector<std::string> SplitWords(std::string_view text);

}  // namespace hayfork
