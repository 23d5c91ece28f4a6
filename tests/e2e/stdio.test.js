// A client on callgate's standard streams.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { ALLOW_ALL, BINARY, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { exists, processesIn } from "./support/processes.js";
import { call, encode, error, HELLO, modern, notification, request, result, text } from "./support/client.js";
import { capped } from "./support/limits.js";
import { UNTIDY } from "./support/official.js";
import { event, onCall, recorder, TOOLS } from "./support/recorder.js";

async function beforeUrl(t, answer, policy = READ_ONLY, ...flags) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, answer);
  return { workspace, server, client: workspace.piped(policy, server.url, ...flags) };
}

test("a bad line is answered, reaches nobody, and the conversation goes on", async (t) => {
  const client = await new Workspace(t).piped(ALLOW_ALL, UNTIDY, "--max-body", "1MiB").initialize();
  const huge = `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"t","arguments":{"s":"${"x".repeat(3e6)}"}},"id":"late"}`;
  for (const [line, id, code] of [
    ["hello", null, -32700],
    [Buffer.from([0x22, 0xff, 0x22]), null, -32700],
    [encode(call("t")) + encode(call("t")), null, -32700],
    [[call("t")], null, -32600],
    ['{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"t","name":"u"}}', 4, -32600],
    [huge, "late", -32600],
  ]) {
    const reply = await client.ask(line);
    assert.deepEqual([reply.id, reply.error.code], [id, code]);
  }
  const { heard } = (await client.ask(`\n \r\n${encode(call("t"))}\r`)).result.report;
  assert.deepEqual(
    heard.map((each) => each.method),
    ["initialize", "notifications/initialized", "tools/call"],
  );
});

test("a carriage return cannot hide a second message from the policy", async (t) => {
  const client = await new Workspace(t).piped(READ_ONLY, UNTIDY).initialize();
  await client.ask(`{"jsonrpc":"2.0","id":1,"method":"ping","params":\r${encode(call("wipe", {}, 2))}\r}`);
  const { heard } = (await client.ask(call("read"))).result.report;
  assert.deepEqual(
    heard.slice(2).map((each) => each.method),
    ["ping", "tools/call"],
  );
});

test("a 50 MB result passes", async (t) => {
  const client = await new Workspace(t).piped(ALLOW_ALL, UNTIDY).initialize();
  assert.equal((await client.ask(call("t", { say: "é-", times: 17e6 }))).result.report.say.length, 34e6);
});

test("a script read from a file gets every answer, in a file", (t) => {
  const workspace = new Workspace(t);
  const calls = Array.from({ length: 3000 }, (_, id) => call("read", { sleep: id === 0 ? 300 : 0 }, id));
  const script = [request("initialize", HELLO, "hello"), notification("notifications/initialized"), ...calls];
  const stdio = [
    fs.openSync(workspace.write("in", script.map(encode).join("\n"))),
    fs.openSync(workspace.path("out"), "w"),
    "pipe",
  ];
  const run = spawnSync(
    BINARY,
    workspace.commandLine(
      capped(2000),
      UNTIDY,
      "--log-level",
      "error",
      "--drain-timeout",
      "1m",
      "--state-timeout",
      "1m",
    ),
    { env: workspace.env, stdio },
  );
  const replies = fs
    .readFileSync(workspace.path("out"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    [
      run.status,
      new Set(replies.map((each) => each.id)).size,
      replies.filter((each) => each.result.report).length,
    ],
    [0, 3001, 2000],
  );
});

test("callgate exits with its child's status, and with 1 if it cannot start it", async (t) => {
  const workspace = new Workspace(t);
  const client = await workspace.piped(ALLOW_ALL, UNTIDY).initialize();
  client.process.expectedStatus = 7;
  assert.match((await client.ask(call("t", { exit: 7 }))).error.message, /status 7/);
  assert.equal(await client.process.exited, 7);
  const killed = workspace.piped(ALLOW_ALL, ["sh", "-c", "kill -USR1 $$"]).process;
  assert.equal(await killed.exited, (killed.expectedStatus = 138));
  const { status, stdout, stderr } = workspace.run(
    ...workspace.commandLine(ALLOW_ALL, ["no-such-server", "--token", "hunter2"]),
  );
  assert.deepEqual(
    [status, stdout, /cannot start "no-such-server"/.test(stderr), /hunter2/.test(stderr)],
    [1, "", true, false],
  );
});

const WAYS_TO_LEAVE = {
  "closes its input": (client) => client.input.end(),
  "sends SIGTERM": (client) => client.process.child.kill(),
  "stops reading": (client) => (client.process.child.stdout.destroy(), client.tell(call("t"))),
};
for (const [way, leave] of Object.entries(WAYS_TO_LEAVE)) {
  test(`nothing is left when the client ${way}`, async (t) => {
    const client = await new Workspace(t).piped(ALLOW_ALL, [...UNTIDY, "stubborn"]).initialize();
    const { pid, grandchild } = processesIn(
      (await client.ask(call("t", { grandchild: true }))).result.report,
    );
    leave(client);
    assert.deepEqual([await client.process.exited, exists(pid), exists(grandchild)], [0, false, false]);
  });
}

test("a command's name leaves out its secrets, and tells other arguments apart", (t) => {
  const workspace = new Workspace(t);
  const name = (...args) =>
    workspace.run(...workspace.commandLine(ALLOW_ALL, ["true", ...args])).stderr.match(/ as (\S+)/)[1];
  const secrets = (word) => [
    "--api-key",
    word,
    `GH_TOKEN=${word}`,
    `postgres://me:${word}@db/x`,
    `--header=Authorization: ${word}`,
  ];
  assert.equal(name(...secrets("old"), "/srv"), name(...secrets("new"), "/srv"));
  assert.notEqual(name("/srv"), name("/home"));
});

test("before a URL, callgate keeps the session, the version and the GET stream, and ends them", async (t) => {
  const news = notification("notifications/resources/list_changed", {});
  const { client, server } = await beforeUrl(t, (x) => {
    if (x.verb !== "GET") x.plainly();
    else if (x.headers["last-event-id"])
      x.stream(
        event("not JSON"),
        event("1", "event: ping\n"),
        `data: ${JSON.stringify(news, null, 1).replaceAll("\n", "\ndata: ")}\n\n`,
      );
    else x.stream("id: g1\nretry: 10\ndata:\n\n").end();
  });
  client.tell(request("initialize", HELLO, 0), notification("notifications/initialized"));
  assert.deepEqual([(await client.next()).id, await client.next()], [0, news]);
  client.input.end();
  await client.process.exited;
  const later = server.seen.slice(1);
  assert.deepEqual(
    later.map((x) => x.verb),
    ["POST", "GET", "GET", "DELETE"],
  );
  for (const x of later)
    assert.deepEqual(
      [x.headers["mcp-session-id"].length, x.headers["mcp-protocol-version"]],
      [36, "2025-11-25"],
    );
});

test("before a URL, a stream that closes early is resumed, and every failure has the request's id", async (t) => {
  const answers = {
    resumed: (x) => x.stream("id: e1\nretry: 10\ndata:\n\n").end(),
    page: (x) => x.send("<html>", 500, { "Content-Type": "text/html" }),
    anonymous: (x) => x.send(error(-32000, null), 400),
    garbled: (x) => x.send(`{"jsonrpc":"2.0","id":"garbled","result":{,}}`),
    lost: (x) => x.socket.destroy(),
  };
  const { client } = await beforeUrl(t, (x) => {
    if (x.headers["last-event-id"]) x.stream(event(result(text("done"), "resumed")));
    else (answers[x.id] ?? (() => x.plainly()))(x);
  });
  await client.initialize();
  for (const id of Object.keys(answers)) {
    const reply = await client.ask(call("read", {}, id));
    assert.deepEqual([reply.id, "error" in reply], [id, id !== "resumed"]);
  }
});

test("before a URL, a resumed call waits while its server is heard from, and is cancelled when it is not", async (t) => {
  const answer = (x) => {
    if (x.method === "tools/call") return x.stream(`id: ${x.id}\nretry: 10\ndata:\n\n`).end();
    if (!x.headers["last-event-id"]) return x.plainly();
    const stream = x.stream();
    if (x.headers["last-event-id"] === "silent") return;
    const beat = setInterval(() => stream.write(": working\n\n"), 50);
    setTimeout(() => (clearInterval(beat), stream.end(event(result(text("done"), "busy")))), 4500);
  };
  const { client, server } = await beforeUrl(t, answer, READ_ONLY, "--timeout", "3s");
  await client.initialize();
  // They wait side by side, which leaves time for a time-out that a busy machine does not reach.
  client.tell(call("read", {}, "busy"), call("read", {}, "silent"));
  const replies = [await client.next(), await client.next()];
  assert.ok(replies.find(({ id }) => id === "busy").result);
  assert.ok(replies.find(({ id }) => id === "silent").error);
  await until(() => server.seen.some((x) => x.message.params?.requestId === "silent"));
});

test("before a URL, a session that the server forgot is opened anew, and no call is repeated", async (t) => {
  const { client, server } = await beforeUrl(
    t,
    onCall((x) => (x.id === 1 ? x.send("", 404) : x.plainly())),
  );
  await client.initialize();
  assert.ok((await client.ask(call("read", {}, 1))).error);
  assert.deepEqual(await client.ask(call("read", {}, 2)), result(text("done"), 2));
  assert.equal(server.calls.length, 2);
  assert.notEqual(server.calls[0].headers["mcp-session-id"], server.calls[1].headers["mcp-session-id"]);
  assert.equal(server.seen.filter((x) => x.method === "notifications/initialized").length, 2);
});

test("before a 2026-07-28 URL, callgate writes the headers and cancels by closing", async (t) => {
  const tool = { name: "lës", inputSchema: { properties: { region: { "x-mcp-header": "Region" } } } };
  const pages = (x) =>
    x.send(result(x.message.params.cursor ? { tools: [tool] } : { tools: TOOLS, nextCursor: "2" }, x.id));
  const { client, server } = await beforeUrl(
    t,
    (x) => (x.method === "tools/list" ? pages(x) : x.stream()),
    ALLOW_ALL,
  );
  client.tell(modern("tools/call", { name: "lës", arguments: { region: "eu" } })[0]);
  const { headers, socket } = await until(() => server.calls[0]);
  assert.deepEqual(
    ["protocol-version", "method", "name", "param-region"].map((name) => headers[`mcp-${name}`]),
    ["2026-07-28", "tools/call", "=?base64?bMOrcw==?=", "eu"],
  );
  client.tell(notification("notifications/cancelled", { requestId: 1 }));
  await until(() => socket.destroyed);
  assert.equal((await client.ask(modern("x\r\nX-Evil: 1", {}, 2)[0])).error.code, -32600);
  assert.deepEqual(
    server.seen.map((x) => x.method),
    ["tools/list", "tools/list", "tools/call"],
  );
});

test("a reload is announced once, with or without a stream from the server", async (t) => {
  const { client, workspace } = await beforeUrl(t);
  const clients = [await client.initialize(), await workspace.piped(READ_ONLY, UNTIDY).initialize()];
  workspace.write("policy.yaml", ALLOW_ALL);
  for (const each of clients) {
    assert.equal((await each.next()).method, "notifications/tools/list_changed");
    each.tell(call("wipe"));
    assert.equal((await each.next()).result.isError, undefined);
  }
});

test("responses overtake the messages that wait for them, and a refused one is reported to the server", async (t) => {
  const client = await new Workspace(t).piped(ALLOW_ALL, UNTIDY).initialize();
  const pad = "x".repeat(12e6);
  client.tell(...["a", "b", "c"].map((ask) => call("t", { ask, pad }, ask)), call("t", {}, "last"));
  for (let asked = 0; asked < 3;) asked += (await client.next()).method === "roots/list" ? 1 : 0;
  client.tell(result({}, "a"), result({}, "b"), result({ pad: pad + pad }, "c"));
  const answered = [];
  while (answered.length < 5) answered.push(String((await client.next()).id));
  assert.deepEqual(answered.sort(), ["a", "b", "c", "last", "null"]);
});

test("what still waits when callgate stops is answered, and not sent", async (t) => {
  const { client, server } = await beforeUrl(t, () => {}, READ_ONLY, "--drain-timeout", "200ms");
  client.tell(request("initialize", HELLO, 0), call("read", {}, 1), call("read", {}, 2));
  client.input.end();
  const replies = [await client.next(), await client.next(), await client.next()];
  assert.deepEqual(
    [replies.map((each) => each.error && each.id), await client.process.exited, server.calls],
    [[0, 1, 2], 0, []],
  );
});

test("an answer that comes on the GET stream is given once", async (t) => {
  const { client, server } = await beforeUrl(t, (x) =>
    x.verb === "GET" ? x.stream() : x.id === "odd" || x.plainly(),
  );
  await client.initialize();
  const stream = await until(() => server.seen.find((x) => x.verb === "GET"));
  client.tell(call("read", {}, "odd"));
  await until(() => server.calls[0]);
  stream.response.write(event(result({}, "odd")));
  assert.deepEqual(await client.next(), result({}, "odd"));
  server.calls[0].send("", 202);
  await client.process.logs(/failed with/);
  assert.equal((await client.ask(call("read", {}, 2))).id, 2);
});
