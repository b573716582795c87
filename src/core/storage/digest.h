// Digests of files' identities. Packs store them, so they depend on neither byte order nor release.

#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "core/storage/file_system.h"

namespace hayfork {

/// A FileInfo::identity from at most four numbers. It fits in a string without an allocation.
std::string MakeIdentity(std::initializer_list<int64_t> numbers);

/// Text as one of those numbers.
int64_t DigestText(std::string_view text);

/// Returns the identity of an object on S3, from its path, size, time and ETag, which is `version`.
std::string ObjectIdentity(const FileInfo& object);

/// Returns the identity that an object has where no ETag is known. Some packs name objects by it,
/// and keep the ETag beside it.
std::string UntaggedIdentity(const FileInfo& object);

using ListingDigest = std::array<uint64_t, 2>;

/// Covers the files' order and identities, and their paths without the first `skipped_bytes`.
ListingDigest DigestListing(std::span<const FileInfo> files, size_t skipped_bytes = 0);

}  // namespace hayfork
