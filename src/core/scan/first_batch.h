#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/table/key_order.h"

namespace hayfork {

/// These read up to the first batch of rows and return it. They return null if there are no rows.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadFirstBatch(PartReader& reader);
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadFirstBatch(KeyScan& scan,
                                                                  const ScanRequest& request);

}  // namespace hayfork
