#include "callgate/identity/grant_watch.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "callgate/os/log.h"

namespace callgate::identity {
namespace {

const Verdict kNoSuchGrant = Verdict::invalid("the token is wrong, revoked or expired");
const Verdict kStoreIsDown{nullptr, 503, "grants cannot be checked until the state store is reachable"};

bool failed(const store::Outcome& outcome) {
  return outcome.status != store::Outcome::Status::done;
}

/// Whether what its holder has open may go on after this change.
bool takes_nothing_away(const Grant& before, bool was_overlapping, const Grant& after) {
  const bool keeps_tokens =
      after.hash == before.hash || (!was_overlapping && after.old_hash == before.hash && after.has_overlap());
  return keeps_tokens && after.id == before.id && after.servers == before.servers &&
         after.roles == before.roles;
}

/// Gives `use` the one value asked for, which is empty if there is none. A failure goes to `done` instead.
void read_value(store::Client& store, store::Get get, OnVerdict done, auto use) {
  store.ask(std::move(get), [done = std::move(done), use = std::move(use)](const store::Outcome& outcome) {
    if (failed(outcome)) {
      done(kStoreIsDown);
    } else {
      use(outcome.items.empty() ? "" : outcome.items.front().value);
    }
  });
}

}  // namespace

GrantWatch::GrantWatch(net::Loop& loop, store::Client& store,
                       std::function<void(const std::string&)> on_ended)
    : loop_(loop), store_(store), on_ended_(std::move(on_ended)), poll_(loop, [this] { poll(); }) {}

CallerPtr GrantWatch::recognise(std::string_view token) {
  const auto found = known_.find(Grant::slot_in(token));
  if (found == known_.end()) return nullptr;
  Known& known = found->second;
  // The turn's time will not do, as the thread may have been stalled since it began.
  const bool stands = net::Clock::now() - known.confirmed < kTrustedFor &&
                      (!known.grant.expires || wall_clock() < *known.grant.expires);
  return stands && known.grant.accepts(token) ? use(known) : nullptr;
}

bool GrantWatch::knows(const Caller& caller) const {
  const auto found = known_.find(Grant::slot_for(caller.name));
  if (found == known_.end()) return false;
  const Caller& known = *found->second.caller;
  return known.id == caller.id && known.servers == caller.servers && known.roles == caller.roles;
}

CallerPtr GrantWatch::use(Known& known) {
  known.used = loop_.now();
  if (known.used >= known.next_note_of_use) {
    known.next_note_of_use = known.used + kUseInterval;
    store_.ask(store::Put{Grant::kUseCollection, known.grant.id, format_instant(wall_clock()),
                          std::chrono::years(1)},
               [](const store::Outcome& /*it is only for people*/) {});
  }
  if (!poll_.is_set()) poll_.set(kPollInterval);
  return known.caller;
}

void GrantWatch::look_up(const std::string& token, const OnVerdict& done) {
  const std::string slot(Grant::slot_in(token));
  read_value(store_, {Grant::kCollection, {slot}}, done,
             [this, token, slot, asked = loop_.now(), done](const std::string& stored) {
               learn(slot, stored, asked);
               on_found(token, {slot, stored}, asked, done);
             });
}

void GrantWatch::on_found(const std::string& token, const store::Item& item, net::Clock::time_point asked,
                          const OnVerdict& done) {
  const auto grant = Grant::parse(item.value);
  if (!grant || !grant->accepts(token)) {
    store_.ask(store::Get{Grant::kHolderCollection, {Grant::hash_of(token)}},
               [done](const store::Outcome& holders) {
                 Verdict verdict = kNoSuchGrant;
                 if (!holders.items.empty()) verdict.holder = holders.items.front().value;
                 done(verdict);
               });
    return;
  }
  const auto admit = [this, grant = *grant, item, asked, done](std::string_view files) {
    auto known = known_.find(item.key);
    if (known == known_.end()) {
      Caller caller = grant.caller();
      if (!grant.policy.empty()) caller.narrowing = load_grant_policy(grant, files);
      if (!grant.policy.empty() && !caller.narrowing) {
        done({nullptr, 503,
              "this grant's policy cannot be loaded; the operator should create the grant anew"});
        return;
      }
      known =
          known_
              .emplace(item.key, Known{grant, item.value, std::make_shared<Caller>(std::move(caller)), asked})
              .first;
      known->second.is_overlapping = grant.has_overlap();
    }
    done(known->second.stored == item.value ? Verdict{use(known->second)} : kNoSuchGrant);
  };
  if (grant->policy.empty() || known_.contains(item.key)) {
    admit({});
  } else {
    read_value(store_, {Grant::kPolicyCollection, {grant->id}}, done, admit);
  }
}

void GrantWatch::poll() {
  const auto now = loop_.now();
  // An expiry needs no word from the store.
  for (auto each = known_.begin(); each != known_.end();) {
    const auto& [slot, known] = *each++;
    // Which streams the old token opened is not known, so all end with it.
    const bool overlap_has_ended = known.is_overlapping && !known.grant.has_overlap();
    if (overlap_has_ended || (known.grant.expires && wall_clock() >= *known.grant.expires))
      learn(std::string(slot), "", now);
  }
  store::Get get{Grant::kCollection};
  for (auto& [slot, known] : known_) {
    // Whoever else holds the caller has a stream, a call or a child of its.
    if (known.caller.use_count() > 1) known.used = now;
    if (now - known.used < 2 * kTrustedFor) get.keys.push_back(slot);
  }
  std::erase_if(known_, [now](const auto& entry) { return now - entry.second.used > kForgottenAfter; });
  if (get.keys.empty()) return;
  poll_.set(kPollInterval);
  store_.ask(get, [this, slots = get.keys, now](const store::Outcome& outcome) {
    if (failed(outcome)) return;
    // Both are in the order asked for.
    auto item = outcome.items.begin();
    for (const std::string& slot : slots) {
      const bool is_there = item != outcome.items.end() && item->key == slot;
      learn(slot, is_there ? std::string_view((item++)->value) : "", now);
    }
  });
}

void GrantWatch::learn(const std::string& slot, std::string_view stored, net::Clock::time_point asked) {
  const auto found = known_.find(slot);
  if (found == known_.end()) return;
  Known& known = found->second;
  if (auto changed = known.stored != stored ? Grant::parse(stored) : std::nullopt;
      changed && takes_nothing_away(known.grant, known.is_overlapping, *changed)) {
    known.grant = std::move(*changed);
    known.stored = stored;
    known.is_overlapping = known.is_overlapping || known.grant.has_overlap();
  }
  if (known.stored == stored) {
    known.confirmed = std::max(known.confirmed, asked);
    return;
  }
  const CallerPtr caller = known_.extract(found).mapped().caller;
  log::debug("the grant {} has ended", caller->name);
  on_ended_(caller->id);
}

}  // namespace callgate::identity
