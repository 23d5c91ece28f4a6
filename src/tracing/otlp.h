#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

/// The messages around spans.
namespace callgate::tracing {

/// Adds an ended span to those of one request.
void append_span(std::string& spans, std::string_view span);
/// An ExportTraceServiceRequest.
std::string export_request(const std::map<std::string, std::string>& resource, std::string_view spans);
/// How many spans an ExportTraceServiceResponse says were not taken.
std::size_t rejected_in(std::string_view response);

}  // namespace callgate::tracing
