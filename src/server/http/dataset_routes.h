// Answers the routes under /v1/datasets.

#pragma once

#include <string_view>

#include "server/net/http_message.h"
#include "server/services.h"

namespace hayfork {

HttpResponse ListDatasets(const Services& services, bool with_status);

/// Asks for a refresh of the dataset that the URL calls `name`. This may wait for storage, to see
/// whether the files have indexes.
HttpResponse RefreshDataset(const Services& services, std::string_view name, std::string_view body);

}  // namespace hayfork
