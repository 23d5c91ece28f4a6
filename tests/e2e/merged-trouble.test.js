// One URL while servers fail, the config changes, and callers come and go.
import assert from "node:assert/strict";
import { test } from "node:test";
import { records } from "./support/audit.js";
import { freePort, until, Workspace } from "./support/callgate.js";
import { call, error, HELLO, notification, RawClient, request, result, text } from "./support/client.js";
import { issuer } from "./support/issuer.js";
import { ALL, merged } from "./support/merged.js";
import { event, recorder } from "./support/recorder.js";
import { colour, inSession, SessionServer, stateless, wordsOf } from "./support/revisions.js";
import { administer, bearer, daemon, grant, writeConfig } from "./support/team.js";

const hanging = { answers: { hang: (x) => void x.stream(": wait\n\n") } };

test("servers that are down or hang are left out, and one that comes up is announced", async (t) => {
  const port = await freePort();
  const silent = await recorder(new Workspace(t), () => {});
  const servers = { late: { url: `http://127.0.0.1:${port}/mcp` }, silent: { url: silent.url } };
  const { all, workspace, gate } = await merged(t, { servers });
  const client = await inSession(all);
  const next = await client.listen();
  assert.deepEqual((await client.ask("tools/list")).tools, ALL);
  await gate.process.logs(/silent has not answered tools\/list/);
  const failed = await client.call("late__read");
  assert.deepEqual([failed.status, /cannot reach/.test(failed.last.error.message)], [200, true]);
  await new SessionServer("late").start(workspace, { port });
  assert.equal((await next()).method, "notifications/tools/list_changed");
  assert.deepEqual((await client.ask("tools/list")).tools, [...ALL, "late__read", "late__ask"]);
  assert.equal(silent.seen.length, 1);
});

test("a list that never ends, or is no JSON, spoils no other", async (t) => {
  const answers = {
    "tools/list": () => ({
      tools: [{ name: "again", description: null, inputSchema: {} }],
      nextCursor: "same",
    }),
    "prompts/list": (x) => x.send(`{"id":${JSON.stringify(x.id)},"result":{"prompts":[{"name":"a",oops}]}}`),
  };
  const client = await inSession((await merged(t, { old: { answers } })).all);
  const { tools } = (await client.ask("tools/list")).last.result;
  assert.deepEqual([tools[0], tools.length], [{ name: "old__again", inputSchema: { type: "object" } }, 3]);
  assert.deepEqual((await client.ask("prompts/list")).last.result.prompts, [{ name: "new__greet" }]);
});

test("a forgotten session is opened anew with its subscriptions, and its call is charged once", async (t) => {
  const { all, old } = await merged(t, {
    policy: "default: allow\ntools: {read: {rate_limit: {max: 2, window: 1h, scope: global}}}",
  });
  const client = await inSession(all);
  await client.ask("resources/subscribe", { uri: "old+file:///notes" });
  await client.call("old__read");
  old.forget();
  assert.equal(wordsOf(await client.call("old__read")), "old ran read");
  assert.equal((await client.call("old__read")).decision.code, "limit_exceeded");
  await until(() => old.got("resources/subscribe").length === 2);
  assert.deepEqual([old.ran, old.sessions.size], [["read", "read"], 1]);
});

test("a tool's own 404 is neither sent again nor refunded, and does not end the client's session", async (t) => {
  const answers = {
    find: (x) => x.send({ ...error(0, x.id), error: { code: -32000, message: "session not found" } }, 404),
  };
  const { all, old } = await merged(t, {
    old: { answers },
    policy: "tools: {find: {rate_limit: {max: 1, window: 1h, scope: global}}}",
  });
  const client = await inSession(all);
  const reply = await client.call("old__find");
  assert.deepEqual([reply.status, reply.last.error.code, old.got("tools/call").length], [200, -32000, 1]);
  assert.equal((await client.call("old__find")).decision.code, "limit_exceeded");
});

test("a session that is lost under the request's own id is opened anew for the next call", async (t) => {
  const lost = (x) => x.send(error(-32001, x.id), 404);
  const { all, old } = await merged(t, { old: { answers: { gone: lost, ping: lost } } });
  const client = await inSession(all);
  await client.call("old__gone");
  assert.equal(wordsOf(await client.call("old__read")), "old ran read");
  assert.deepEqual([old.got("initialize").length, old.got("tools/call").length], [2, 2]);
});

test("a log level or a subscription may be what finds a session lost", async (t) => {
  const { all, old } = await merged(t);
  const client = await inSession(all);
  for (const [method, params] of [
    ["logging/setLevel", { level: "info" }],
    ["resources/subscribe", { uri: "old+x" }],
  ]) {
    await client.call("old__read");
    old.sessions.clear();
    assert.deepEqual((await client.ask(method, params)).last.result, {});
    assert.equal(wordsOf(await client.call("old__read")), "old ran read");
  }
});

test("an answer to a lost session's question answers none in the next", async (t) => {
  const { all, old } = await merged(t);
  const client = await inSession(all, { capabilities: { elicitation: {} } });
  const stale = await (await client.open(call("old__ask", {}, "first")))();
  old.forget();
  const next = await client.open(call("old__ask", {}, "second"));
  const fresh = await next();
  await client.tell(result(colour("red"), stale.id));
  await client.tell(result(colour("blue"), fresh.id));
  assert.equal(wordsOf(await next()), "old heard blue");
});

test("notifications to a server that does not take them are bounded", async (t) => {
  const { all, old } = await merged(t);
  const client = await inSession(all);
  await client.call("old__read");
  const serve = old.serve.bind(old);
  old.serve = (x) => x.method?.includes("roots") || serve(x);
  for (let i = 0; i < 40; i++) await client.tell(notification("notifications/roots/list_changed"));
  await client.call("old__read");
  await until(() => old.got("notifications/roots/list_changed").length === 16);
});

test("a call finishes though a reload has removed its server", async (t) => {
  const { all, old, gate, config } = await merged(t, { old: hanging });
  const next = await (await inSession(all)).open(call("old__hang", {}, "held"));
  await gate.reload({ servers: { new: config.servers.new } });
  old.got("tools/call")[0].response.end(event(result(text("done"), "held")));
  assert.deepEqual([wordsOf(await next()), old.sessions.size], ["done", 1]);
});

test("a server's max_requests holds at the merged URL", async (t) => {
  const { all } = await merged(t, { old: hanging, servers: { old: { max_requests: 1 } } });
  const client = await inSession(all);
  await client.open(call("old__hang", {}, "held"));
  assert.match((await client.call("old__read")).last.error.message, /max_requests/);
  assert.equal(wordsOf(await client.call("new__read")), "new ran read");
});

test("a session outlives its daemon, which ends the servers' sessions as it stops", async (t) => {
  const { all, old, gate, workspace, config } = await merged(t);
  const client = await inSession(all, { capabilities: { elicitation: {} } });
  await client.call("old__read");
  await gate.process.stop();
  assert.equal(old.sessions.size, 0);
  const again = new RawClient(`${(await daemon(workspace, config)).origin}/mcp`);
  assert.equal(wordsOf(await again.post(call("old__read"), client.session)), "old ran read");
  assert.deepEqual(old.got("initialize")[1].message.params.capabilities, { elicitation: {} });
});

test("an idle client's sessions end, and so does the idlest at a caller's cap, unnoticed", async (t) => {
  const servers = { old: { idle_timeout: "1s" }, new: { idle_timeout: "1s" } };
  const { all, old, workspace } = await merged(t, {
    servers,
    threads: 1,
    auth: { grants: true },
    limits: { per_caller: { sessions: 2 } },
  });
  const headers = await grant(workspace, "ann");
  const clients = await Promise.all([1, 2, 3, 4].map(() => inSession(all, { headers })));
  for (const client of clients) assert.equal(wordsOf(await client.call("old__read")), "old ran read");
  await until(() => old.sessions.size === 0);
  assert.equal(wordsOf(await clients[0].call("old__read")), "old ran read");
});

test("a reload adds and removes servers and groups, and tells those who listen", async (t) => {
  const { all, old, gate, config } = await merged(t, { groups: { work: { servers: ["new"] } } });
  const [client, worker] = [await inSession(all), await inSession(gate.at("work"))];
  const [next, nextAtWork] = [await client.listen(), await worker.listen()];
  assert.deepEqual((await worker.ask("tools/list")).tools, ["new__read", "new__ask"]);
  await client.call("old__read");
  await gate.reload({ servers: { new: config.servers.new } });
  assert.equal((await next()).method, "notifications/tools/list_changed");
  assert.deepEqual([await nextAtWork(), (await worker.ask("ping")).status], [undefined, 404]);
  assert.equal((await client.call("old__read")).decision.code, "not_listed");
  await until(() => old.sessions.size === 0);
  await gate.reload(config);
  await until(async () => (await client.ask("tools/list")).tools.length === ALL.length);
});

test("a caller sees only its servers, its session is its own, and revoking ends its calls", async (t) => {
  const groups = { work: { servers: ["new"] } };
  const { all, gate, old, fresh, workspace } = await merged(t, {
    old: hanging,
    auth: { grants: true },
    groups,
    threads: 3,
  });
  const [ann, bob] = [await grant(workspace, "ann", "--server", "old"), await grant(workspace, "bob")];
  const client = await inSession(all, { headers: ann });
  assert.deepEqual((await client.ask("tools/list")).tools, ["old__read", "old__ask"]);
  assert.equal((await client.call("new__read")).decision.code, "not_listed");
  assert.deepEqual(fresh.recorder.seen, []);
  await until(() => records(workspace, "auth").length > 0);
  assert.equal((await gate.at("work").post(request("initialize", HELLO), ann)).status, 403);
  assert.equal((await all.post(request("ping"), { ...client.session, ...bob })).status, 404);
  assert.equal(
    (await gate.at("work").post(request("ping"), (await inSession(all, { headers: bob })).session)).status,
    404,
  );
  const next = await client.open(call("old__hang", {}, "held"));
  await administer(workspace, "grants", "revoke", "ann");
  assert.match((await next()).error.message, /withdrawn/);
  await until(() => old.sessions.size === 0);
});

test("a JWT for a merged URL opens that URL alone, within its roles", async (t) => {
  const provider = await issuer(new Workspace(t));
  const auth = { jwt: [{ issuer: provider.url, roles_claim: "roles" }] };
  const { all, gate } = await merged(t, {
    auth,
    servers: { new: { roles: ["admin"] } },
    groups: { work: { servers: ["old", "new"] } },
  });
  const headersFor = async (path) => bearer(await provider.sign({ aud: gate.origin + path }));
  const list = async (at, path) => stateless(at, { headers: await headersFor(path) }).ask("tools/list");
  for (const [at, path] of [
    [all, "/mcp"],
    [gate.at("work"), "/mcp/work"],
  ]) {
    assert.deepEqual((await list(at, path)).tools, ["old__read", "old__ask"]);
    assert.equal((await list(gate.at("old"), path)).status, 401);
  }
  assert.equal((await list(all, "/mcp/work")).status, 401);
});

test("a client's credentials reach only the server that is passed them", async (t) => {
  const { all, old, fresh } = await merged(t, { servers: { old: { pass_headers: ["X-Tenant"] } } });
  const client = await inSession(all, { headers: { "X-Tenant": "north", Authorization: "Bearer mine" } });
  await client.ask("tools/list");
  const sent = (server) =>
    new Set(server.recorder.seen.map(({ headers }) => `${headers["x-tenant"]} ${headers.authorization}`));
  assert.deepEqual(
    [sent(old), sent(fresh)],
    [new Set(["north undefined"]), new Set(["undefined undefined"])],
  );
});

test("mistakes in groups are named", (t) => {
  const workspace = new Workspace(t);
  for (const [groups, expected] of [
    [{ work: { servers: ["biling"] } }, /"biling".*did you mean billing/],
    [{ Billing: { servers: ["billing"] } }, /cannot share a URL/],
    [{ work: {} }, /has no servers/],
    [{ "a/b": { servers: ["billing"] } }, /does not fit in a URL/],
    [["work"], /must map/],
  ]) {
    const file = writeConfig(workspace, { groups, servers: { billing: { url: "http://127.0.0.1:1/mcp" } } });
    const { status, stdout, stderr } = workspace.run("validate", file);
    assert.equal(status, 1);
    assert.match(stdout + stderr, expected);
  }
});
