// Sets who may read a local folder of indexes. An index holds values of its data, so only those who
// can read all of that data may read the index.

#pragma once

#include <cstdint>
#include <span>

#include <arrow/status.h>

#include "core/storage/index_place.h"

namespace hayfork {

enum class AccessChange : uint8_t {
  /// Only takes rights away. The folder may hold values of other files than those given.
  kNarrow,
  /// Also grants rights, as far as the umask allows. The folder knows only the files given.
  kMatch,
};

/// Lets everyone, one group, or only the owner read the folder at `place` and its files, choosing
/// the widest of those that can read all of `data`. The modes and access control lists of the
/// folders above the data count too. Makes the folder if it is missing. Does nothing to a remote
/// folder.
///
/// Fails if the folder is too readable and cannot be changed.
arrow::Status SetIndexAccess(const IndexPlace& place, std::span<const FileInfo> data,
                             AccessChange change);

}  // namespace hayfork
