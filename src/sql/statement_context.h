#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "core/snapshot/folder/file_store.h"
#include "hayfork/value.h"
#include "sql/cursor.h"
#include "sql/lexer.h"
#include "sql/settings.h"

namespace hayfork {

/// What one run of a statement is given: a snapshot of the catalog, the session's settings, the
/// parameters and a way to be cancelled. A copy is cancelled together with its original.
class StatementContext {
 public:
  /// Makes a context that sees no tables, under the default settings.
  StatementContext() : catalog_(std::make_shared<CatalogSnapshot>()) {}
  StatementContext(std::shared_ptr<const CatalogSnapshot> catalog, std::shared_ptr<FileStore> files,
                   Settings settings, std::vector<Value> parameters, Stopwatch started)
      : catalog_(std::move(catalog)),
        files_(std::move(files)),
        settings_(std::move(settings)),
        parameters_(std::move(parameters)),
        started_(started) {}

  const CatalogSnapshot& catalog() const { return *catalog_; }
  /// Null in a context that sees no tables.
  FileStore* files() const { return files_.get(); }
  const Settings& settings() const { return settings_; }
  const std::vector<Value>& parameters() const { return parameters_; }
  const Stopwatch& started() const { return started_; }

  /// Returns the text of a string, or of a numbered parameter whose value is a string.
  std::optional<std::string> TextOf(const Token& token) const;
  /// Returns `source` with the settings that apply to files.
  FileSource WithSettings(FileSource source) const;
  /// Returns a context for reading storage, with counters of its own.
  std::shared_ptr<const ReadContext> NewContext() const;

  // Call these two only while none of the statement's queries runs.

  /// Replaces the catalog. A write sees the tables as they are once it has the write lock.
  void Repin(std::shared_ptr<const CatalogSnapshot> catalog) { catalog_ = std::move(catalog); }
  /// Makes reads of storage fail after `time`. Cancel then has no effect on them.
  void StopReadingAfter(std::chrono::milliseconds time) {
    deadline_ = std::chrono::steady_clock::now() + time;
  }

  void Cancel() { *cancelled_ = true; }
  bool cancelled() const { return *cancelled_; }
  /// Returns a function that answers as `cancelled` does, and may outlive the statement.
  std::function<bool()> CancelCheck() const {
    return [flag = cancelled_] { return flag->load(); };
  }

 private:
  std::shared_ptr<const CatalogSnapshot> catalog_;
  std::shared_ptr<FileStore> files_;
  Settings settings_;
  std::vector<Value> parameters_;
  Stopwatch started_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace hayfork
