#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "engine/datasets/dataset.h"
#include "hayfork/database.h"
#include "pod/secrets.h"
#include "pod/spec.h"

namespace hayfork {

/// Holds a spicepod's datasets and views in one database. Any thread may use it.
class Pod {
 public:
  /// Reads the pod at `path` and reports its warnings. Loads nothing.
  static arrow::Result<std::unique_ptr<Pod>> Open(const Database& database,
                                                  const std::string& path);

  explicit Pod(Database database) : database_(std::move(database)) {}

  const PodSpec& spec() const { return spec_; }
  const Secrets& secrets() const { return secrets_; }
  const std::vector<std::unique_ptr<Dataset>>& datasets() const { return datasets_; }

  /// Creates each view that is still missing and can be created now. Fails if any is left missing.
  arrow::Status CreateViews();

  /// These remove the pod's secrets. Pass every error of the pod and its datasets through them.
  std::string Redact(std::string_view message) const { return secrets_.Redact(message); }
  arrow::Status Redact(const arrow::Status& status) const;

 private:
  struct PendingView {
    const ViewSpec* view;
    arrow::Status error;
  };

  arrow::Status FirstCause() const;

  const Database database_;
  Secrets secrets_;
  PodSpec spec_;
  std::vector<std::unique_ptr<Dataset>> datasets_;
  std::mutex views_mutex_;
  std::list<PendingView> pending_views_;
};

/// Loads a pod once. After an error the database holds only part of the pod, and must be dropped.
arrow::Status LoadPod(const Database& database, const std::string& path);

}  // namespace hayfork
