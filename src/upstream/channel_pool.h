#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "callgate/upstream/server.h"
#include "multiplexer.h"

namespace callgate::upstream {

/// A server that is reached over channels: one for each session, and one for each caller's requests without.
class ChannelPool final : public gate::Upstream {
 public:
  /// Begins its session ids. No server's has a space.
  static constexpr std::string_view kSessionPrefix = "wire ";
  /// At the cap, a channel that has been idle this long makes way for a new one.
  static constexpr std::chrono::minutes kSpareAfter{1};
  static constexpr Duration kFirstBackOff{250};
  static constexpr std::chrono::seconds kLongestBackOff{30};
  static constexpr std::chrono::minutes kBackOffResetAfter{10};

  ChannelPool(net::Loop& loop, const Settings& settings, OpenChannel open_channel);

  /// Opens one channel now, and sends everything over it. Throws std::runtime_error.
  void open_sole(net::Task on_closed);
  [[nodiscard]] net::FlowPtr send(gate::Judged&& judged, gate::UpstreamSink& sink) override;
  [[nodiscard]] bool takes_equal_ids() const override { return settings_.is_command(); }
  void close_those_of(const identity::CallerTest& is_meant);
  void close();

 private:
  using Channels = std::map<std::string, std::shared_ptr<Multiplexer>>;
  struct BackOff {
    Duration next{};
    net::Clock::time_point until;
  };

  /// Each is null if the sink has had its answer instead.
  std::shared_ptr<Multiplexer> choose(const gate::Judged& judged, gate::UpstreamSink& sink);
  std::shared_ptr<Multiplexer> shared_by(const gate::Request& request, gate::UpstreamSink& sink);
  std::shared_ptr<Multiplexer> open(Multiplexer::Use use, const std::string& key, const gate::Request& first,
                                    gate::UpstreamSink& sink);

  bool make_room(std::size_t most, const gate::Request& first, bool among_its_own);
  void on_closed(const std::string& key);
  void end_idle();

  net::Loop& loop_;
  const Settings& settings_;
  OpenChannel open_channel_;
  /// The key is a session's id, or `caller ID` for a shared channel.
  Channels channels_;
  std::map<std::string, BackOff> back_offs_;
  std::shared_ptr<Multiplexer> sole_;
  net::Timer idle_;
  bool closed_ = false;
};

}  // namespace callgate::upstream
