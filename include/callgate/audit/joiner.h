#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "callgate/audit/filter.h"
#include "callgate/base/units.h"

namespace callgate::audit {

/// Adds each call's ending to its decision, so that a call is one record. The order stays.
class Joiner {
 public:
  /// Records wait behind a call that has not ended until they are this large. Its ending then stands alone.
  static constexpr std::size_t kMostBuffered = 4 * kMiB;
  using Emit = std::function<void(std::string_view line, const Filter::Call& call)>;

  explicit Joiner(Emit emit) : emit_(std::move(emit)) {}

  void take(std::string_view line, json::Value record, Filter::Call call);
  /// Waits for no more endings.
  void flush();

 private:
  struct Buffered {
    std::string line;
    Filter::Call call;
    std::string awaited_id;
  };

  void emit_first();

  Emit emit_;
  std::deque<Buffered> buffered_;
  std::unordered_map<std::string, Buffered*> awaited_;
  std::size_t size_ = 0;
};

}  // namespace callgate::audit
