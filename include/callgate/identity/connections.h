#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "callgate/json/tree.h"
#include "callgate/json/writer.h"
#include "callgate/store/store.h"

namespace callgate::identity {

/// That a caller has connected an account of its own at a server.
struct Connection {
  std::string server;
  std::string caller_id;
  std::string caller;
  Time connected;

  static Connection from_json(json::Value stored);
  [[nodiscard]] json::Tree to_json() const;
  [[nodiscard]] json::Members audit_record(std::string_view action, std::string_view by) const;
};

/// The connections in a store. Their tokens are sealed, so none of this needs the key. Its functions block,
/// and throw store::Unavailable.
class Connections {
 public:
  /// One that has not been saved for this long is removed.
  static constexpr std::chrono::days kLife{90};

  explicit Connections(store::Store& store) : store_(store) {}

  /// Asks for the sealed tokens.
  static store::Get query(const std::string& server, const std::string& caller_id);

  /// Each of these two does nothing and returns false if `expected` is given, and is not what is stored.
  bool save(const Connection& connection, std::string sealed, std::string expected = {});
  bool remove(const std::string& server, const std::string& caller_id, std::string expected = {});
  void remove_all_of(const std::string& caller_id);

  /// An empty name stands for any. They are in order of caller and server.
  std::vector<Connection> list(std::string_view server = {}, std::string_view caller = {});

 private:
  store::Store& store_;
};

}  // namespace callgate::identity
