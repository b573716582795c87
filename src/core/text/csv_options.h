#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "core/text/decoder.h"
#include "core/text/spelling.h"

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

/// What a user has said about CSV files. The rest is found out from them.
struct CsvOptions {
  /// Where that is said, for messages that name an option.
  enum Place : uint8_t { kQuery, kCopy, kPod };

  Place place = kQuery;
  std::optional<bool> header;
  std::optional<char> delimiter;
  /// What follows the first byte of a longer delimiter.
  std::string delimiter_rest;
  /// NUL for none.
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
  /// Formats of strptime that say more than an order, for dates and for timestamps; or empty.
  std::array<std::string, 2> time_formats;
  bool all_varchar = false;
  /// Rows that cannot be read are left out.
  bool ignore_errors = false;
  /// Short rows are filled with NULLs.
  bool null_padding = false;
  /// When false, what is not given is as in RFC 4180, without a header.
  bool detects_layout = true;
  /// The files are named as plain text, in which one column of text has no header.
  bool is_list = false;
  /// The files are named as TSV, so no other delimiter is tried where tabs fit.
  bool tabs_first = false;
  /// All of the columns, from COPY's table or the option `columns`.
  std::vector<CsvTarget> targets;
  /// These replace the names of the first columns.
  std::vector<std::string> names;
  /// The types of some columns. Those without a name go by position.
  std::vector<CsvTarget> types;
  /// Differs whenever what Set was given does.
  std::string given;

  /// Whether Set knows the name.
  static bool Has(std::string_view name);
  /// Takes the options of DuckDB's read_csv that have one value, by their names in lower case.
  arrow::Status Set(std::string_view name, const std::string& value);

  /// A decoder for `encoding`. Its errors show how to declare another, in a query with `function`.
  arrow::Result<TextDecoder> Decoder(std::string_view function = "read_csv") const;

  /// Such as "set csv_skip in params".
  std::string HowToSet(std::string_view name) const;
};

}  // namespace hayfork
