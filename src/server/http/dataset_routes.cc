#include <algorithm>

#include <arrow/util/uri.h>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/names.h"
#include "server/http/routes.h"

namespace hayfork {
namespace {

arrow::Result<RefreshRequest> ParseRefreshBody(std::string_view body) {
  RefreshRequest request{.force = true};
  if (TrimBlanks(body).empty()) return request;
  const nlohmann::json json = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return Invalid("the body must be empty, or a JSON object");
  for (const std::string_view key : {"refresh_sql", "refresh_mode"}) {
    const auto found = json.find(key);
    if (found == json.end() || found->is_null()) continue;
    if (!found->is_string()) return Invalid("{} must be a string", key);
    const auto& text = found->get_ref<const std::string&>();
    if (key == "refresh_sql") {
      ARROW_ASSIGN_OR_RAISE(request.guest.sql, At(key, SingleQuery(text)));
    } else if (SameName(text, "full") || SameName(text, "append")) {
      request.mode = SameName(text, "full") ? RefreshMode::kFull : RefreshMode::kAppend;
    } else {
      return Invalid("refresh_mode must be full or append");
    }
  }
  return request;
}

HttpResponse JsonResponse(int status, const nlohmann::ordered_json& json) {
  // A message may quote a path or a file's bytes, which need not be UTF-8.
  return {.status = status,
          .content_type = "application/json",
          .body = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

HttpResponse MessageResponse(int status, std::string_view message) {
  return JsonResponse(status, {{"message", message}});
}

}  // namespace

HttpResponse ListDatasets(const Services& services, bool with_status) {
  auto list = nlohmann::ordered_json::array();
  for (const DatasetStatus& status : services.refresher.Statuses()) {
    const DatasetSpec& spec = status.dataset->spec();
    nlohmann::ordered_json& entry = list.emplace_back();
    entry["from"] = spec.from;
    entry["name"] = spec.name.ToString();
    entry["acceleration_enabled"] = spec.accelerated;
    entry["replication_enabled"] = false;
    if (with_status) entry["status"] = status.name();
    if (with_status && !status.error.empty()) entry["error_message"] = status.error;
  }
  return JsonResponse(200, list);
}

HttpResponse RefreshDataset(const Services& services, std::string_view name,
                            std::string_view body) {
  const std::string wanted = arrow::util::UriUnescape(name);
  const auto& datasets = services.pod.datasets();
  const auto found = std::ranges::find_if(
      datasets, [&](const auto& each) { return SameName(each->spec().name.ToString(), wanted); });
  if (found == datasets.end())
    return MessageResponse(404, "there is no such dataset; /v1/datasets lists them");
  const Dataset& dataset = **found;
  const std::string label = fmt::format("dataset \"{}\"", dataset.spec().name.ToString());
  arrow::Result<RefreshRequest> request = ParseRefreshBody(body);
  const arrow::Status checked = services.pod.Redact(
      At(label, request.ok() ? dataset.CheckRequest(*request) : request.status()));
  if (!checked.ok()) return MessageResponse(HttpStatusOf(checked), checked.message());
  request->guest.timeout = services.options.query_timeout;
  services.refresher.Request(dataset, *std::move(request));
  return MessageResponse(201, fmt::format("a refresh of {} has begun", label));
}

}  // namespace hayfork
