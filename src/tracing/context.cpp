#include "callgate/tracing/context.h"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <cstring>
#include <random>
#include <span>

#include "callgate/base/crypto.h"
#include "callgate/base/text.h"

namespace callgate::tracing {
namespace {

constexpr std::string_view kShape = "00-00000000000000000000000000000000-0000000000000000-00";
constexpr std::size_t kSpanAt = 36;

/// Ids need only differ, and a secure generator would cost as much as the rest of a span.
void fill_at_random(std::span<char> bytes) {
  thread_local std::mt19937_64 generator = [] {
    const std::string seed = crypto::random_bytes(32);
    std::seed_seq sequence(seed.begin(), seed.end());
    return std::mt19937_64(sequence);
  }();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t word = generator();
    std::memcpy(&bytes[at], &word, sizeof(word));
  }
}

}  // namespace

std::optional<Context> Context::parse(std::string_view traceparent) {
  const auto fits = [](char c, char shape) {
    return shape == '-' ? c == '-' : text::is_digit(c) || (c >= 'a' && c <= 'f');
  };
  if (!std::ranges::equal(traceparent.substr(0, kShape.size()), kShape, fits) ||
      traceparent.starts_with("ff"))
    return std::nullopt;
  // A later version may have more fields.
  if (traceparent.size() > kShape.size() &&
      (traceparent.starts_with("00") || traceparent[kShape.size()] != '-'))
    return std::nullopt;
  Context context;
  char flags = 0;
  boost::algorithm::unhex(trace_id_in(traceparent), context.trace.begin());
  boost::algorithm::unhex(traceparent.substr(kSpanAt, 16), context.span.begin());
  boost::algorithm::unhex(traceparent.substr(kShape.size() - 2, 2), &flags);
  context.is_sampled = (flags & 1) != 0;
  if (context.trace == Context().trace || context.span == Context().span) return std::nullopt;
  return context;
}

Context Context::below(const std::optional<Context>& parent) {
  Context context = parent.value_or(Context());
  if (!parent) fill_at_random(context.trace);
  fill_at_random(context.span);
  return context;
}

std::string Context::traceparent() const {
  std::string text(kShape);
  boost::algorithm::hex_lower(trace, text.begin() + 3);
  boost::algorithm::hex_lower(span, text.begin() + kSpanAt);
  text.back() = is_sampled ? '1' : '0';
  return text;
}

/// The last 56 bits of a trace's id are random, so all daemons decide alike.
bool Sampler::takes(const Context& context, const std::optional<Context>& parent) const {
  constexpr std::uint64_t kRange = std::uint64_t{1} << 56U;
  if (parent && follows_parent) return parent->is_sampled;
  const std::uint64_t random =
      boost::endian::load_big_u56(reinterpret_cast<const unsigned char*>(&context.trace[9]));
  return kRange - random <= static_cast<std::uint64_t>(ratio * static_cast<double>(kRange));
}

}  // namespace callgate::tracing
