// What is allowed arrives whole, and nothing else arrives.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { READ_ONLY, until, Workspace } from "./support/callgate.js";
import {
  call,
  encode,
  framed,
  modern,
  notification,
  postHead,
  request,
  statusesIn,
} from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

test("an allowed call arrives byte for byte", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const odd = '{ "n": 123456789012345678901234567890, "f": 1.10, "s": "ü \\ud83d" }';
  const bodies = [odd, JSON.stringify({ s: "x".repeat(5_000_000) })].map((args) =>
    encode(call("read", 0)).replace(":0", `:${args}`),
  );
  for (const body of bodies) assert.match((await gate.post(body, {}, { path: "/mcp/" })).text, /done/);
  assert.deepEqual(
    server.seen.map((x) => x.body.toString()),
    bodies,
  );
});

test("a refusal is a tool result, and one line in the log", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const reply = await gate.post(call("x\n\u001b[2J", {}, "a"));
  assert.deepEqual(Object.keys(reply.last.result), ["resultType", "isError", "content", "_meta"]);
  assert.deepEqual([reply.status, reply.last.id, reply.decision.code], [200, "a", "not_listed"]);
  await gate.process.logs(new RegExp(`refused "x\\\\n\\\\u\\{1b\\}\\[2J".*not_listed.*${reply.decision.id}`));

  const task = await gate.post(request("tools/call", { name: "wipe", task: {} }));
  assert.deepEqual([task.status, task.last.error.code, task.last.error.data.code], [200, -31001, "hidden"]);
  assert.deepEqual(server.seen, []);
});

test("bad input gets its status and an error, and goes no further", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const read = encode(call("read"));
  const [body, headers] = modern("tools/call", { name: "read" });
  for (const [sent, more, status, code] of [
    [read + read, {}, 400, -32700],
    [Buffer.from(read.replace("read", "\xff"), "latin1"), {}, 400, -32700],
    [`[${read}]`, {}, 400, -32600],
    [read.replace('"name"', '"name":"wipe","name"'), {}, 400, -32600],
    [call("read", []), {}, 400, -32602],
    [body, { ...headers, "Mcp-Name": "wipe" }, 400, -32020],
    [read, { Origin: "https://elsewhere.example" }, 403, -32600],
    [read, { Origin: "null" }, 403, -32600],
    [read, { Host: "rebound.example" }, 403, -32600],
    [read, { "Mcp-Session-Id": "made-up" }, 404, -32600],
    [read, { "Content-Type": "text/plain" }, 415, -32600],
    [read, { "Content-Type": "application/json; charset=utf-16" }, 415, -32600],
    [read, { "Content-Encoding": "gzip" }, 415, -32600],
    [read, { "X-Big": "x".repeat(70_000) }, 431, -32600],
    ["x".repeat(17 * 2 ** 20), {}, 413, -32600],
    ["x".repeat(17 * 2 ** 20), { "Transfer-Encoding": "chunked" }, 413, -32600],
  ]) {
    const reply = await gate.post(sent, more);
    assert.deepEqual(
      [reply.status, reply.last.error.code],
      [status, code],
      JSON.stringify(more).slice(0, 80),
    );
  }
  assert.deepEqual(server.seen, []);
});

test("ambiguous HTTP gets 400, and nothing after it is read", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const next = framed(call("read"));
  for (const first of [
    framed(call("read"), "Transfer-Encoding: chunked\r\n"),
    framed(call("read"), "Mcp-Name: read\r\nmcp-name: wipe\r\n"),
    "GET /mcp HTTP/1.1\r\nHost: localhost\r\nHost: localhost\r\n\r\n",
    `DELETE /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${next.length}\r\n\r\n`,
  ]) {
    assert.deepEqual(statusesIn(await gate.raw(first + next)), [400]);
  }
  assert.deepEqual(server.seen, []);
});

test("pipelined requests are each judged, and answered in order", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const tools = Array.from({ length: 900 }, (_, id) => (id % 3 ? "read" : "wipe"));
  const last = framed(call("read", {}, 900), "Connection: close\r\n");
  const received = await gate.raw(tools.map((tool, id) => framed(call(tool, {}, id))).join("") + last);
  assert.deepEqual(
    [...received.matchAll(/"id":(\d+)/g)].map(([, id]) => Number(id)),
    [...tools.keys(), 900],
  );
  assert.equal(server.calls.length, 601);
});

test("100 Continue comes only for a request that may go on", async (t) => {
  const { gate } = await guarded(t, READ_ONLY);
  const expect = "Expect: 100-continue\r\nConnection: close\r\n";
  assert.deepEqual(statusesIn(await gate.raw(framed(call("read"), expect))), [100, 200]);
  assert.deepEqual(statusesIn(await gate.raw(`${postHead(expect)}Content-Length: 999999999\r\n\r\n`)), [413]);
});

test("a method that MCP does not define is denied by default", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY);
  const old = await gate.post(request("admin/reset"));
  assert.deepEqual([old.status, old.last.error.code], [200, -32601]);
  assert.equal((await gate.post(...modern("admin/reset"))).status, 404);
  assert.equal((await gate.post(notification("admin/reset"))).status, 202);
  await gate.post(request("tasks/get", { taskId: "t" }));
  assert.deepEqual(
    server.seen.map((x) => x.method),
    ["tasks/get"],
  );
});

test("only the listed headers go upstream", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.env.KEY = "from-env";
  const secret = workspace.write("secret", "from-file\n");
  const flags = ["--header", `X-Key: \${KEY} \${file:${secret}}`, "--pass-header", "X-Tenant"];
  const gate = await workspace.proxy(READ_ONLY, `${server.url}?set=a`, ...flags);
  const passing = {
    "x-tenant": "t",
    traceparent: "00-1",
    "mcp-param-region": "eu",
    authorization: "Bearer theirs",
  };
  const dropped = {
    "X-Key": "theirs",
    "X-Toolsets": "all",
    Cookie: "a",
    "Mcp-Other": "b",
    "Accept-Encoding": "gzip",
  };
  for (let round = 0; round < 2; round++)
    await gate.post(call("read"), { ...passing, ...dropped }, { path: "/mcp?set=all" });
  assert.equal(server.seen[0].path, "/mcp?set=a");
  assert.deepEqual(server.seen[0].headers, {
    ...passing,
    host: `127.0.0.1:${server.port}`,
    "x-key": "from-env from-file",
    accept: "application/json, text/event-stream",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "content-length": String(server.seen[0].body.length),
  });
  await gate.process.stop();
  assert.equal(gate.process.log.match(/X-Toolsets/g).length, 1);
  assert.doesNotMatch(gate.process.log, /from-env|from-file|set=a/);
});

test("with a token, clients must present it, and it stays here", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.env.CALLGATE_TOKEN_FILE = workspace.write("token", "sesame\n");
  const gate = await workspace.proxy(READ_ONLY, server.url);
  for (const headers of [{}, { Authorization: "Bearer guess" }]) {
    const reply = await gate.post(call("read"), headers);
    assert.equal(reply.status, 401);
    assert.match(reply.headers["www-authenticate"], /^Bearer/);
  }
  assert.equal((await gate.post(undefined, {}, { method: "GET", path: "/healthz" })).status, 200);
  await gate.post(call("read"), { Authorization: "Bearer sesame" });
  assert.deepEqual(
    server.seen.map((x) => x.headers.authorization),
    [undefined],
  );
});

test("allowed origins get CORS, and allowed hosts get in", async (t) => {
  const flags = ["--allow-origin", "https://App.example:443/", "--allow-host", "mcp.example"];
  const { gate } = await guarded(t, READ_ONLY, undefined, ...flags);
  const page = { Origin: "https://app.example", Host: "mcp.example:8443" };
  for (const reply of [
    await gate.post(undefined, page, { method: "OPTIONS" }),
    await gate.post(call("read"), page),
  ]) {
    assert.equal(reply.headers["access-control-allow-origin"], "https://app.example");
  }
  const local = await gate.post(call("read"), { Origin: "http://localhost:3000" });
  assert.deepEqual([local.status, local.headers["access-control-allow-origin"]], [200, undefined]);
});

test("slow clients are let go, while others are served", async (t) => {
  const { gate } = await guarded(
    t,
    READ_ONLY,
    undefined,
    "--header-timeout",
    "1500ms",
    "--client-timeout",
    "1500ms",
  );
  const slow = [gate.raw(postHead()), gate.raw(`${postHead()}Content-Length: 10\r\n\r\n{`)];
  assert.match((await gate.post(call("read"))).text, /done/);
  assert.deepEqual((await Promise.all(slow)).map(statusesIn), [[], [408]]);
});

test("one budget bounds large bodies, and spares small ones", async (t) => {
  const { gate } = await guarded(t, READ_ONLY, undefined, "--max-buffered", "1MiB");
  const large = call("read", { s: "x".repeat(600_000) });
  let hog;
  await until(async () => {
    // Two threads read both bodies at once, so it may be the hog that is refused.
    if (!hog || hog.destroyed) {
      const socket = gate.connect().on("error", () => {});
      hog = socket.once("data", () => socket.destroy());
      await new Promise((resolve) => hog.write(framed(large).slice(0, -1), resolve));
    }
    return (await gate.post(large)).status === 503;
  });
  assert.equal((await gate.post(call("read"))).status, 200);
  hog.destroy();
  await until(async () => (await gate.post(large)).status === 200);
});

test("connections are capped", async (t) => {
  const { gate } = await guarded(t, READ_ONLY, undefined, "--max-connections", "1", "--threads", "1");
  const first = gate.connect();
  await once(first, "connect");
  assert.equal((await gate.post(call("read"))).status, 503);
  first.destroy();
  await until(async () => (await gate.post(call("read"))).status === 200);
});
