#pragma once

#include <memory>

#include "core/storage/file_system.h"
#include "core/storage/object_store/object_store.h"

namespace hayfork {

/// Presents an object store as a FileSystem, in which the slashes of keys make folders. It takes
/// whole `scheme://bucket/key` paths, in any bucket.
std::shared_ptr<FileSystem> MakeObjectFileSystem(std::shared_ptr<const ObjectStore> store);

}  // namespace hayfork
