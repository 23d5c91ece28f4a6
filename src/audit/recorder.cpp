#include "callgate/audit/recorder.h"

#include <fmt/compile.h>

#include <algorithm>

#include "callgate/json/fingerprint.h"
#include "callgate/json/owned.h"
#include "callgate/json/spans.h"
#include "callgate/json/tree.h"
#include "callgate/secrets/detector.h"

namespace callgate::audit {

Recorder::Recorder(net::Loop& loop, Log& log)
    : loop_(loop),
      log_(log),
      hash_(log.settings().arguments_key),
      id_prefix_(crypto::to_hex(crypto::random_bytes(8))),
      flush_(loop, [this] { flush(); }, net::Phase::record) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Recorder::~Recorder() {
  if (unrecorded_failures_ > 0)
    add(record("auth").text("reason", "more failures").number("unrecorded", unrecorded_failures_));
  if (batch_.size() > 0) log_.append(view(batch_));
}

void Recorder::add(const json::Members& record, Waiter* waiter) {
  append(batch_, record.written(), "\n");
  if (waiter != nullptr) waiters_.push_back(*waiter);
  flush_.schedule();
}

void Recorder::flush() {
  const std::string error = log_.append(view(batch_));
  clear(batch_, kMiB);
  if (waiters_.empty()) return;
  if (!log_.settings().sync || !error.empty()) {
    List<Waiter> written;
    written.swap(waiters_);
    while (auto* waiter = pop<Waiter>(written)) waiter->on_recorded(error);
    return;
  }
  syncing_.emplace_back().swap(waiters_);
  log_.sync(lifetime_.guard(loop_.mailbox(), [this](const std::string& failure) {
    while (auto* waiter = pop<Waiter>(syncing_.front())) waiter->on_recorded(failure);
    syncing_.pop_front();
  }));
}

void Recorder::add_auth_failure(const AuthFailure& failure) {
  const auto begin_record = [&failure] {
    json::Members members =
        record("auth").text_if_any("server", failure.server).text_if_any("caller", failure.caller);
    return members.text("address", failure.address)
        .number("status", failure.status)
        .text("reason", failure.reason);
  };
  if (!failure.caller.empty()) {
    if (!log_.refusals().count({failure.caller, failure.caller, failure.server, "", "auth"}, loop_.now()))
      add(begin_record().number("unrecorded", 0));
    return;
  }
  if (loop_.now() - second_began_ >= std::chrono::seconds(1)) {
    second_began_ = loop_.now();
    auth_failures_ = 0;
  }
  if (auth_failures_ == kAuthFailuresASecond) {
    ++unrecorded_failures_;
    return;
  }
  ++auth_failures_;
  add(begin_record().number("unrecorded", std::exchange(unrecorded_failures_, 0)));
}

std::string Recorder::new_id() {
  return fmt::format(FMT_COMPILE("{}{:x}"), id_prefix_, ++ids_);
}

void Recorder::describe_arguments(json::Members& record, json::Value args) {
  scratch_.clear();
  append(scratch_, "[");
  std::size_t count = 0;
  for (const json::Member member : args.members()) {
    if (++count > kMostKeys) break;
    if (count > 1) append(scratch_, ",");
    const auto key = member.key.substr(0, kLongestKey);
    if (secrets::is_plain_name(key)) {
      json::append_quoted(scratch_, key);
    } else {
      json::append_quoted(scratch_, secrets::mask(key));
    }
  }
  append(scratch_, "]");
  record.raw("argument_keys", view(scratch_));
  json::fingerprint(args, [this](std::string_view piece) { hash_.add(piece); });
  const bool is_large = hash_.size() > kLargestArguments;
  const auto hash = hash_.finish();
  record.word("arguments_hash", {hash.data(), hash.size() / 2});
  if (log_.settings().all_arguments && is_large) {
    record.raw("arguments_too_large", "true");
  } else if (log_.settings().all_arguments || !log_.settings().argument_paths.empty()) {
    add_values(record, args);
  }
}

void Recorder::describe_response(json::Members& record, std::string_view response, bool is_error) const {
  const Results kept = log_.settings().results;
  if (kept == Results::none || (kept == Results::errors && !is_error)) return;
  const json::Owned message = json::parse(response.size() <= kLargestArguments ? response : "");
  const char* key = message.value()["error"].given() ? "error" : "result";
  if (message.value()[key].exists()) {
    record.raw(key, secrets::masked_json(message.value()[key]));
  } else {
    record.flag("result_omitted", true);
  }
}

void Recorder::add_values(json::Members& record, json::Value args) const {
  std::vector<const json::Node*> chosen;
  for (const policy::Path& path : log_.settings().argument_paths) {
    walk(path, args, [&chosen](const policy::Found& found) {
      if (found.value.exists() && found.reach != policy::Found::Reach::key)
        chosen.push_back(&found.value.node());
      return true;
    });
  }
  // A value's parts follow it on the tape, so what is chosen is a set of ranges.
  std::sort(chosen.begin(), chosen.end());
  const json::Node* chosen_until = nullptr;
  const auto is_wanted = [&](json::Value part) {
    const json::Node* node = &part.node();
    if (chosen_until != nullptr && node < chosen_until) return true;
    const auto next = std::lower_bound(chosen.begin(), chosen.end(), node);
    if (next != chosen.end() && *next == node) chosen_until = node->next();
    return next != chosen.end() && *next < node->next();
  };
  const bool all = log_.settings().all_arguments || (!chosen.empty() && chosen.front() == &args.node());
  const std::string values = all ? secrets::masked_json(args) : secrets::masked_json(args, is_wanted);
  if (values.size() > 4 * kLargestArguments) {
    record.raw("arguments_too_large", "true");
  } else {
    record.raw("arguments", args.given() ? values : "{}");
    if (!all)
      record.texts("arguments_only", json::array_of(log_.settings().argument_paths, &policy::Path::text));
  }
}

}  // namespace callgate::audit
