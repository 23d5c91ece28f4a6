#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <string>

#include "callgate/approval/command_notifier.h"
#include "callgate/config/config.h"

namespace callgate::service {

/// Tells people of requests for approval, on the home loop.
class ApprovalNotifier {
 public:
  ApprovalNotifier(net::Loop& home, net::ChildSupervisor& supervisor)
      : home_(home), supervisor_(supervisor) {}

  /// What is still being delivered goes where it was meant to.
  void adopt(config::NotifierSettings settings, const std::string& console) {
    settings.signature += console;
    if (settings.webhook) settings.webhook->console = console;
    if (!targets_.empty() && targets_.back().signature == settings.signature) return;
    targets_.remove_if([](const Targets& each) { return !each.busy(); });
    Targets& targets = targets_.emplace_back();
    targets.signature = settings.signature;
    if (settings.webhook) targets.webhook.emplace(home_, *settings.webhook);
    if (settings.desktop) {
      targets.notifier.emplace(home_, supervisor_,
                               std::bind_front(approval::desktop_notification, *settings.desktop));
    } else if (!settings.command.empty()) {
      targets.notifier.emplace(
          home_, supervisor_, [command = settings.command](const store::Approval& /*request*/) {
            return os::Launch{.command = {"/bin/sh", "-c", command}, .sandbox = {.is_on = false}};
          });
    }
  }

  void announce(const store::Approval& request) {
    Targets& targets = targets_.back();
    if (targets.webhook) targets.webhook->announce(request);
    if (targets.notifier) targets.notifier->announce(request);
  }

  [[nodiscard]] bool busy() const { return std::ranges::any_of(targets_, &Targets::busy); }

  void end_commands() {
    for (Targets& targets : targets_) targets.notifier.reset();
  }

 private:
  struct Targets {
    std::string signature;
    std::optional<approval::Webhook> webhook;
    std::optional<approval::CommandNotifier> notifier;

    [[nodiscard]] bool busy() const { return (webhook && webhook->busy()) || (notifier && notifier->busy()); }
  };

  net::Loop& home_;
  net::ChildSupervisor& supervisor_;
  std::list<Targets> targets_;
};

}  // namespace callgate::service
