// Many servers at one URL: names, and each part of the protocol.
import assert from "node:assert/strict";
import { test } from "node:test";
import { records } from "./support/audit.js";
import { until } from "./support/callgate.js";
import { call, modern, notification, request, result, text } from "./support/client.js";
import { ALL, merged, POLICY } from "./support/merged.js";
import { event } from "./support/recorder.js";
import { colour, inSession, META, reader, stateless, wordsOf } from "./support/revisions.js";

const CLIENTS = { "a client with a session": inSession, "a client without": stateless };

for (const [kind, connect] of Object.entries(CLIENTS)) {
  test(`${kind} lists every page of every server, less what is hidden, and reaches each`, async (t) => {
    const { all, pair } = await merged(t);
    const client = await connect(all);
    assert.deepEqual((await client.ask("tools/list")).tools, ALL);
    const { resources } = (await client.ask("resources/list")).last.result;
    for (const [place, name] of ["old", "new"].entries()) {
      assert.equal(wordsOf(await client.call(`${name}__read`)), `${name} ran read`);
      assert.equal((await client.call(`${name}__wipe`)).decision.code, "hidden");
      assert.deepEqual(pair[name].ran, ["read"]);
      assert.match(
        (await client.ask("prompts/get", { name: `${name}__greet` })).text,
        new RegExp(`${name} greet`),
      );
      const { uri } = resources[place];
      const { contents } = (await client.ask("resources/read", { uri })).last.result;
      assert.deepEqual(contents, [{ uri: `${name}+file:///notes`, text: `${name} file:///notes` }]);
      const completed = await client.ask("completion/complete", {
        ref: { type: "ref/resource", uri },
        argument: {},
      });
      assert.equal(JSON.parse(completed.last.result.completion.values[0]).uri, "file:///notes");
    }
    for (const name of ["read", "none__read"])
      assert.equal((await client.call(name)).decision.code, "not_listed");
    assert.match(
      (await client.ask("resources/read", { uri: "file:///notes" })).last.error.message,
      /SERVER\+/,
    );
    assert.equal((await client.ask("tools/list", { cursor: "x" })).last.error.code, -32602);
    assert.equal((await client.ask("made/up")).last.error.code, -32601);
  });

  test(`${kind} calls a name that was cut without listing first, also after a restart`, async (t) => {
    const tools = ["a".repeat(70) + "1", "a".repeat(70) + "2", "admin.users/list", "ends_0123abcd"];
    const options = { old: { tools }, policy: "default: allow" };
    const first = await connect((await merged(t, options)).all);
    const shown = (await first.ask("tools/list")).tools.filter((name) => name.startsWith("old__"));
    const { all, old } = await merged(t, options);
    const second = await connect(all);
    for (const name of shown) {
      assert.match(name, /^[\w-]{1,48}$/);
      await second.call(name);
    }
    assert.deepEqual(old.ran, tools);
  });

  test(`${kind} finds tools by search, and the inner call is judged as itself`, async (t) => {
    const { gate, workspace } = await merged(t, { groups: { work: { servers: ["old"], search: true } } });
    const client = await connect(gate.at("work"));
    const found = async (query) =>
      JSON.parse(wordsOf(await client.call("find_tools", { query }))).tools.map((tool) => tool.name);
    assert.deepEqual((await client.ask("tools/list")).tools, ["find_tools", "call_tool"]);
    assert.deepEqual([await found("reading"), await found("wipe")], [["old__read"], []]);
    assert.equal(wordsOf(await client.call("call_tool", { name: "old__read" })), "old ran read");
    assert.equal(
      (await client.call("call_tool", { name: "old__wipe", arguments: {} })).decision.code,
      "hidden",
    );
    assert.equal((await client.call("call_tool", { name: "new__read" })).decision.code, "not_listed");
    assert.match(wordsOf(await client.call("call_tool", { name: "old__read", path: "/" })), /"arguments"/);
    await until(() => records(workspace, "decision").length === 2);
    assert.deepEqual(
      records(workspace, "decision").map(({ server, tool }) => `${server} ${tool}`),
      ["old read", "old wipe"],
    );
  });
}

test("limits are shared with the server's own URL, and a session's stay with the client's session", async (t) => {
  const tools =
    "tools: {read: {rate_limit: {max: 2, window: 1h, scope: global}}, once: {rate_limit: {max: 1, window: 1h, scope: session}}}";
  const { all, gate, old } = await merged(t, { policy: tools });
  const [direct, one, other] = await Promise.all([gate.at("old"), all, all].map((at) => inSession(at)));
  const codes = async (client, ...names) => {
    const seen = [];
    for (const name of names) seen.push((await client.call(name)).decision?.code ?? "ran");
    return seen.join(" ");
  };
  await direct.call("read");
  assert.equal(await codes(one, "old__read", "old__read"), "ran limit_exceeded");
  assert.equal(await codes(one, "old__once", "new__once", "new__once"), "ran ran limit_exceeded");
  old.forget();
  assert.equal(await codes(one, "old__once"), "limit_exceeded");
  assert.equal(await codes(other, "old__once", "new__once"), "ran ran");
});

test("servers' sessions are opened when first needed, and closed with the client's", async (t) => {
  const { all, old, fresh } = await merged(t);
  const client = await inSession(all);
  await client.listen();
  await client.call("new__read");
  assert.deepEqual([old.recorder.seen.length, fresh.ran], [0, ["read"]]);
  await Promise.all([client.call("old__read"), client.ask("tools/list"), client.call("old__read")]);
  assert.equal(old.sessions.size, 1);
  assert.equal((await client.end()).status, 200);
  await until(() => old.sessions.size === 0);
  assert.equal((await client.ask("ping")).status, 404);
});

test("questions of two servers have different ids, and each gets its own answer", async (t) => {
  const { all } = await merged(t, { policy: "tools: {ask: {rate_limit: 1/day}}" });
  const client = await inSession(all, { capabilities: { elicitation: {} } });
  const streams = [
    await client.open(call("old__ask", {}, "a")),
    await client.open(call("new__ask", {}, "b")),
  ];
  const [one, other] = [await streams[0](), await streams[1]()];
  assert.notEqual(one.id, other.id);
  await client.tell(result(colour("red"), other.id));
  await client.tell(result(colour("blue"), one.id));
  assert.deepEqual(
    [wordsOf(await streams[0]()), wordsOf(await streams[1]())],
    ["old heard blue", "new heard red"],
  );
});

test("a server cannot put a question, or list a tool, under another's name", async (t) => {
  const answers = {
    ask: (x) => void x.stream(event('{"jsonrpc":"2.0","id":1,"method":"roots/list","ID":"new:1"}')),
    link: (x) => x.send(`{"id":${x.id},"result":{"content":[{"uri":"x","ur\\u0069":"new+x"}]}}`),
    "prompts/list": (x) =>
      x.send(`{"id":${JSON.stringify(x.id)},"result":{"prompts":[{"name":"a","name":"new__b"}]}}`),
  };
  const client = await inSession((await merged(t, { old: { answers } })).all);
  const { id, ...rest } = await (await client.open(call("old__ask", {}, "a")))();
  assert.deepEqual([id.startsWith("old:"), rest], [true, { jsonrpc: "2.0", method: "roots/list" }]);
  assert.equal((await client.call("old__link")).last.result.content[0].uri, "old+new+x");
  assert.deepEqual((await client.ask("prompts/list")).last.result.prompts, [
    { name: "old__a" },
    { name: "new__greet" },
  ]);
});

test("progress comes back, and a cancellation reaches only the call's server", async (t) => {
  const progress = { progressToken: "p", progress: 1 };
  const answers = { wait: (x) => void x.stream(event(notification("notifications/progress", progress))) };
  const { all, old, fresh } = await merged(t, { old: { answers }, fresh: { answers } });
  const client = await inSession(all);
  for (const name of ["old", "new"]) {
    const next = await client.open(
      request("tools/call", { name: `${name}__wait`, _meta: { progressToken: "p" } }, name),
    );
    assert.deepEqual((await next()).params, progress);
    await client.tell(notification("notifications/cancelled", { requestId: name }));
    assert.equal(await next(), undefined);
  }
  await until(() => fresh.got("tools/call")[0].socket.destroyed);
  await until(() => old.got("notifications/cancelled").length > 0);
  assert.deepEqual(
    old.got("notifications/cancelled").map((x) => x.message.params.requestId),
    ["old"],
  );
});

test("a session hears of changes and subscribed resources from both kinds of server", async (t) => {
  const { all, pair, old, fresh } = await merged(t);
  const client = await inSession(all);
  const next = await client.listen();
  for (const [name, server] of Object.entries(pair)) {
    const uri = `${name}+file:///notes`;
    assert.deepEqual((await client.ask("resources/subscribe", { uri })).last.result, {});
    await until(() => server.streams.length === (server === old ? 1 : 2));
    server.notify("notifications/resources/updated", { uri: "file:///notes" });
    assert.equal((await next()).params.uri, uri);
    server.notify("notifications/tools/list_changed");
    assert.equal((await next()).method, "notifications/tools/list_changed");
    await client.ask("resources/unsubscribe", { uri });
  }
  await until(
    () => old.got("resources/unsubscribe").length === 1 && fresh.streams.some((each) => each.destroyed),
  );
});

test("a subscription without a session covers both kinds of server, but not what is refused", async (t) => {
  const { all, pair } = await merged(t, { policy: `${POLICY}resources: {deny: ["file:///secret"]}` });
  const uris = ["old+file:///notes", "new+file:///notes"];
  const notifications = { resourceSubscriptions: [...uris, "old+file:///secret", "none+x"] };
  const next = await stateless(all).open("subscriptions/listen", { notifications });
  const _meta = { [`${META}subscriptionId`]: 1 };
  const taken = (await next()).params;
  assert.deepEqual(
    [taken._meta, taken.notifications.resourceSubscriptions.sort()],
    [_meta, [...uris].sort()],
  );
  for (const [name, server] of Object.entries(pair)) {
    server.notify("notifications/tools/list_changed");
    server.notify("notifications/resources/updated", { uri: "file:///notes" });
    assert.deepEqual((await next()).params, { uri: `${name}+file:///notes`, _meta });
  }
});

test("a log level reaches servers that are opened later", async (t) => {
  const { all, old, fresh } = await merged(t);
  const client = await inSession(all);
  assert.equal((await client.ask("logging/setLevel", { level: "loud" })).last.error.code, -32602);
  await client.ask("logging/setLevel", { level: "error" });
  await Promise.all([client.call("old__read"), client.call("new__read")]);
  assert.equal(old.got("logging/setLevel")[0].message.params.level, "error");
  assert.equal(fresh.got("tools/call")[0].message.params._meta[`${META}logLevel`], "error");
});

test("tasks and links are renamed on the way out, and found again on the way in", async (t) => {
  const link = {
    content: [{ type: "resource_link", uri: "file:///a" }],
    structuredContent: { uri: "file:///a" },
  };
  const related = (taskId) => ({ [`${META}related-task`]: { taskId } });
  const old = {
    start: () => ({ task: { taskId: "1" } }),
    "tasks/list": () => ({ tasks: [{ taskId: "1" }] }),
    "tasks/result": (x) => ({ ...link, _meta: related(x.message.params.taskId) }),
  };
  const fresh = {
    start: () => ({ resultType: "task", taskId: "1" }),
    "tasks/get": (x) => ({ taskId: x.message.params.taskId, result: link }),
  };
  const { all } = await merged(t, { old: { answers: old }, fresh: { answers: fresh } });
  const client = await inSession(all);
  const { task } = (await client.ask("tools/call", { name: "old__start", task: {} })).last.result;
  assert.deepEqual((await client.ask("tasks/list")).last.result.tasks, [task]);
  assert.deepEqual((await client.ask("tasks/result", task)).last.result, {
    ...link,
    content: [{ type: "resource_link", uri: "old+file:///a" }],
    _meta: related("old:1"),
  });
  const { taskId } = (await stateless(all).call("new__start")).last.result;
  const got = (await stateless(all).ask("tasks/get", { taskId })).last.result;
  assert.deepEqual([got.taskId, got.result.content[0].uri], ["new:1", "new+file:///a"]);
});

test("a stream that a server breaks on purpose is resumed", async (t) => {
  const answers = { slow: (x) => void x.stream("id: 7\nretry: 10\ndata:\n\n").end() };
  const { all, old } = await merged(t, { old: { answers } });
  const client = await inSession(all);
  const [{ id, retry }] = (await client.call("old__slow")).events;
  const resume = async () =>
    reader(await all.open(undefined, { ...client.session, "Last-Event-ID": id }, { method: "GET" }));
  const next = await resume();
  await until(() => old.streams.length === 1);
  assert.deepEqual([retry, old.recorder.seen.at(-1).headers["last-event-id"]], ["10", "7"]);
  old.streams[0].end(event(result(text("late"), 1)));
  assert.deepEqual(await next(), result(text("late"), 1));
  old.forget();
  await client.call("old__read");
  assert.match((await (await resume())()).error.message, /answer was lost/);

  // Without a session the client cannot resume, so callgate does.
  const reply = stateless(all).call("old__slow");
  await until(() => old.recorder.seen.at(-1).headers["last-event-id"] === "7");
  old.streams.at(-1).end(event(result(text("late"), old.got("tools/call").at(-1).id)));
  assert.equal(wordsOf(await reply), "late");
});

test("what is malformed is refused as at a server's own URL", async (t) => {
  const { all, old } = await merged(t);
  const { session } = await inSession(all);
  const [body, headers] = modern("tools/call", { name: "old__read" });
  const later = JSON.stringify(body).replace("2026-07-28", "2099-01-01");
  const twice =
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"old__read","name":"old__wipe"}}';
  for (const [message, sent, status, code] of [
    [twice, session, 400, -32600],
    [call("old__read"), {}, 400, -32600],
    [call("old__read"), { "Mcp-Session-Id": `${session["Mcp-Session-Id"]}0` }, 404, -32600],
    [body, { ...headers, "Mcp-Name": "old__wipe" }, 400, -32020],
    [later, { ...headers, "MCP-Protocol-Version": "2099-01-01" }, 400, -32022],
    [...modern("ping"), 404, -32601],
  ]) {
    const reply = await all.post(message, sent);
    assert.deepEqual([reply.status, reply.last.error.code], [status, code], reply.text);
  }
  assert.deepEqual(old.ran, []);
});
