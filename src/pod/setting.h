// Holds a spicepod's YAML as a tree in which every value knows where it was written.

#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "pod/pod_names.h"
#include "pod/secrets.h"

namespace hayfork {

struct PodReading;

/// One value of the YAML. A method that finds a fault records it in `reading` and returns an empty
/// value, so a parser goes on as if all were well, and checks for an error once, at its end.
struct Setting {
  enum Kind : uint8_t { kAbsent, kScalar, kList, kMap };

  /// Reads a YAML document. `reading` must outlive the tree.
  static arrow::Result<Setting> Parse(const std::string& yaml, const std::string& file,
                                      PodReading& reading);

  bool present() const { return kind != kAbsent; }

  /// Returns a map's entry, which is kAbsent if it is missing or has no value.
  const Setting& operator[](std::string_view name) const;
  /// Returns the entry `name`, or the entry `alias` if that is absent.
  const Setting& Either(std::string_view name, std::string_view alias) const {
    return (*this)[(*this)[name].present() ? name : alias];
  }

  /// Returns the children, and fails unless this is absent or of the given kind.
  std::span<const Setting> Expect(Kind expected) const;
  /// Fails unless this is absent, or a map with only the `known` keys, which spaces separate.
  void ExpectKeys(std::string_view known) const;
  /// Returns a map's entry, and fails if it is absent.
  const Setting& Require(std::string_view name) const;

  /// Returns the value with its secrets filled in, or "" if it is absent.
  std::string Text() const { return Take(TryText()); }
  /// Does as Text, but leaves an error to the caller.
  arrow::Result<std::string> TryText() const;
  /// Returns the value as SingleQuery does, or "" if it is absent.
  std::string Query() const { return present() ? Take(SingleQuery(Text())) : ""; }
  /// Returns the one of the space-separated `choices` that equals the value, ignoring case. Returns
  /// "" if the value is absent.
  std::string Choice(std::string_view choices) const;
  /// Whether Choice would succeed.
  bool IsAbsentOr(std::string_view choices) const;
  bool Bool(bool if_absent) const { return present() ? Choice("true false") == "true" : if_absent; }
  bool Enabled(bool if_absent) const {
    return present() ? Choice("enabled disabled") == "enabled" : if_absent;
  }

  /// Returns "file:line: key", to put before a message.
  std::string Label() const { return key.empty() ? place : place + ": " + key; }
  /// Fails if `status` is an error, with the label before its message.
  void Check(const arrow::Status& status) const;
  template <typename... Args>
  void Fail(fmt::format_string<Args...> format, Args&&... args) const {
    Check(Invalid(format, std::forward<Args>(args)...));
  }
  /// Returns the result's value, or checks its error and returns an empty value.
  template <typename T>
  T Take(arrow::Result<T> result) const {
    Check(result.status());
    return std::move(result).ValueOr(T());
  }
  /// Warns that this setting has no effect, unless the same `message` has been given before.
  void Warn(const std::string& message) const;

  Kind kind = kAbsent;
  /// The key of this value, or of the list that contains it.
  std::string key;
  /// Where the value was written, as "file:line".
  std::string place;
  std::string scalar;
  /// A list's items, or a map's entries.
  std::vector<Setting> children;
  PodReading* reading = nullptr;
};

/// Holds what all the settings of one pod share.
struct PodReading {
  /// Keeps `status` as the error, unless there is one already.
  void Check(const arrow::Status& status) {
    if (error.ok()) error = status;
  }

  Secrets& secrets;
  /// The first error. Later ones are dropped, as they may only be its consequences.
  arrow::Status error;
  std::vector<std::string> warnings;
  /// The warnings without their places.
  std::set<std::string> warned;
  /// Stands for each entry that a map lacks.
  const Setting absent{.reading = this};
};

/// Splits `text` at its spaces.
std::vector<std::string> SplitWords(std::string_view text);

}  // namespace hayfork
