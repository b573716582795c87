// Classifies how a request ended, in terms that HTTP, Flight, the log and the metrics share.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/status.h>

namespace hayfork {

enum class Outcome : uint8_t {
  kOk,
  kInvalid,
  kUnauthenticated,
  kForbidden,
  kTooLarge,
  kUnavailable,  ///< too busy, not yet loaded, or stopping: worth another try
  kOutOfMemory,
  kTimeout,
  kCancelled,
};

inline constexpr std::array<std::string_view, 9> kOutcomeNames = {
    "ok",          "invalid",       "unauthenticated", "forbidden", "too_large",
    "unavailable", "out_of_memory", "timeout",         "cancelled"};

/// Makes an error for which OutcomeOf returns `outcome`. The message is logged whole, so it must
/// hold no value.
arrow::Status Refusal(Outcome outcome, std::string message);
bool IsRefusal(const arrow::Status& status);

Outcome OutcomeOf(const arrow::Status& status);
int HttpStatusOf(const arrow::Status& status);

}  // namespace hayfork
