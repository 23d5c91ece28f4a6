#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "authenticator.h"
#include "callgate/admin/site.h"
#include "callgate/json/owned.h"
#include "callgate/json/writer.h"
#include "problem.h"

namespace callgate::admin {

struct AdminContext;

/// One call of the API. Its functions throw a Problem that names the field at fault.
struct Request {
  AdminContext& context;
  const Route& route;
  User user;
  std::string address;
  Headers headers;
  std::vector<std::string> parameters;
  Form query;
  std::string body;
  json::Owned document;
  View view;
  /// For a route that may scan: a way to each of its servers, by name.
  std::map<std::string, std::shared_ptr<upstream::Server>> apart;
  std::stop_token stop;

  /// Header lines for the answer.
  std::string fields;
  /// The answer says what the asker knows already, so it is worth waiting for another.
  bool is_unchanged = false;
  /// What gives the answer instead, on the listener's loop, for a route that has run on another thread.
  std::function<json::Tree(Request&)> finish;
  /// Of a sign-in that is under way.
  std::string flow_cookie;

  /// Reads the query and the body, and refuses a field that the route lacks.
  void read(std::string_view query_text);

  [[nodiscard]] bool has(std::string_view name) const;
  /// From the query or the body.
  [[nodiscard]] std::string text(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] std::string required(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
  /// The word's index, or nothing if it is absent.
  [[nodiscard]] std::optional<std::size_t> choice(std::string_view name,
                                                  std::span<const std::string_view> words) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::size_t number(std::string_view name, std::size_t fallback, std::size_t least,
                                   std::size_t most) const;
  [[nodiscard]] Time moment(std::string_view name, Time fallback) const;
  [[nodiscard]] std::string note() const;
  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) const;

  /// Null if there is none.
  [[nodiscard]] const config::Server* find_server(std::string_view name) const;
  /// The one that the path names.
  [[nodiscard]] const config::Server& server() const;

  /// For a change that gives rights. What only takes them away goes ahead even if it cannot be recorded.
  void check_recordable() const;
  /// Audits a change, with where it came from.
  void record(json::Members change) const;
};

}  // namespace callgate::admin
