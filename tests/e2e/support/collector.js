// An OTLP collector, which reads spans with OpenTelemetry's own protobuf decoder.
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import generated from "@opentelemetry/otlp-transformer/build/src/generated/root.js";

export const { ExportTraceServiceRequest, ExportTraceServiceResponse } =
  generated.opentelemetry.proto.collector.trace.v1;

const hex = (bytes) => Buffer.from(bytes ?? "", "base64").toString("hex");
const flatten = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

function spansIn(body) {
  const decoded = ExportTraceServiceRequest.toObject(ExportTraceServiceRequest.decode(body), {
    longs: Number,
    bytes: String,
  });
  const [{ resource, scopeSpans }] = decoded.resourceSpans;
  return scopeSpans[0].spans.map((span) => ({
    ...span,
    trace: hex(span.traceId),
    id: hex(span.spanId),
    parent: hex(span.parentSpanId),
    attributes: flatten(span.attributes),
    resource: flatten(resource.attributes),
  }));
}

/** It sets the workspace's variables. Spans count as taken when `answer` ends the response with 200. */
export async function collector(workspace, answer = (response) => response.end()) {
  const self = { spans: [], requests: [] };
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request);
    self.requests.push({ path: request.url, headers: request.headers, body });
    answer(response);
    if (response.writableEnded && response.statusCode === 200) self.spans.push(...spansIn(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  workspace.defer(() => (server.close(), server.closeAllConnections()));
  self.origin = `http://127.0.0.1:${server.address().port}`;
  Object.assign(workspace.env, { OTEL_EXPORTER_OTLP_ENDPOINT: self.origin, OTEL_BSP_SCHEDULE_DELAY: "20" });
  return self;
}
