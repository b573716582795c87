// Computes the identities of files. Packs store them, so they must not vary with byte order or
// release.

#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "core/storage/file_system.h"

namespace hayfork {

/// Makes a FileInfo::identity from at most four numbers. It fits in a string without an allocation.
std::string MakeIdentity(std::initializer_list<int64_t> numbers);

/// Hashes text into a number for MakeIdentity.
int64_t DigestText(std::string_view text);

/// Returns a remote object's identity, from its path, size, time and ETag (which is `version`).
std::string ObjectIdentity(const FileInfo& object);

/// Returns the identity that an object has where no ETag is known. Some packs name objects by it,
/// and keep the ETag beside it.
std::string UntaggedIdentity(const FileInfo& object);

using ListingDigest = std::array<uint64_t, 2>;

/// Digests the files' order, their identities, and their paths after the first `skipped_bytes`.
ListingDigest DigestListing(std::span<const FileInfo> files, size_t skipped_bytes = 0);

}  // namespace hayfork
