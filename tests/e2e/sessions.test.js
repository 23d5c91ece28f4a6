// Sessions, resumption, cancellation and the server's own requests.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { READ_ONLY, until } from "./support/callgate.js";
import {
  call,
  events,
  modern,
  nextMessage,
  notification,
  readReply,
  request,
  result,
  text,
} from "./support/client.js";
import { event, onCall, TOOLS } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const GET = { method: "GET" };

test("clients see callgate's session ids and the server its own, across a restart", async (t) => {
  const answer = (x) => x.send(result({}, x.id), 200, { "Mcp-Session-Id": "s-1" });
  const { gate, server, workspace } = await guarded(t, READ_ONLY, answer);
  const session = await gate.initialize();
  assert.doesNotMatch(session["Mcp-Session-Id"], /s-1/);
  await gate.process.stop();

  const again = await workspace.proxy(READ_ONLY, server.url);
  assert.equal(
    (await again.post(call("read"), session)).headers["mcp-session-id"],
    session["Mcp-Session-Id"],
  );
  await again.post(undefined, session, { method: "DELETE" });
  assert.deepEqual(
    server.seen.slice(-2).map((x) => [x.verb, x.headers["mcp-session-id"]]),
    [
      ["POST", "s-1"],
      ["DELETE", "s-1"],
    ],
  );
  assert.equal((await again.post(call("read"), { "Mcp-Session-Id": "s-1" })).status, 404);
  assert.equal(fs.statSync(workspace.path(".local/state/callgate")).mode & 0o777, 0o700);
});

test("a 2026-07-28 request has no session", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const [body, headers] = modern("tools/call", { name: "read" });
  assert.equal((await gate.post(body, { ...headers, "Mcp-Session-Id": "made-up" })).status, 200);
  assert.equal(server.seen[0].headers["mcp-session-id"], undefined);
});

test("an id that is in flight cannot be used again in its session, on any thread", async (t) => {
  const { gate, server } = await guarded(
    t,
    READ_ONLY,
    onCall((x) => x.stream()),
    "--threads",
    "4",
  );
  const [session, other] = [await gate.initialize(), await gate.initialize()];
  const held = await gate.open(call("read"), session);
  for (let round = 0; round < 4; round++)
    assert.equal((await gate.post(request("tools/list"), session)).status, 400);
  assert.equal((await gate.post(request("tools/list"), other)).status, 200);
  server.calls[0].response.write(event(result(text("done"))));
  await nextMessage(events(held));
  assert.equal((await gate.post(request("tools/list"), session)).status, 200);
});

test("a stream with ids may close early, and what is resumed is filtered", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, (x) => {
    if (x.method === "tools/list") x.stream("id: e1\nretry: 50\ndata:\n\n").end();
    else if (x.verb === "GET")
      x.stream(event(result({ tools: TOOLS }, 9)), event(result({ tools: TOOLS }), "id: e2\n")).end();
    else x.plainly();
  });
  const session = await gate.initialize();
  assert.deepEqual((await gate.post(request("tools/list"), session)).events, [
    { id: "e1", retry: "50", data: "" },
  ]);
  assert.equal((await gate.post(call("read"), session)).status, 400);
  const resumed = await gate.post(undefined, { ...session, "Last-Event-ID": "e1" }, GET);
  assert.deepEqual([resumed.tools, resumed.events.at(-1).id], [["read"], "e2"]);
  assert.doesNotMatch(JSON.stringify(resumed), /wipe/);
  assert.equal(server.seen.at(-1).headers["last-event-id"], "e1");
  assert.equal((await gate.post(call("read"), session)).status, 200);
});

test("when the server dies under a resumable call, resuming brings the error", async (t) => {
  const { gate, server } = await guarded(
    t,
    READ_ONLY,
    onCall((x) => x.stream("id: e1\ndata:\n\n")),
  );
  const session = await gate.initialize();
  const stream = events(await gate.open(call("read", {}, 5), session));
  await stream.next();
  server.stop();
  assert.equal(await nextMessage(stream), undefined);
  const resumed = await gate.post(undefined, { ...session, "Last-Event-ID": "e1" }, GET);
  assert.deepEqual([resumed.status, resumed.last.id, "error" in resumed.last], [200, 5, true]);
});

test("a cancelled request gets no answer of callgate's making", async (t) => {
  const { gate, server } = await guarded(
    t,
    READ_ONLY,
    onCall((x) => x.stream()),
  );
  const session = await gate.initialize();
  const response = await gate.open(call("read", {}, "slow"), session);
  await gate.post(notification("notifications/cancelled", { requestId: "slow" }), session);
  assert.equal(server.seen.at(-1).method, "notifications/cancelled");
  server.calls[0].response.end();
  assert.deepEqual((await readReply(response)).events, []);
});

test("the time-out waits while the server awaits the client, and then cancels the call", async (t) => {
  const asking = onCall((x) => x.stream(event(request("roots/list", {}, "q"))));
  const { gate, server } = await guarded(t, READ_ONLY, asking, "--timeout", "900ms");
  const session = await gate.initialize();
  const stream = events(await gate.open(call("read"), session));
  assert.equal((await nextMessage(stream)).method, "roots/list");
  const next = nextMessage(stream);
  assert.equal(await Promise.race([next, sleep(2000, "waiting")]), "waiting");
  assert.equal((await gate.post(result({ roots: [] }, "q"), session)).status, 202);
  assert.match((await next).error.message, /silent for 900 ms/);
  await until(() => server.seen.at(-1).message.params?.requestId === 1);
});

test("the time-out does not run on streams that are meant to be quiet", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, (x) => x.stream(), "--timeout", "200ms");
  const responses = [
    await gate.open(undefined, {}, GET),
    await gate.open(...modern("subscriptions/listen", { notifications: {} })),
    await gate.open(request("tasks/result", { taskId: "t" })),
  ];
  await sleep(600);
  for (const x of server.seen) x.response.end(event(result({})));
  for (const response of responses) assert.deepEqual((await readReply(response)).last, result({}));
});

test("an id stays taken after its client has left, until the request is cancelled", async (t) => {
  const { gate, server } = await guarded(
    t,
    READ_ONLY,
    onCall((x) => x.stream()),
  );
  const session = await gate.initialize();
  (await gate.open(call("read"), session)).destroy();
  await until(() => server.calls[0].socket.destroyed);
  assert.equal((await gate.post(request("tools/list"), session)).status, 400);
  await gate.post(notification("notifications/cancelled", { requestId: 1 }), session);
  assert.equal((await gate.post(request("tools/list"), session)).status, 200);
});

test("a server that refuses a second resumption leaves no request unanswered", async (t) => {
  const { gate } = await guarded(t, READ_ONLY, (x) => {
    if (x.method === "tools/call") x.stream("id: e1\ndata:\n\n").end();
    else if (x.headers["last-event-id"] === "e1") x.stream("id: e2\ndata:\n\n").end();
    else x.plainly();
  });
  const session = await gate.initialize();
  await gate.post(call("read", {}, 5), session);
  await gate.post(undefined, { ...session, "Last-Event-ID": "e1" }, GET);
  const { last } = await gate.post(undefined, { ...session, "Last-Event-ID": "e2" }, GET);
  assert.deepEqual([last.id, /HTTP 405/.test(last.error.message)], [5, true]);
});

test("pings and withdrawn questions do not stop the time-out, whose cancellation is authorised", async (t) => {
  const withdrawn = notification("notifications/cancelled", { requestId: "q" });
  const chatter = [request("ping", {}, "p"), request("roots/list", {}, "q"), withdrawn].map((m) => event(m));
  const { gate, server } = await guarded(
    t,
    READ_ONLY,
    onCall((x) => x.stream(...chatter)),
    "--timeout",
    "1500ms",
  );
  const session = await gate.initialize({ Authorization: "Bearer mine" });
  assert.match((await gate.post(call("read"), session)).last.error.message, /silent/);
  await until(() => server.seen.at(-1).method === "notifications/cancelled");
  assert.equal(server.seen.at(-1).headers.authorization, "Bearer mine");
});
