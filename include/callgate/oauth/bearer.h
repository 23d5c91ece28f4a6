#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "callgate/net/egress.h"
#include "callgate/oauth/sign_in.h"
#include "callgate/os/blocking_pool.h"

namespace callgate::oauth {

struct BearerSettings {
  Url server;
  SignInFile file;
  LoginOptions login_options;
  net::Egress egress;
  /// The command that signs in.
  std::string login;
};

/// Keeps an access token ready for one server, from its stored sign-in. Any thread may use it.
class Bearer : public std::enable_shared_from_this<Bearer> {
 public:
  /// How often the file is looked at, for what `login` or another process has written.
  static constexpr std::chrono::seconds kPollInterval{1};
  /// The least time between renewals that fail, or that a server's refusal brings about.
  static constexpr std::chrono::seconds kRetryInterval{5};

  /// Both are empty if nobody has signed in.
  struct Token {
    std::string value;
    std::string error;
  };
  using Done = std::function<void(const Token& token)>;

  Bearer(BearerSettings settings, os::BlockingPool& blocking_pool);

  /// Nothing, if it must be waited for.
  [[nodiscard]] std::optional<Token> peek();
  /// `done` is called on any thread, perhaps at once.
  void await(Done done);
  /// The server has answered 401 to `token`, which may be empty. Returns whether another is worth trying.
  bool note_refusal(const std::string& token);

  [[nodiscard]] const std::string& login() const { return settings_.login; }
  /// The command that gets these scopes as well as those that it has.
  [[nodiscard]] std::string login_for(std::string_view wanted);

 private:
  [[nodiscard]] std::optional<Token> examine();
  void poll_file();
  [[nodiscard]] std::optional<SignIn> latest(const std::optional<SignIn>& known) const;
  void start_renewal();
  void renew(std::optional<SignIn> known, const std::string& refused);
  void fetch(std::optional<SignIn>& sign_in) const;

  const BearerSettings settings_;
  os::BlockingPool& blocking_pool_;
  /// Most servers have no sign-in, and their calls take no lock.
  std::atomic<bool> absent_{false};

  std::mutex mutex_;
  std::optional<SignIn> sign_in_;
  std::string stamp_;
  std::string error_;
  std::string refused_;
  net::Clock::time_point next_poll_;
  net::Clock::time_point next_try_;
  net::Clock::time_point heeds_refusal_from_;
  bool renewing_ = false;
  std::vector<Done> waiting_;
};

}  // namespace callgate::oauth
