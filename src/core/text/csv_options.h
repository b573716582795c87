#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/spelling.h"
#include "core/text/text_input.h"

namespace hayfork {

/// A column whose type is given, by the table that COPY fills or by an option.
struct CsvTarget {
  enum Kind : uint8_t { kText, kNumber, kTime, kOther };

  std::string name;
  std::string sql_type;
  Kind kind = kOther;
  bool nullable = true;

  /// Finds the kind from the name of the type.
  static CsvTarget Of(std::string name, std::string sql_type);
};

/// The options that a user has given for CSV files. Whatever is unset is inferred from the files.
struct CsvOptions {
  /// Where the options were written, so that messages can spell them in the same way.
  enum Place : uint8_t { kQuery, kCopy, kPod };

  Place place = kQuery;
  std::optional<bool> header;
  std::optional<char> delimiter;
  /// The bytes after the first, if the delimiter has several.
  std::string delimiter_rest;
  /// The quote character, or NUL if nothing is quoted.
  std::optional<char> quote;
  std::optional<char> escape;
  char comment = '\0';
  std::optional<char> decimal_separator;
  std::optional<int64_t> skip;
  std::optional<std::string> nullstr;
  /// Further texts that stand for NULL.
  std::vector<std::string> more_nulls;
  std::optional<bool> allow_quoted_nulls;
  std::string encoding;
  std::optional<DateOrder> date_order;
  bool short_years = false;
  /// The strptime formats for dates and for timestamps. Each is empty unless it says more than
  /// `date_order` can.
  std::array<std::string, 2> time_formats;
  bool all_varchar = false;
  /// Whether rows that cannot be read are left out.
  bool ignore_errors = false;
  /// Whether short rows are filled with NULLs.
  bool null_padding = false;
  /// If this is false, unset options follow RFC 4180, and there is no header.
  bool detects_layout = true;
  /// Whether the files are named as plain text, where a single column of text has no header.
  bool is_list = false;
  /// Whether the files are named as TSV, so that no other delimiter is tried where tabs fit.
  bool tabs_first = false;
  /// All of the columns, if COPY's table or the option `columns` declares them.
  std::vector<CsvTarget> targets;
  /// These replace the names of the first columns.
  std::vector<std::string> names;
  /// The types of some columns. Those without a name go by position.
  std::vector<CsvTarget> types;
  /// Records the options as they were written, so that different options can be told apart.
  std::string given;

  /// Whether a value in quotes can be NULL. By default `""` is the empty string, as COPY TO writes
  /// it. A query or a pod that names another text for NULL finds that inside quotes too.
  bool has_quoted_nulls() const {
    return allow_quoted_nulls.value_or(place != kCopy && !nullstr.value_or("").empty());
  }

  /// Opens a local file in `encoding`. Errors show how to declare another encoding, using
  /// `function` if the options came from a query.
  arrow::Result<TextInput> Open(const FileInfo& file, std::string_view function,
                                IoCounters& counters) const;

  /// Returns advice on where to write an option, such as "set csv_skip in params".
  std::string HowToSet(std::string_view name) const;
};

}  // namespace hayfork
