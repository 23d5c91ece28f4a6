#pragma once

#include <functional>
#include <string_view>

#include "callgate/base/buffer.h"
#include "callgate/json/value.h"

namespace callgate::json {

/// Gives `take`, in pieces, bytes that are the same for equal values and for no others, whatever the order of
/// keys. No value's bytes are the start of another's. Values are as they were read: see spell_out().
void fingerprint(Value value, const std::function<void(std::string_view piece)>& take);

inline void append_fingerprint(Buffer& out, Value value) {
  fingerprint(value, [&out](std::string_view piece) { append(out, piece); });
}

}  // namespace callgate::json
