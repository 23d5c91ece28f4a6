// HTTP+SSE of 2024-11-05, toward clients and toward servers.
import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { ALLOW_ALL, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { exists, processesIn } from "./support/processes.js";
import {
  call,
  error,
  events,
  HELLO,
  modern,
  nextMessage,
  notification,
  request,
  result,
} from "./support/client.js";
import { UNTIDY } from "./support/official.js";
import { event, onCall, recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";
import { daemon, grant } from "./support/team.js";

async function openStream(gate, headers = {}, name = "") {
  const response = await gate.open(undefined, headers, { method: "GET", path: `/sse/${name}` });
  const stream = events(response);
  const path = (await stream.next()).value.data;
  // One connection at a time, since one that is still closing counts toward a caller's cap.
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  const post = (message, own = headers) => gate.post(message, own, { path, agent });
  return { response, stream, path, post, ask: async (message) => (await post(message), nextMessage(stream)) };
}

/** Answers as an old-style server whose stream names `endpoint`. */
function oldStyle(endpoint, refusal = (x) => x.send("", 405)) {
  let stream;
  return (x) => {
    if (x.verb === "GET") stream = x.stream(event(endpoint, "event: endpoint\n"));
    else if (x.path === "/mcp") refusal(x);
    else if (x.message.params?.name === "hang-up") stream.end();
    else {
      x.send("", 202);
      if (x.id) stream.write(event(result({}, x.id)));
    }
  };
}

for (const [cap, refusal, own, perCaller] of [
  ["max_requests", 503, { max_requests: 6 }, {}],
  ["its caller's connections", 429, {}, { connections: 6 }],
  ["its caller's bytes", 429, {}, { buffered: "100KiB" }],
]) {
  test(`an old client's call counts toward ${cap} until it is answered`, async (t) => {
    const workspace = new Workspace(t);
    const held = [];
    const server = await recorder(
      workspace,
      onCall((x) => held.push(x)),
    );
    const team = await daemon(workspace, {
      auth: { grants: true },
      limits: { per_caller: perCaller },
      servers: { one: { url: server.url, ...own } },
    });
    const { post, ask, stream, response } = await openStream(
      team.at("one"),
      await grant(workspace, "ann"),
      "one",
    );
    workspace.defer(() => response.destroy());
    await ask(request("initialize", HELLO));
    const send = async (id) => (await post(call("read", { text: "x".repeat(40_000) }, id))).status;
    const statuses = [];
    for (let id = 1; id <= 12; id++) statuses.push(await send(id));
    const taken = statuses.filter((status) => status === 202).length;
    assert.deepEqual([new Set(statuses), taken <= 5], [new Set([202, refusal]), true]);
    await until(() => held.length === taken);
    assert.equal((await post(result({}, "a question"))).status, 202);
    assert.equal((await post(notification("notifications/cancelled", { requestId: 1 }))).status, 202);
    for (const each of held.filter(({ id }) => id !== 1)) {
      each.plainly();
      await nextMessage(stream);
    }
    assert.equal(await send(13), 202);
  });
}

test("an old client's POSTs need its token and its session, and bad ones get their status", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.CALLGATE_TOKEN = "t";
  const server = await recorder(workspace);
  const gate = await workspace.proxy(READ_ONLY, server.url, "--threads", "3", "--pass-header", "X-Team");
  const headers = { Authorization: "Bearer t", "X-Team": "a" };
  assert.equal((await gate.post(undefined, {}, { method: "GET", path: "/sse" })).status, 401);
  const { post, ask, response } = await openStream(gate, headers);
  const statuses = [
    await post(call("read"), {}),
    await post("[]"),
    await gate.post(call("read"), headers, { path: "/message?sessionId=x" }),
    await gate.post(call("read"), headers, { path: "/sse" }),
  ];
  assert.deepEqual([statuses.map((each) => each.status), server.seen], [[401, 400, 404, 405], []]);
  await ask(request("initialize", HELLO));
  assert.equal((await ask(call("wipe"))).result.isError, true);
  response.destroy();
  await until(() => server.seen.at(-1).verb === "DELETE");
  assert.deepEqual(
    server.seen.map((x) => [x.headers["x-team"], x.headers.authorization]),
    [
      ["a", undefined],
      ["a", undefined],
    ],
  );
  assert.equal((await post(call("read"))).status, 404);
});

test("an old client's stream and its child end together, either way", async (t) => {
  const gate = await new Workspace(t).proxy(ALLOW_ALL, UNTIDY);
  const [leaving, staying] = [await openStream(gate), await openStream(gate)];
  for (const each of [leaving, staying]) await each.ask(request("initialize", HELLO));
  const { pid } = processesIn((await leaving.ask(call("t"))).result.report);
  leaving.response.destroy();
  await until(() => !exists(pid));
  await staying.post({ jsonrpc: "2.0", method: "notifications/initialized" });
  assert.match((await staying.ask(call("t", { exit: 1 }))).error.message, /exited/);
  assert.equal(await nextMessage(staying.stream), undefined);
});

test("SIGTERM lets an old client's call finish, and then ends its stream", async (t) => {
  const gate = await new Workspace(t).proxy(ALLOW_ALL, UNTIDY, "--drain-timeout", "1m");
  const { ask, post, stream } = await openStream(gate);
  await ask(request("initialize", HELLO));
  await post(call("t", { sleep: 300, say: "done" }));
  const stopped = gate.process.stop();
  assert.deepEqual(
    [(await nextMessage(stream)).result.report.say, await nextMessage(stream), await stopped],
    ["done", undefined, 0],
  );
});

test("an old server's endpoint is used within its origin, and its hanging up is answered", async (t) => {
  const { gate, server } = await guarded(t, ALLOW_ALL, oldStyle("in?s=1"), "--header", "X-Key: k");
  const session = await gate.initialize();
  assert.deepEqual(
    server.seen.map((x) => `${x.verb} ${x.path} ${x.headers["x-key"]}`),
    ["POST /mcp k", "GET /mcp k", "POST /in?s=1 k", "POST /in?s=1 k"],
  );
  const lost = await gate.post(call("hang-up", {}, 9), session);
  assert.deepEqual([lost.status, lost.last.id, (await gate.post(call("t"), session)).status], [502, 9, 404]);
});

test("an endpoint outside the origin is never contacted", async (t) => {
  const workspace = new Workspace(t);
  const other = await recorder(workspace);
  const gate = await workspace.proxy(ALLOW_ALL, (await recorder(workspace, oldStyle(other.url))).url);
  assert.deepEqual([(await gate.post(request("initialize", HELLO))).status, other.seen], [502, []]);
});

test("a refusal stands if it is a modern one, or no old server is found", async (t) => {
  const current = await guarded(
    t,
    ALLOW_ALL,
    oldStyle("/in", (x) => x.send(error(-32022), 400)),
  );
  const neither = await guarded(t, ALLOW_ALL, (x) => x.send(error(-32000), 400));
  for (const [{ gate, server }, code, tries] of [
    // The last try is `server/discover`.
    [current, -32022, 2],
    [neither, -32000, 3],
  ]) {
    const { status, last } = await gate.post(request("initialize", HELLO));
    assert.deepEqual([status, last, server.seen.length], [400, error(code), tries]);
  }
});

test("--transport sse skips the detection, and passes on a challenge", async (t) => {
  const { gate, server } = await guarded(
    t,
    ALLOW_ALL,
    (x) => x.send("", 401, { "WWW-Authenticate": "Bearer" }),
    "--transport",
    "sse",
  );
  assert.equal((await gate.post(...modern("server/discover"))).status, 400);
  const { status, headers } = await gate.post(request("initialize", HELLO));
  assert.deepEqual(
    [status, headers["www-authenticate"], server.seen.map((x) => x.verb)],
    [401, "Bearer", ["GET"]],
  );
});
