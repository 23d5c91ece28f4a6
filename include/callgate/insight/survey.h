#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "callgate/catalog/record.h"
#include "callgate/gate/upstream.h"
#include "callgate/net/loop.h"

namespace callgate::insight {

/// What a server offers.
struct Survey : catalog::Profile {
  /// It bounds all the pages of a list together.
  static constexpr std::size_t kMaxSize = 64 * kMiB;
  static constexpr int kMostPages = 10'000;

  std::vector<std::string> tools;  ///< each as JSON text
  bool has_resources = false;
  bool has_prompts = false;
};

struct Unlisted : std::runtime_error {
  Unlisted(const std::string& why, int http_status)
      : std::runtime_error("cannot list the server's tools: " + why), status(http_status) {}
  int status;
};

enum class Depth : std::uint8_t { tools, everything };

/// Each list may take four times `timeout`. Asks a server, in whichever revision it speaks, and runs `loop`
/// meanwhile. Throws Unlisted.
Survey survey_server(net::Loop& loop, gate::Upstream& upstream, Duration timeout, Depth depth,
                     const std::stop_token& stop = {});

/// The record's tools are classed, but not yet examined. Throws std::runtime_error.
catalog::Record record_of(const Survey& survey, std::string label);

/// Reads a saved `tools/list` result, its whole response, or just its tools. Throws std::runtime_error.
Survey read_survey(const std::string& file, std::string_view bytes);

}  // namespace callgate::insight
