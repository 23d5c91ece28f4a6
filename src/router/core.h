#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "callgate/identity/session_ids.h"
#include "callgate/router/router.h"
#include "client_table.h"

namespace callgate::router {

/// It begins the ids of the router's sessions, which no gate's does.
inline constexpr std::string_view kSessionPrefix = "r1.";

/// Whether its headers say that it is of a revision without sessions.
bool is_stateless(const gate::Request& request);
/// The profile in an `initialize` request, with the revision that callgate answers it in.
Profile profile_in_hello(const mcp::Message& hello);

/// Finds each request its client.
///
/// A session's id is signed and holds the client's profile. So the session outlives the process, and any
/// other that shares the store can take it up.
class Router::Core {
 public:
  explicit Core(gate::LoopContext& context) : context_(context), clients_(context) {}

  /// Serves the request on its client's home loop.
  [[nodiscard]] net::FlowPtr submit(const std::string& route, gate::Request&& request, gate::ReplySink& sink);
  void submit_unattended(const std::string& route, gate::Request request);
  /// Answers `initialize` with a new session, whose home is this loop.
  void open_session(const Group& group, const Profile& profile, const identity::Caller& caller,
                    const mcp::Id& id, std::string offer, gate::ReplySink& sink);

  [[nodiscard]] std::shared_ptr<const Group> group(const std::string& route) const;
  [[nodiscard]] gate::LoopContext& context() const { return context_; }

 private:
  friend class Router;

  void disconnect(const identity::CallerTest& is_meant);
  [[nodiscard]] Core& home_of(std::string_view key);
  [[nodiscard]] Core& home_of(const gate::Request& request);
  [[nodiscard]] net::FlowPtr serve(const std::string& route, gate::Request&& request, gate::ReplySink& sink);
  void end_session(Client& client, gate::ReplySink& sink);
  [[nodiscard]] identity::SessionIds session_ids(const Group& group) const;
  /// Each of these two gives the client, or says why there is none.
  std::variant<Client*, mcp::Error> find_session(const std::shared_ptr<const Group>& group,
                                                 const gate::Request& request);
  std::variant<Client*, mcp::Error> find_stateless(const std::shared_ptr<const Group>& group,
                                                   const gate::Request& request, const mcp::Message& message);
  std::variant<Client*, mcp::Error> add(std::string key, ClientState state);

  gate::LoopContext& context_;
  std::vector<Core*> peers_{this};
  std::map<std::string, std::shared_ptr<Server>> servers_;
  /// The key is what follows `/mcp/`.
  std::map<std::string, std::shared_ptr<const Group>> groups_;
  ClientTable clients_;
  /// It has one of its own, since the gates use the loop's while its result is still needed.
  json::Reader reader_;
  bool takes_streams_ = true;
};

}  // namespace callgate::router
