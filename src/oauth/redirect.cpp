#include "callgate/oauth/redirect.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "callgate/base/text.h"

namespace callgate::oauth {
namespace {

constexpr std::string_view kCallbackPath = "/callback";

/// Appends what can be read without waiting. False at the end of the input.
bool read_ready(int fd, std::string& text) {
  pollfd ready{.fd = fd, .events = POLLIN, .revents = 0};
  if (poll(&ready, 1, 0) <= 0) return true;
  std::array<char, 4 * kKiB> buffer{};
  const auto size = read(fd, buffer.data(), buffer.size());
  if (size > 0) text.append(buffer.data(), static_cast<std::size_t>(size));
  return size > 0;
}

}  // namespace

class Redirect::Handler final : public net::HttpHandler {
 public:
  Handler(Redirect& redirect, net::HttpResponder& responder) : redirect_(redirect), responder_(responder) {}

  void on_head(const net::HttpHead& /*head*/) override {}
  void on_request(net::HttpHead& head, std::string /*body*/, Lease /*lease*/) override {
    if (head.is("GET") && head.path() == kCallbackPath && redirect_.take(head.query())) {
      responder_.respond(200, net::kTextFields,
                         "callgate has the answer. Close this page, and go back to the terminal.\n");
    } else {
      responder_.respond(404, net::kTextFields, "This is not the answer that callgate is waiting for.\n");
    }
  }
  void on_fault(const net::HttpFault& fault) override {
    responder_.respond(fault.status, net::kTextFields, fault.message);
  }

 private:
  Redirect& redirect_;
  net::HttpResponder& responder_;
};

Redirect::Redirect(std::uint16_t port)
    : server_(loop_, shared_,
              [this](net::HttpResponder& responder) { return std::make_unique<Handler>(*this, responder); }),
      listener_(loop_, {{net::Address("127.0.0.1", port)}}, [this](os::Descriptor socket, std::string peer) {
        server_.adopt(std::move(socket), std::move(peer), nullptr);
      }) {}

std::string Redirect::url() const {
  return fmt::format("http://127.0.0.1:{}{}", listener_.address().port(), kCallbackPath);
}

bool Redirect::take(std::string_view query) {
  auto form = parse_form(query);
  if (answer_ || !form || !authorization_->is_answered_by(*form)) return false;
  answer_ = std::move(form);
  return true;
}

Form Redirect::await(const Authorization& authorization, int pasted, const std::function<void()>& on_stray) {
  authorization_ = &authorization;
  const auto deadline = net::Clock::now() + kLongestWait;
  std::string typed;
  loop_.run_until([&] {
    if (pasted >= 0 && !read_ready(pasted, typed)) {
      pasted = -1;
      typed += '\n';
    }
    for (auto end = typed.find('\n'); end != std::string::npos; end = typed.find('\n')) {
      const auto line = text::trim(std::string_view(typed).substr(0, std::min(end, typed.find('#'))));
      if (!line.empty() && !take(line.substr(line.find('?') + 1)) && !answer_) on_stray();
      typed.erase(0, end + 1);
    }
    if (typed.size() > 64 * kKiB) typed.clear();
    return answer_ || net::Clock::now() > deadline;
  });
  if (!answer_) throw std::runtime_error("nobody signed in within 10 minutes; run the command again");
  return *answer_;
}

}  // namespace callgate::oauth
