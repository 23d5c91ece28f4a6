// Spans, as a collector and a server see them.
import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pending, records } from "./support/audit.js";
import { ALLOW_ALL, metricsOf, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { call, error, RawClient, request, result, text } from "./support/client.js";
import { collector, ExportTraceServiceResponse } from "./support/collector.js";
import { passed } from "./support/limits.js";
import { onCall, recorder } from "./support/recorder.js";
import { inSession } from "./support/revisions.js";
import { bearer, daemon } from "./support/team.js";

const [TRACE, PARENT] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
const parent = (flags = "01") => `00-${TRACE}-${PARENT}-${flags}`;
const traced = (name, traceparent) =>
  request("tools/call", { name, arguments: { what: "hush" }, _meta: { traceparent, other: 1 } });

async function withTracing(t, policy, { answer, collect, env, flags = [] } = {}) {
  const workspace = new Workspace(t);
  const [sink, server] = [await collector(workspace, collect), await recorder(workspace, answer)];
  Object.assign(workspace.env, { CALLGATE_ADMIN_TOKEN: "root" }, env);
  const gate = await workspace.proxy(
    policy,
    server.url,
    "--name",
    "shop",
    "--admin",
    "127.0.0.1:0",
    ...flags,
  );
  async function counted(name) {
    const page = await metricsOf(gate.process, bearer("root"));
    return Number(page.match(new RegExp(`^callgate_spans_${name}_total (\\d+)`, "m"))[1]);
  }
  const spans = (count) => until(() => sink.spans.length >= count && sink.spans);
  return { workspace, sink, server, gate, spans, counted };
}

test("a call continues its client's trace, and hands it on to the server and the audit log", async (t) => {
  const env = {
    OTEL_EXPORTER_OTLP_HEADERS: "api-key=a%20b",
    OTEL_RESOURCE_ATTRIBUTES: "service.name=edge, deployment.environment.name=test",
  };
  const { workspace, sink, server, gate, spans } = await withTracing(t, READ_ONLY, { env });
  await gate.post(traced("read", parent()), { traceparent: parent().replace("4b", "aa") });
  await gate.post(call("read"), { traceparent: parent(), tracestate: "a=b" });
  await gate.post(traced("read", "nonsense"));
  await gate.post(request("tools/list"));
  const all = await spans(4);
  assert.deepEqual(
    all.map((span) => [span.name, span.trace === TRACE, span.parent, span.kind]),
    [
      ["tools/call read", true, PARENT, 2],
      ["tools/call read", true, PARENT, 2],
      ["tools/call read", false, "", 2],
      ["tools/list", false, "", 2],
    ],
  );
  const handedOn = all.map((span) => `00-${span.trace}-${span.id}-01`);
  assert.deepEqual(
    server.seen.map((x) => x.headers.traceparent),
    handedOn,
  );
  assert.deepEqual(
    server.seen.map((x) => x.message.params._meta.traceparent),
    handedOn,
  );
  assert.deepEqual(server.seen[0].message, traced("read", handedOn[0]));
  assert.deepEqual([all[1].traceState, server.seen[1].message.params._meta.tracestate], ["a=b", "a=b"]);

  const decisions = records(workspace, "decision");
  assert.deepEqual(
    decisions.map((each) => each.trace_id),
    all.slice(0, 3).map((span) => span.trace),
  );
  assert.deepEqual(all[0].attributes, {
    "mcp.method.name": "tools/call",
    "gen_ai.tool.name": "read",
    "gen_ai.operation.name": "execute_tool",
    "jsonrpc.request.id": "1",
    "network.transport": "tcp",
    "client.address": "127.0.0.1",
    "callgate.server": "shop",
    "callgate.caller": "anonymous",
    "callgate.decision": "allowed",
    "callgate.decision.id": decisions[0].id,
  });
  assert.ok(all.every((span) => !span.status && span.endTimeUnixNano > span.startTimeUnixNano));
  assert.deepEqual(
    [all[0].resource["service.name"], all[0].resource["deployment.environment.name"]],
    ["edge", "test"],
  );
  assert.deepEqual([sink.requests[0].path, sink.requests[0].headers["api-key"]], ["/v1/traces", "a b"]);
});

test("a span tells how its request ended, and has nothing of arguments or results", async (t) => {
  const answers = {
    bad: (x) => x.send(result({ ...text("hush"), isError: true })),
    wrong: (x) => x.send(error(-32602)),
    broken: (x) => x.send(error(-32603)),
    gone: (x) => x.socket.destroy(),
  };
  const policy = "default: allow\ntools: {wipe: {name: never, action: deny, on_deny: hush}}";
  const { sink, gate, spans } = await withTracing(t, policy, {
    answer: onCall((x) => answers[x.message.params.name](x)),
  });
  for (const tool of ["wipe", ...Object.keys(answers)]) await gate.post(traced(tool, parent()));
  const keys = ["callgate.decision", "callgate.rule", "error.type", "rpc.response.status_code"];
  assert.deepEqual(
    (await spans(5)).map((span) => [span.status?.code, ...keys.map((key) => span.attributes[key])].join()),
    [
      "2,denied,never,tool_error,",
      "2,allowed,,tool_error,",
      ",allowed,,,-32602",
      "2,allowed,,-32603,-32603",
      "2,allowed,,-32603,-32603",
    ],
  );
  assert.ok(sink.requests.every(({ body }) => !body.includes("hush")));
});

test("a span has the wait for approval", async (t) => {
  const { workspace, gate, spans } = await withTracing(
    t,
    "tools: {pay: {name: ask, action: require_approval}}",
  );
  const reply = gate.post(call("pay"));
  const [{ id }] = await pending(workspace);
  // The request is in the store before its wait begins.
  await gate.process.logs(/awaits approval/);
  await sleep(100);
  await workspace.runAside("approvals", "approve", id);
  await reply;
  const [{ attributes }] = await spans(1);
  assert.deepEqual(
    ["decision", "rule", "approval.id"].map((key) => attributes[`callgate.${key}`]),
    ["allowed", "ask", id],
  );
  assert.ok(attributes["callgate.approval.wait_ms"] >= 100);
});

test("what is not sampled goes on as it came", async (t) => {
  const env = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" };
  const { server, gate, spans } = await withTracing(t, ALLOW_ALL, { env });
  const sent = [call("read"), traced("read", parent("00")), traced("last", parent())];
  for (const message of sent) await gate.post(message);
  assert.deepEqual(
    (await spans(1)).map((span) => span.name),
    ["tools/call last"],
  );
  assert.deepEqual(
    server.calls.slice(0, 2).map((x) => x.message),
    sent.slice(0, 2),
  );
});

test("a collector that hangs costs no call, and what does not fit the queue is counted", async (t) => {
  const env = { OTEL_BSP_MAX_QUEUE_SIZE: "10", OTEL_EXPORTER_OTLP_TIMEOUT: "100000" };
  const { sink, gate, counted } = await withTracing(t, ALLOW_ALL, { env, collect: () => {} });
  await gate.post(call("read"));
  await until(() => sink.requests.length > 0);
  assert.equal(await passed(gate, 50), 50);
  assert.deepEqual([await counted("dropped"), await counted("exported")], [40, 0]);
});

test("a busy collector is asked again, and what it rejects is counted", async (t) => {
  const partly = ExportTraceServiceResponse.encode({ partialSuccess: { rejectedSpans: 1 } }).finish();
  const answers = [[503], [200], [400], [200, partly]];
  const collect = (response, [status, body] = answers.shift()) => response.writeHead(status).end(body);
  const { gate, counted } = await withTracing(t, ALLOW_ALL, { collect });
  for (const dropped of [0, 1, 2]) {
    await gate.post(call("read"));
    await until(async () => (await counted("exported")) === 1 && (await counted("dropped")) === dropped);
  }
  assert.equal(answers.length, 0);
});

test("a call at the merged URL has one span, and the last spans are sent at the end", async (t) => {
  const workspace = new Workspace(t);
  const [sink, server] = [await collector(workspace), await recorder(workspace)];
  workspace.env.OTEL_BSP_SCHEDULE_DELAY = "100000";
  const team = await daemon(workspace, { servers: { one: { url: server.url } } });
  const client = await inSession(new RawClient(`${team.origin}/mcp`), { headers: { traceparent: parent() } });
  await client.call("one__read");
  await team.process.stop();
  const calls = sink.spans.filter((span) => span.name === "tools/call read");
  assert.deepEqual(
    calls.map((span) => [span.trace, span.attributes["callgate.server"]]),
    [[TRACE, "one"]],
  );
});

test("variables that are meant for other programs stop nothing", async (t) => {
  const { server, gate } = await withTracing(t, ALLOW_ALL, { env: { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  await gate.post(call("read"));
  assert.match(gate.process.log, /tracing is off: callgate does not speak gRPC/);
  assert.deepEqual(server.calls[0].message, call("read"));
});
