// What the program tells people, on standard error. Any thread may call these.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/status.h>

#include "core/base/display.h"
#include "hayfork/database.h"

namespace hayfork {

/// Such as "12 µs", "3.4 ms" or "1.25 s".
std::string FormatDuration(double microseconds);
/// Such as "1,000,000".
std::string FormatCount(int64_t count);
/// Such as "1 file" or "2,000 files".
std::string CountOf(int64_t count, std::string_view noun);
/// Such as "640 B" or "12.3 MB".
std::string FormatBytes(int64_t bytes);

void PrintNote(std::string_view message);
void PrintWarning(const std::string& message);
void PrintError(const arrow::Status& status);

/// Shows a line of progress, if standard error is a terminal and the job has taken a while.
void ShowProgress(const Progress& progress);
/// Ends the job and removes its line.
void ClearProgress();

/// Opens a database, with its progress and warnings shown. `pod` may be empty.
arrow::Result<Database> OpenDatabase(DatabaseOptions options);

}  // namespace hayfork
