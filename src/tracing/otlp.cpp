#include "otlp.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <chrono>

#include "callgate/base/unicode.h"
#include "callgate/json/spans.h"
#include "callgate/tracing/span.h"

namespace callgate::tracing {
namespace {

using Writer = protozero::pbf_writer;
using Field = protozero::pbf_tag_type;

// The numbers are those of opentelemetry-proto's trace, common and resource messages.
namespace of_span {
constexpr Field kTraceId = 1, kSpanId = 2, kState = 3, kParent = 4, kName = 5, kKind = 6, kStart = 7,
                kEnd = 8, kAttribute = 9, kStatus = 15, kFlags = 16;
constexpr int kServer = 2;
constexpr std::uint32_t kSampled = 0x101, kRemoteParent = 0x200;
}  // namespace of_span
namespace of_status {
constexpr Field kCode = 3;
constexpr int kError = 2;
}  // namespace of_status
namespace of_attribute {
constexpr Field kKey = 1, kValue = 2;
}
namespace of_value {
constexpr Field kString = 1, kBool = 2, kInteger = 3;
}
namespace of_request {
constexpr Field kResourceSpans = 1, kResource = 1, kResourceAttribute = 1, kScopeSpans = 2, kScope = 1,
                kScopeName = 1, kSpan = 2;
}
namespace of_response {
constexpr Field kPartialSuccess = 1, kRejected = 1;
}

protozero::data_view data_of(std::string_view bytes) {
  return {bytes.data(), bytes.size()};
}

/// A collector refuses a whole batch for one string that is not UTF-8.
void add_text(Writer& message, Field field, std::string_view words,
              std::size_t longest = Span::kLongestText) {
  if (words.size() <= longest && json::plain_prefix(words) == words.size()) {
    message.add_string(field, data_of(words));
  } else {
    message.add_string(field, text::excerpt(text::printable(words.substr(0, 2 * longest)), longest));
  }
}

void add_attribute(Writer& message, Field field, std::string_view key, const auto& add_value) {
  Writer attribute(message, field);
  attribute.add_string(of_attribute::kKey, data_of(key));
  Writer value(attribute, of_attribute::kValue);
  add_value(value);
}

std::uint64_t unix_nanoseconds() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

}  // namespace

Span::Span(std::string_view name, const Context& context, const std::optional<Context>& parent,
           std::string_view state) {
  constexpr std::size_t kUsualSize = 768;
  encoded_.reserve(kUsualSize);
  Writer span(encoded_);
  span.add_bytes(of_span::kTraceId, context.trace.data(), context.trace.size());
  span.add_bytes(of_span::kSpanId, context.span.data(), context.span.size());
  if (parent) span.add_bytes(of_span::kParent, parent->span.data(), parent->span.size());
  if (parent && !state.empty() && state.size() <= kLongestState)
    add_text(span, of_span::kState, state, kLongestState);
  add_text(span, of_span::kName, name);
  span.add_enum(of_span::kKind, of_span::kServer);
  span.add_fixed32(of_span::kFlags, of_span::kSampled | (parent ? of_span::kRemoteParent : 0));
  span.add_fixed64(of_span::kStart, unix_nanoseconds());
}

void Span::set(std::string_view key, std::string_view value) {
  if (value.empty()) return;
  Writer span(encoded_);
  add_attribute(span, of_span::kAttribute, key,
                [value](Writer& any) { add_text(any, of_value::kString, value); });
}

void Span::set_number(std::string_view key, std::int64_t value) {
  Writer span(encoded_);
  add_attribute(span, of_span::kAttribute, key,
                [value](Writer& any) { any.add_int64(of_value::kInteger, value); });
}

void Span::set_true(std::string_view key) {
  Writer span(encoded_);
  add_attribute(span, of_span::kAttribute, key, [](Writer& any) { any.add_bool(of_value::kBool, true); });
}

std::string_view Span::end(bool has_failed) {
  Writer span(encoded_);
  span.add_fixed64(of_span::kEnd, unix_nanoseconds());
  if (has_failed) Writer(span, of_span::kStatus).add_enum(of_status::kCode, of_status::kError);
  return encoded_;
}

void append_span(std::string& spans, std::string_view span) {
  Writer(spans).add_message(of_request::kSpan, data_of(span));
}

std::string export_request(const std::map<std::string, std::string>& resource, std::string_view spans) {
  std::string encoded;
  {
    Writer request(encoded);
    Writer of_resource(request, of_request::kResourceSpans);
    {
      Writer attributes(of_resource, of_request::kResource);
      for (const auto& entry : resource)
        add_attribute(attributes, of_request::kResourceAttribute, text::printable(entry.first),
                      [&entry](Writer& any) { add_text(any, of_value::kString, entry.second); });
    }
    std::string scope;
    Writer(scope).add_string(of_request::kScopeName, "callgate");
    std::string of_scope;
    Writer(of_scope).add_message(of_request::kScope, scope);
    of_resource.add_bytes_vectored(of_request::kScopeSpans, of_scope, spans);
  }
  return encoded;
}

std::size_t rejected_in(std::string_view response) {
  try {
    protozero::pbf_reader whole(data_of(response));
    if (!whole.next(of_response::kPartialSuccess, protozero::pbf_wire_type::length_delimited)) return 0;
    protozero::pbf_reader partial = whole.get_message();
    return partial.next(of_response::kRejected, protozero::pbf_wire_type::varint) ? partial.get_uint64() : 0;
  } catch (const protozero::exception&) {
    return 0;
  }
}

}  // namespace callgate::tracing
