#include "translator.h"

#include "callgate/mcp/mirror.h"
#include "callgate/mcp/outline.h"

namespace callgate::router {
namespace {

constexpr std::size_t kLargestHello = 64 * kKiB;

bool has_routers_session(const gate::Request& request) {
  return request.session && request.session->starts_with(kSessionPrefix);
}

/// It spares most requests a second parsing. One that escapes the word's letters is merely not translated.
bool may_be_hello(const gate::Request& request) {
  return !request.session && request.body.size() <= kLargestHello &&
         text::contains(request.body, R"("initialize")");
}

/// An `initialize` on its way through the gate. If the server speaks no other revision either, its refusal
/// stands.
class Hello final : public net::Flow, public std::enable_shared_from_this<Hello>, gate::ClientSink {
 public:
  Hello(Router::Core& core, ClientState client, mcp::Id id, gate::ClientSink& sink)
      : core_(core),
        client_(std::move(client)),
        id_(std::move(id)),
        sink_(&sink),
        opened_(core.context().loop, [this] { on_opened(); }) {}

  void start(gate::Gate& gate, gate::Request&& request) {
    auto flow = gate.submit(std::move(request), *this);
    if (sink_ != nullptr && !link_) flow_ = std::move(flow);
  }

  void pause() override { flow_.pause(); }
  void resume() override { flow_.resume(); }
  void cancel() override {
    sink_ = nullptr;
    flow_.reset();
    opened_.cancel();
    link_ = std::nullopt;
  }

 private:
  void on_head(gate::ReplyHead head) override {
    if (Response{.status = head.status}.is_refusal() && head.body == gate::Body::json &&
        head.session.empty() && head.length <= kLargestHello && head.length) {
      held_ = std::move(head);
    } else {
      sink_->on_head(std::move(head));
    }
  }

  void on_piece(std::string_view piece) override {
    if (held_) {
      body_ += piece;
    } else {
      sink_->on_piece(piece);
    }
  }

  void on_message(std::string_view rest, const mcp::EventFields& fields) override {
    if (held_) {
      body_ += rest;
    } else {
      sink_->on_message(rest, fields);
    }
  }

  void on_comment(std::string_view comment) override { sink_->on_comment(comment); }

  void on_cut() override {
    held_.reset();
    sink_->on_cut();
  }

  void on_end() override {
    const auto alive = shared_from_this();
    flow_.reset();
    if (!held_) {
      std::exchange(sink_, nullptr)->on_end();
    } else if (const auto code = mcp::Outline::of(body_).error_code();
               !code || code == mcp::kRefusedByPolicy) {
      pass_on();
    } else if (code == mcp::kNotConnected && client_.group->servers.front()->has_accounts) {
      open_session(merged_offer(*client_.group, client_.profile.version));
    } else {
      link_.emplace(core_.context(), client_.group->servers.front(), client_);
      link_->rule_out_sessions();
      link_->await(opened_);
    }
  }

  void on_opened() {
    const auto alive = shared_from_this();
    if (opened_.value || !link_) {
      pass_on();
    } else {
      open_session(discovery_as_hello(link_->offer(), client_.profile.version));
    }
  }

  void open_session(std::string offer) {
    core_.open_session(*client_.group, client_.profile, *client_.sender->caller, id_, std::move(offer),
                       *std::exchange(sink_, nullptr));
  }

  void pass_on() { reply(*std::exchange(sink_, nullptr), held_.value_or(gate::ReplyHead()), body_); }

  Router::Core& core_;
  ClientState client_;
  mcp::Id id_;
  gate::ClientSink* sink_;
  net::FlowPtr flow_;
  std::optional<gate::ReplyHead> held_;
  std::string body_;
  std::optional<Link> link_;
  Link::OpenWaiter opened_;
};

}  // namespace

net::FlowPtr Translator::submit(gate::Request&& request, gate::ClientSink& sink) {
  if (has_routers_session(request) ||
      ((server_->translates || server_->has_accounts) && is_stateless(request)))
    return core_.submit(route_, std::move(request), sink);
  const auto group = may_be_hello(request) ? core_.group(route_) : nullptr;
  if (!group || group->merges) return gate_.submit(std::move(request), sink);
  const mcp::Message message = mcp::read_message(core_.context().reader, request.body);
  if (message.error || !message.is(mcp::Method::initialize) || !message.id || is_stateless(request) ||
      mcp::check_mirror(request.headers, message))
    return gate_.submit(std::move(request), sink);
  auto hello = std::make_shared<Hello>(
      core_,
      ClientState{.profile = profile_in_hello(message),
                  .sender = std::make_shared<Sender>(request.caller, request.headers, request.address),
                  .group = group},
      message.id, sink);
  hello->start(gate_, std::move(request));
  return net::FlowPtr(std::move(hello));
}

void Translator::submit_unattended(gate::Request request) {
  if (has_routers_session(request)) {
    core_.submit_unattended(route_, std::move(request));
  } else {
    gate_.submit_unattended(std::move(request));
  }
}

}  // namespace callgate::router
