// Prints notes, errors and progress on standard error. Any thread may call these functions.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/status.h>

#include "core/base/display.h"
#include "hayfork/database.h"

namespace hayfork {

/// Returns text such as "12 µs", "3.4 ms" or "1.25 s".
std::string FormatDuration(double microseconds);
/// Returns text such as "1,000,000".
std::string FormatCount(int64_t count);
/// Returns text such as "1 file" or "2,000 files".
std::string CountOf(int64_t count, std::string_view noun);
/// Returns text such as "640 B" or "12.3 MB".
std::string FormatBytes(int64_t bytes);

void PrintNote(std::string_view message);
void PrintWarning(const std::string& message);
void PrintError(const arrow::Status& status);

/// Shows a line of progress, if standard error is a terminal and the job has taken a while.
void ShowProgress(const Progress& progress);
/// Marks the end of a job, and removes its line of progress.
void ClearProgress();

/// Opens a database whose progress and warnings are shown on the terminal.
arrow::Result<Database> OpenDatabase(DatabaseOptions options);

}  // namespace hayfork
