#pragma once

#include <list>
#include <optional>
#include <string>

#include "callgate/approval/notifier.h"
#include "callgate/config/config.h"

namespace callgate::service {

/// Tells people of requests for approval, on the home loop.
class Herald {
 public:
  Herald(net::Loop& home, net::Nursery& nursery) : home_(home), nursery_(nursery) {}

  /// What is still being delivered goes where it was meant to.
  void adopt(config::Announcers settings, const std::string& console) {
    settings.signature += console;
    if (settings.webhook) settings.webhook->console = console;
    if (!channels_.empty() && channels_.back().signature == settings.signature) return;
    channels_.remove_if([](const Channels& each) { return !each.busy(); });
    Channels& channels = channels_.emplace_back();
    channels.signature = settings.signature;
    if (settings.webhook) channels.webhook.emplace(home_, *settings.webhook);
    if (!settings.command.empty()) channels.notifier.emplace(home_, nursery_, settings.command);
  }

  void announce(const store::Approval& request) {
    Channels& channels = channels_.back();
    if (channels.webhook) channels.webhook->announce(request);
    if (channels.notifier) channels.notifier->announce(request);
  }

  [[nodiscard]] bool busy() const {
    return std::any_of(channels_.begin(), channels_.end(), std::mem_fn(&Channels::busy));
  }

  void end_commands() {
    for (Channels& channels : channels_) channels.notifier.reset();
  }

 private:
  struct Channels {
    std::string signature;
    std::optional<approval::Webhook> webhook;
    std::optional<approval::Notifier> notifier;

    [[nodiscard]] bool busy() const { return (webhook && webhook->busy()) || (notifier && notifier->busy()); }
  };

  net::Loop& home_;
  net::Nursery& nursery_;
  std::list<Channels> channels_;
};

}  // namespace callgate::service
