#pragma once

#include <fmt/format.h>

#include <deque>
#include <string>
#include <vector>

#include "callgate/gate/gate.h"
#include "policy_run.h"
#include "scratch_folder.h"

namespace callgate::testing {

inline std::string request(std::string_view id, std::string_view method, std::string_view params = "{}") {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})", id, method, params);
}
inline std::string call(std::string_view id, std::string_view tool) {
  return request(id, "tools/call", fmt::format(R"({{"name":"{}"}})", tool));
}
inline std::string result(std::string_view id, std::string_view value = "{}") {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"result":{}}})", id, value);
}

/// Keeps a reply as the client would get it.
struct Client final : gate::ClientSink {
  void on_head(gate::ReplyHead given) override { head = std::move(given); }
  void on_piece(std::string_view piece) override { unfinished += piece; }
  void on_message(std::string_view rest, const mcp::EventFields& /*fields*/) override {
    messages.push_back(std::exchange(unfinished, {}).append(rest));
  }
  void on_cut() override { unfinished.clear(); }
  void on_end() override { ++ends; }

  gate::ReplyHead head;
  std::string unfinished;
  std::vector<std::string> messages;
  int ends = 0;
  net::FlowPtr flow;
};

/// An upstream that keeps what it is sent, until the test answers.
struct Server final : gate::Upstream {
  struct Seen final : net::Flow {
    Seen(gate::Judged&& given, gate::UpstreamSink& to) : judged(std::move(given)), sink(&to) {}
    void pause() override {}
    void resume() override {}
    void cancel() override { sink = nullptr; }

    void answer(std::string_view body, gate::ReplyHead head = {}) const {
      sink->on_head(std::move(head));
      if (sink != nullptr) sink->on_message(body, {});
      if (sink != nullptr) sink->on_end();
    }

    gate::Judged judged;
    /// It is null once the gate has stopped listening.
    gate::UpstreamSink* sink;
  };

  net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override {
    return net::FlowPtr(seen.emplace_back(std::make_shared<Seen>(std::move(judged), sink)));
  }

  std::vector<std::shared_ptr<Seen>> seen;
};

/// A real gate on a loop, with its store in memory and its audit log in a scratch folder.
class RunningGate {
 public:
  RunningGate(net::Loop& loop, gate::Upstream& upstream, std::string_view policy)
      : context(loop, process_),
        gate(context, shared_, {.name = "test"}, load_text(policy).policy, upstream) {
    store_.set_clock(wall_clock());
    store_.adopt_session_key("key");
  }

  Client& submit(gate::Request request) {
    Client& client = clients_.emplace_back();
    client.flow = gate.submit(std::move(request), client);
    settle();
    return client;
  }

  /// Runs the loop through all that needs no waiting.
  void settle() const {
    for (int turn = 0; turn < 16; ++turn) {
      context.loop.post([this] { context.loop.stop(); });
      context.loop.run();
    }
  }

 private:
  ScratchFolder folder_;
  Budget budget_{kMiB};
  store::MemoryStore store_;
  audit::Log audit_{{.folder = folder_.path}, audit::record("start")};
  gate::ProcessContext process_{budget_, store_, audit_};
  gate::Shared shared_;

 public:
  gate::LoopContext context;
  gate::Gate gate;

 private:
  std::deque<Client> clients_;
};

}  // namespace callgate::testing
