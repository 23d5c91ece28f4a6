#pragma once

#include <string>

#include "core.h"

namespace callgate::router {

/// Stands at a server's own URL, and gives its gate all that needs no translating. An `initialize` that the
/// server refuses opens a session of the router's, if the server speaks 2026-07-28 or the caller has yet to
/// connect its account.
class Translator final : public gate::Service {
 public:
  Translator(Router::Core& core, std::string route, gate::Gate& gate, std::shared_ptr<const Server> server)
      : core_(core), route_(std::move(route)), gate_(gate), server_(std::move(server)) {}

  [[nodiscard]] net::FlowPtr submit(gate::Request&& request, gate::ClientSink& sink) override;
  void submit_unattended(gate::Request request) override;

 private:
  Router::Core& core_;
  std::string route_;
  gate::Gate& gate_;
  std::shared_ptr<const Server> server_;
};

}  // namespace callgate::router
