// Reads the corpus's files. docs/testing.md describes their format.

#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include <arrow/result.h>

namespace hayfork::corpus {

/// An assertion on a statement's stats, such as `rows_read<=4`.
struct WorkCheck {
  std::string figure;
  std::string comparison;
  std::string value;
};

/// One statement, and what must come of it.
struct Record {
  enum Kind { kOk, kError, kRows, kContains };

  Kind kind = kOk;
  /// The line, and the loop variables' values.
  std::string place;
  std::string sql;
  /// Rows, or for kError and kContains pieces of text.
  std::vector<std::string> expected;
  bool any_order = false;
  /// The first expected row gives the columns' names and types.
  bool header = false;
  std::vector<WorkCheck> work;
};

struct Script {
  /// With loops unrolled.
  std::vector<Record> records;
  /// The configurations that do not run this file, each with the reason.
  std::map<std::string, std::string> skips;
  /// The work assertions hold without force_indexes too.
  bool work_at_defaults = false;
};

arrow::Result<Script> ParseScript(std::istream& text);

}  // namespace hayfork::corpus
