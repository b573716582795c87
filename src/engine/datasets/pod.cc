#include "engine/datasets/pod.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/names.h"
#include "engine/internals.h"
#include "pod/parse_pod.h"
#include "sql/engine.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

void WarnOfPod(const Database& database, const std::string& warning) {
  const auto& warn = Internals::EngineOf(database)->options.on_warning;
  if (warn) warn(warning);
}

std::string LabelOf(const Dataset& dataset) {
  return fmt::format("{}: dataset \"{}\"", dataset.spec().place, dataset.spec().name.ToString());
}

}  // namespace

arrow::Result<std::unique_ptr<Pod>> Pod::Open(const Database& database, const std::string& path) {
  auto pod = std::make_unique<Pod>(database);
  ARROW_RETURN_NOT_OK(
      pod->Redact(ParsePod(LocalFileSystem(), path, pod->secrets_).Value(&pod->spec_)));
  const PodSpec& spec = pod->spec_;
  const auto warn = [owner = pod.get()](const std::string& warning) {
    WarnOfPod(owner->database_, owner->Redact(warning));
  };
  for (const std::string& warning : spec.warnings) warn(warning);
  for (const DatasetSpec& dataset : spec.datasets) {
    pod->datasets_.push_back(std::make_unique<Dataset>(
        database, dataset, spec.folder, pod->Redact("loading " + dataset.name.ToString()), warn));
  }
  for (const ViewSpec& view : spec.views) pod->pending_views_.push_back({&view});
  return pod;
}

arrow::Status Pod::Redact(const arrow::Status& status) const {
  return status.ok() ? status : status.WithMessage(Redact(status.message()));
}

/// Only binding tells a view's name from a column's, so each round creates the views that it can.
arrow::Status Pod::CreateViews() {
  const std::scoped_lock lock(views_mutex_);
  const auto create = [&](PendingView& item) {
    const std::string sql =
        fmt::format("CREATE TEMP VIEW {} AS {}", item.view->name.ToSql(), item.view->sql);
    item.error = database_.Connect().Sql(sql).status();
    return item.error.ok();
  };
  while (pending_views_.remove_if(create) > 0) {
  }
  return pending_views_.empty() ? arrow::Status::OK() : FirstCause();
}

/// Returns the error of a view that does not fail merely because another did.
arrow::Status Pod::FirstCause() const {
  const auto label = [](const ViewSpec& view) {
    return fmt::format("{}: view \"{}\"", view.place, view.name.ToString());
  };
  for (const PendingView& item : pending_views_) {
    const auto names_another = [&](const Token& token) {
      return token.is_name() && std::ranges::any_of(pending_views_, [&](const PendingView& other) {
               return &other != &item && SameName(token.Unquoted(), other.view->name.table);
             });
    };
    if (std::ranges::none_of(Tokenize(item.view->sql), names_another)) {
      return At(label(*item.view), item.error);
    }
  }
  return At(label(*pending_views_.front().view) + " is among views that refer to each other",
            pending_views_.front().error);
}

arrow::Status LoadPod(const Database& database, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto pod, Pod::Open(database, path));
  const auto follows = [](const DatasetSpec& dataset) {
    return dataset.refresh.check_interval || dataset.refresh.has_retention();
  };
  const std::vector<DatasetSpec>& datasets = pod->spec().datasets;
  if (const auto first = std::ranges::find_if(datasets, follows); first != datasets.end()) {
    WarnOfPod(database,
              first->place + ": datasets are loaded once here; hayfork serve refreshes them");
  }
  // Every path is checked before the first long load.
  for (const auto& dataset : pod->datasets()) {
    ARROW_RETURN_NOT_OK(pod->Redact(At(LabelOf(*dataset), dataset->CheckSource())));
  }
  for (const auto& dataset : pod->datasets()) {
    ARROW_RETURN_NOT_OK(pod->Redact(At(LabelOf(*dataset), dataset->Refresh({}).status())));
  }
  return pod->Redact(pod->CreateViews());
}

}  // namespace hayfork
