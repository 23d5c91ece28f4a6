#include "callgate/gate/gate.h"

#include "call.h"

namespace callgate::gate {

Gate::Gate(LoopContext& loop_context, Shared& shared, Settings settings,
           std::shared_ptr<const policy::Policy> policy, Upstream& upstream)
    : loop_context_(loop_context),
      shared_(shared),
      settings_(std::move(settings)),
      policy_(std::move(policy)),
      upstream_(upstream) {}

Gate::~Gate() {
  while (Call* call = pop<Call>(calls_)) call->shared_from_this()->cancel();
}

net::FlowPtr Gate::submit(Request&& request, ClientSink& sink) {
  auto call = std::make_shared<Call>(*this, &sink);
  call->start(std::move(request));
  loop_context_.reader.shrink();
  return net::FlowPtr(std::move(call));
}

void Gate::submit_unattended(Request request) {
  const auto call = std::make_shared<Call>(*this, nullptr);
  call->keep_itself();
  call->start(std::move(request));
}

const identity::SessionIds& Gate::session_ids() {
  const store::Store& store = loop_context_.process.store;
  if (const unsigned generation = store.key_generation(); generation != key_generation_) {
    auto keys = store.session_keys();
    key_generation_ = generation;
    keys_are_shared_ = keys.shared;
    session_ids_.emplace(std::move(keys.keys), settings_.name);
  }
  return *session_ids_;
}

void Gate::adopt(const Settings& settings, std::shared_ptr<const policy::Policy> policy) {
  const bool lists_differ = policy->listing_hash != policy_->listing_hash;
  // Copied and not moved, which leaves the name where trials in progress see it.
  settings_ = settings;
  policy_ = std::move(policy);
  if (!lists_differ) return;
  for_each<Call>(calls_, [](Call& call) { call.shared_from_this()->announce_new_list(); });
  for_each<ListWatcher>(watchers_, [](ListWatcher& watcher) { watcher.on_new_list(); });
}

std::optional<policy::Refusal> Gate::pause_for(const identity::Caller& caller) const {
  const approval::Pause* pause = loop_context_.pause_for(settings_.name, caller.name);
  if (pause == nullptr) return std::nullopt;
  return policy::Refusal{
      policy::Code::paused, "pause " + pause->key,
      fmt::format("The operator has paused calls{}", pause->note.empty() ? "." : ": " + pause->note)};
}

void Gate::disconnect(const identity::CallerTest& is_meant) {
  for_each<Call>(calls_, [&is_meant](Call& call) {
    if (is_meant(call.caller())) call.shared_from_this()->disconnect();
  });
}

void Gate::stop_holding() {
  may_hold_ = false;
  for_each<Call>(calls_, [](Call& call) { call.shared_from_this()->end_hold(); });
}

void Gate::drain() {
  stop_holding();
  draining_ = true;
  for_each<Call>(calls_, [](Call& call) { call.shared_from_this()->end_if_endless(); });
}

void Gate::abandon() {
  abandoned_ = true;
  stop_holding();
  for_each<Call>(calls_, [](Call& call) { call.shared_from_this()->abandon(); });
}

}  // namespace callgate::gate
