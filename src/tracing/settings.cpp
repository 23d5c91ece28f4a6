#include "callgate/tracing/settings.h"

#include <boost/url/decode_view.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "callgate/base/text.h"
#include "callgate/net/egress.h"
#include "callgate/os/files.h"
#include "callgate/os/log.h"

namespace callgate::tracing {
namespace {

std::string variable(const std::string& name) {
  return std::string(text::trim(os::environment("OTEL_" + name).value_or("")));
}

/// The name of the one that counts: that for traces, or else that for all signals.
std::string for_exporter(const std::string& name) {
  return variable("EXPORTER_OTLP_TRACES_" + name).empty() ? "EXPORTER_OTLP_" + name
                                                          : "EXPORTER_OTLP_TRACES_" + name;
}

/// It does not quote the value, which may be a secret.
void warn_ignored(const std::string& name, std::string_view wanted) {
  log::warn("OTEL_{} is ignored; set it to {}", name, wanted);
}

std::size_t read_number(const std::string& name, std::size_t fallback) {
  constexpr std::size_t kLargest = 1'000'000;
  const std::string written = variable(name);
  const auto number = text::parse_unsigned(written).value_or(0);
  if (number > 0 && number <= kLargest) return number;
  if (!written.empty()) warn_ignored(name, "a whole number from 1 to 1000000");
  return fallback;
}

Duration read_milliseconds(const std::string& name, Duration fallback) {
  return Duration(read_number(name, static_cast<std::size_t>(fallback.count())));
}

std::map<std::string, std::string> read_pairs(const std::string& name) {
  const std::string written = variable(name);
  std::map<std::string, std::string> pairs;
  for (const std::string_view pair : text::split(written, ',')) {
    if (text::trim(pair).empty()) continue;
    const auto equals = pair.find('=');
    const auto value = boost::urls::make_pct_string_view(text::trim(pair.substr(equals + 1)));
    if (equals == std::string_view::npos || !value) {
      warn_ignored(name, "NAME=VALUE,… with percent-encoded values");
      return {};
    }
    pairs[std::string(text::trim(pair.substr(0, equals)))] = value->decode();
  }
  return pairs;
}

Sampler read_sampler() {
  constexpr std::string_view kParentBased = "parentbased_";
  const std::string name = text::lower(variable("TRACES_SAMPLER"));
  Sampler sampler{.follows_parent = name.starts_with(kParentBased)};
  const std::string own = name.substr(sampler.follows_parent ? kParentBased.size() : 0);
  if (own == "always_off") sampler.ratio = 0;
  if (!text::is_among(own, {"always_on", "always_off", "traceidratio"})) {
    if (!name.empty())
      warn_ignored("TRACES_SAMPLER", "always_on, always_off or traceidratio, with or without parentbased_");
    return {};
  }
  if (const std::string given = variable("TRACES_SAMPLER_ARG"); own == "traceidratio" && !given.empty()) {
    double ratio = -1;
    const char* end = given.data() + given.size();
    if (std::from_chars(given.data(), end, ratio).ptr == end && ratio >= 0 && ratio <= 1) {
      sampler.ratio = ratio;
    } else {
      warn_ignored("TRACES_SAMPLER_ARG", "a number from 0 to 1, such as 0.25");
    }
  }
  return sampler;
}

/// Throws std::runtime_error.
void read_collector(Settings& settings) {
  if (text::iequals(variable(for_exporter("PROTOCOL")), "grpc"))
    throw std::runtime_error(
        "callgate does not speak gRPC; set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, with the "
        "collector's HTTP port");
  const std::string name = for_exporter("ENDPOINT");
  const auto url = Url::parse(variable(name).empty() ? "http://localhost:4318" : variable(name));
  if (!url || !url->is_http())
    throw std::runtime_error(
        fmt::format("OTEL_{} is not an http or https URL; give one such as http://localhost:4318", name));
  settings.url = *url;
  if (!text::contains(name, "TRACES"))
    settings.url.target.insert(url->path().size(), url->path().ends_with('/') ? "v1/traces" : "/v1/traces");
  const net::Egress egress{{variable(for_exporter("CERTIFICATE")),
                            variable(for_exporter("CLIENT_CERTIFICATE")),
                            variable(for_exporter("CLIENT_KEY"))}};
  settings.destination = egress.destination_of(*url);
  for (const auto& [field, value] : read_pairs(for_exporter("HEADERS"))) {
    if (!is_header_name(field) || !is_header_value(value))
      throw std::runtime_error(
          fmt::format("OTEL_{} has a malformed header; write it as NAME=VALUE", for_exporter("HEADERS")));
    settings.headers.add(field, value);
  }
  if (url->has_userinfo && !settings.headers.find("Authorization"))
    settings.headers.add("Authorization", url->basic_credential());
}

}  // namespace

std::optional<Settings> read_settings(std::string_view version) {
  const std::string exporters = text::lower(variable("TRACES_EXPORTER"));
  const bool is_wanted =
      exporters.empty() ? !variable(for_exporter("ENDPOINT")).empty() : text::contains(exporters, "otlp");
  if (!is_wanted && !text::is_among(exporters, {"", "none"}))
    log::warn("tracing is off: set OTEL_TRACES_EXPORTER to otlp, the only one that callgate has");
  if (!is_wanted || text::iequals(variable("SDK_DISABLED"), "true")) return std::nullopt;
  Settings settings{.resource = read_pairs("RESOURCE_ATTRIBUTES"), .sampler = read_sampler()};
  try {
    read_collector(settings);
  } catch (const std::runtime_error& error) {
    log::warn("tracing is off: {}", error.what());
    return std::nullopt;
  }
  if (const std::string name = variable("SERVICE_NAME"); !name.empty())
    settings.resource["service.name"] = name;
  settings.resource.insert({{"service.name", "callgate"}, {"service.version", std::string(version)}});
  settings.timeout = read_milliseconds(for_exporter("TIMEOUT"), settings.timeout);
  settings.delay = read_milliseconds("BSP_SCHEDULE_DELAY", settings.delay);
  settings.most_queued = read_number("BSP_MAX_QUEUE_SIZE", settings.most_queued);
  settings.largest_batch =
      std::min(settings.most_queued, read_number("BSP_MAX_EXPORT_BATCH_SIZE", settings.largest_batch));
  return settings;
}

}  // namespace callgate::tracing
