// Predicates by their definition, a row at a time.

#pragma once

#include <optional>

#include "core/predicate/predicate.h"

namespace hayfork {

/// SQL's truth for a row whose every field holds `key`; nothing stands for NULL, in both. An
/// estimate has no truth, so Relax a predicate that has one.
std::optional<bool> Evaluate(const Predicate& predicate, const std::optional<Key>& key);

/// Whether an index that followed `predicate` exactly would let that row through.
inline bool Admits(const Predicate& predicate, const std::optional<Key>& key) {
  return Evaluate(Relax(predicate), key) == true;
}

}  // namespace hayfork
