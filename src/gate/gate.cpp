#include "callgate/gate/gate.h"

#include "exchange.h"

namespace callgate::gate {

/// Each is kept alive while it is visited, since its client may drop it.
template <typename Visit>
void Gate::for_each_exchange(const Visit& visit) {
  for_each<Exchange>(exchanges_, [&visit](Exchange& exchange) {
    if (!exchange.is_finished()) visit(*exchange.shared_from_this());
  });
}

Gate::Gate(LoopContext& context, Shared& shared, Settings settings,
           std::shared_ptr<const policy::Policy> policy, Upstream& upstream)
    : context_(context),
      shared_(shared),
      name_(settings.name),
      settings_(std::move(settings)),
      policy_(std::move(policy)),
      upstream_(upstream) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
Gate::~Gate() {
  for_each<Exchange>(exchanges_, [](Exchange& exchange) { exchange.abandon(); });
}

net::FlowPtr Gate::submit(Request&& request, ClientSink& sink) {
  auto exchange = std::make_shared<Exchange>(*this, std::move(request), &sink);
  exchanges_.push_back(*exchange);
  exchange->start();
  return net::FlowPtr(std::move(exchange));
}

void Gate::submit_unattended(Request request) {
  const auto exchange = std::make_shared<Exchange>(*this, std::move(request), nullptr);
  exchanges_.push_back(*exchange);
  exchange->keep_until_finished();
  exchange->start();
}

const identity::SessionIds& Gate::session_ids() {
  const store::Store& store = context_.process.store;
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
  settings_ = settings;
  policy_ = std::move(policy);
  for_each_exchange([](Exchange& exchange) { exchange.adopt_policy(); });
  if (!lists_differ) return;
  for_each_exchange([](Exchange& exchange) { exchange.announce_new_list(); });
  for_each<ListWatcher>(watchers_, [](ListWatcher& watcher) { watcher.on_new_list(); });
}

void Gate::disconnect(const identity::CallerTest& is_meant) {
  for_each_exchange([&is_meant](Exchange& exchange) {
    if (is_meant(*exchange.party.caller)) exchange.withdraw_access();
  });
}

void Gate::wind_down(Stage stage) {
  stage_ = std::max(stage_, stage);
  for_each_exchange([](Exchange& exchange) { exchange.wind_down(); });
}

}  // namespace callgate::gate
