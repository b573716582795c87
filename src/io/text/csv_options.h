#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "io/text/decoder.h"
#include "io/text/spelling.h"

namespace hayfork {

/// A column of the table that COPY fills.
struct CsvTarget {
  enum Kind : uint8_t { kText, kNumber, kTime, kOther };

  std::string name;
  std::string sql_type;
  Kind kind = kOther;
  bool nullable = true;
};

/// What a user has said about CSV files. The rest is found out from them.
struct CsvOptions {
  /// Where that is said, for messages that name an option.
  enum Place : uint8_t { kQuery, kCopy, kPod };

  Place place = kQuery;
  std::optional<bool> header;
  std::optional<char> delimiter;
  /// NUL for none.
  std::optional<char> quote;
  std::optional<char> escape;
  std::optional<char> decimal_separator;
  std::optional<int64_t> skip;
  std::optional<std::string> nullstr;
  std::string encoding;
  std::optional<DateOrder> date_order;
  bool short_years = false;
  bool all_varchar = false;
  /// The files are named as TSV, so no other delimiter is tried where tabs fit.
  bool tabs_first = false;
  /// For COPY: the columns, by position.
  std::vector<CsvTarget> targets;
  /// Differs whenever what Set was given does.
  std::string given;

  /// Takes the names of DuckDB's read_csv, in lower case. Fails on any other option, and on a value
  /// that only DuckDB's reader takes.
  arrow::Status Set(std::string_view name, const std::string& value);

  /// A decoder for `encoding`. Its errors show how to declare another, in a query with `function`.
  arrow::Result<TextDecoder> Decoder(std::string_view function = "read_csv") const;

  /// Such as "set csv_skip in params".
  std::string HowToSet(std::string_view name) const;
};

}  // namespace hayfork
