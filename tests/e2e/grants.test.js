// Callers with grants: what each may do, what belongs to each, and revocation.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import test from "node:test";
import { pending, records } from "./support/audit.js";
import { metricsOf, until, Workspace } from "./support/callgate.js";
import { childrenOf } from "./support/processes.js";
import {
  call,
  events,
  HELLO,
  nextMessage,
  postHead,
  readReply,
  request,
  result,
  text,
} from "./support/client.js";
import { passed } from "./support/limits.js";
import { EVERYTHING } from "./support/official.js";
import { onCall, recorder } from "./support/recorder.js";
import { administer, bearer, daemon, grant } from "./support/team.js";

async function withGrants(t, { policy = "default: allow\n", answer, one, ...config } = {}) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, answer);
  workspace.write("p.yaml", policy);
  const servers = {
    one: { url: server.url, policy: "p.yaml", ...one },
    local: { command: [...EVERYTHING, "stdio"] },
  };
  const team = await daemon(workspace, { auth: { grants: true }, servers, ...config });
  return {
    workspace,
    server,
    team,
    gate: team.at("one"),
    ann: await grant(workspace, "ann", "--role", "admin"),
    bob: await grant(workspace, "bob", "--server", "one"),
  };
}

test("a grant opens its servers alone, and its token is neither stored nor passed on", async (t) => {
  const { workspace, server, team, gate, ann, bob } = await withGrants(t);
  const token = ann.Authorization.slice("Bearer ".length);
  for (const wrong of [{}, bearer("x"), bearer(token.slice(0, -1) + (token.endsWith("a") ? "b" : "a"))]) {
    const reply = await gate.post(call("read"), wrong);
    assert.deepEqual([reply.status, reply.headers["www-authenticate"].split(" ")[0]], [401, "Bearer"]);
  }
  assert.equal((await team.at("local").post(request("initialize", HELLO), bob)).status, 403);
  assert.equal((await gate.post(call("read"), ann)).status, 200);
  assert.deepEqual(
    server.seen.map((x) => x.headers.authorization),
    [undefined],
  );
  assert.equal(records(workspace, "decision")[0].caller, "ann");
  assert.deepEqual(
    records(workspace, "admin")
      .map((record) => record.target)
      .sort(),
    ["grant ann", "grant bob"],
  );

  const used = async () => JSON.parse(await administer(workspace, "grants", "list", "--json"))[0].last_used;
  await until(used);
  assert.match(await administer(workspace, "grants", "list"), /^ann +\* +admin +never +20\d\d-/m);
  const folder = workspace.path(".local/state/callgate");
  for (const name of fs.readdirSync(folder).filter((each) => fs.statSync(`${folder}/${each}`).isFile()))
    assert.ok(!fs.readFileSync(`${folder}/${name}`).includes(token.slice(-20)), name);
});

test("a grant's name is its own", async (t) => {
  const { workspace } = await withGrants(t);
  const create = (...words) =>
    workspace.run("grants", "create", ...words, "--server-config", "callgate.yaml");
  for (const name of ["ann", "ANN", "anonymous", "jwt:ann", "a\nb", ""]) {
    const { status, stdout } = create(name, "--server", "one");
    assert.ok(status !== 0 && stdout === "", name);
  }
  assert.match(create("eve", "--server", "eno").stderr, /one of the config's: one, local/);
  assert.match(create("eve").stderr, /give --server/);
  assert.equal(workspace.run("grants", "revoke", "eve").status, 1);
});

test("roles, conditions and limits follow the caller, and a grant's policy only narrows", async (t) => {
  const policy = `default: deny
tools:
  wipe: {roles: [admin]}
  own: {rules: [{conditions: [{path: caller.name, op: eq, value: bob}]}]}
  read: {rate_limit: {max: 2, window: 1h, scope: grant}}
`;
  const { workspace, gate, ann, bob } = await withGrants(t, { policy });
  const allowed = async (tool, who) => (await gate.post(call(tool), who)).text.includes('"done"');
  assert.deepEqual(
    [
      await allowed("wipe", ann),
      await allowed("wipe", bob),
      await allowed("own", ann),
      await allowed("own", bob),
    ],
    [true, false, false, true],
  );
  assert.deepEqual(
    [
      (await gate.post(request("tools/list"), ann)).tools,
      (await gate.post(request("tools/list"), bob)).tools,
    ],
    [["read", "wipe"], ["read"]],
  );
  assert.deepEqual([await passed(gate, 3, ann), await passed(gate, 3, bob)], [2, 2]);

  const narrow = workspace.write("narrow.yaml", "default: deny\ntools: {read: {}, other: {}}\n");
  const eve = await grant(workspace, "eve", "--role", "admin", "--policy", narrow);
  fs.rmSync(narrow);
  assert.deepEqual(
    [await allowed("read", eve), await allowed("wipe", eve), await allowed("other", eve)],
    [true, false, false],
  );
});

test("each caller has its own upstream credential, or is refused", async (t) => {
  const one = { headers: { Authorization: "Bearer ${file:${caller.name}.token}" } };
  const { workspace, server, gate, ann, bob } = await withGrants(t, { one });
  workspace.write("ann.token", "of-ann\n");
  await gate.post(call("read"), ann);
  assert.equal((await gate.post(call("read"), bob)).decision.code, "denied");
  assert.deepEqual(
    server.seen.map((x) => x.headers.authorization),
    ["Bearer of-ann"],
  );
});

test("sessions, tasks and approvals belong to their caller, and not to its name", async (t) => {
  const task = { taskId: "t1", status: "working" };
  const answer = (x) => {
    if (x.message.params?.task) x.send(result({ task }, x.id));
    else if (x.method === "tasks/list") x.send(result({ tasks: [task] }, x.id));
    else x.plainly();
  };
  const policy = "default: allow\ntools: {pay: {rules: [{action: require_approval}]}}\n";
  const { workspace, gate, ann, bob } = await withGrants(t, { policy, answer, approvals: { hold: "0s" } });
  const session = await gate.initialize(ann);
  await gate.post(request("tools/call", { name: "read", task: {} }), session);
  await gate.post(call("pay"), ann);
  await administer(workspace, "approvals", "approve", (await pending(workspace))[0].id);

  const assertStranger = async (who) => {
    assert.equal((await gate.post(call("read"), { ...session, ...who })).status, 404);
    assert.match((await gate.post(request("tasks/result", task), who)).last.error.message, /unknown/);
    assert.deepEqual((await gate.post(request("tasks/list"), who)).last.result.tasks, []);
    assert.equal((await gate.post(call("pay"), who)).decision.code, "approval_pending");
  };
  await assertStranger(bob);
  assert.deepEqual((await gate.post(request("tasks/result", task), session)).last.result, text("done"));
  await administer(workspace, "grants", "revoke", "ann");
  await assertStranger(await grant(workspace, "ann"));
});

test("revoking ends the caller's streams, held calls and children, and nobody else's", async (t) => {
  const policy = "default: allow\ntools: {pay: {rules: [{action: require_approval}]}}\n";
  const { workspace, server, team, gate, ann, bob } = await withGrants(t, {
    policy,
    answer: onCall((x) => x.stream(": open\n\n")),
  });
  const { pid } = team.process.child;
  await team.at("local").initialize(ann);
  const streams = [events(await gate.open(call("read"), ann)), events(await gate.open(call("read"), bob))];
  const held = gate.post(call("pay"), ann);
  await pending(workspace);
  await administer(workspace, "grants", "revoke", "ann");
  assert.match((await nextMessage(streams[0])).error.message, /withdrawn/);
  assert.equal((await held).decision.code, "denied");
  await until(async () => (await gate.post(request("ping"), ann)).status === 401);
  await until(() => childrenOf(pid).length === 0);
  server.calls[1].response.end(`data: ${JSON.stringify(result(text("still here")))}\n\n`);
  assert.deepEqual((await nextMessage(streams[1])).result, text("still here"));
});

test("a grant expires, and a reload can withdraw a server from a role", async (t) => {
  const { workspace, server, team, gate, ann } = await withGrants(t, {
    answer: onCall((x) => x.stream(": open\n\n")),
  });
  const brief = await grant(workspace, "brief", "--expires", "3s");
  assert.equal((await gate.post(request("ping"), brief)).status, 200);
  await until(async () => (await gate.post(request("ping"), brief)).status === 401);

  const stream = events(await gate.open(call("read"), ann));
  await team.reload({ auth: { grants: true }, servers: { one: { url: server.url, roles: ["finance"] } } });
  assert.match((await nextMessage(stream)).error.message, /withdrawn/);
  assert.equal((await gate.post(request("ping"), ann)).status, 403);
});

test("one caller cannot take all connections, sessions or children", async (t) => {
  const limits = { per_caller: { connections: 3, sessions: 2, children: 1, buffered: "150KiB" } };
  const admin = { listen: "127.0.0.1:0", token: "t".repeat(32) };
  const { workspace, team, gate, ann, bob } = await withGrants(t, { limits, admin });
  const hello = async (at, who) => (await at.post(request("initialize", HELLO), who)).status;
  const session = await gate.initialize(ann);
  assert.deepEqual([await hello(gate, ann), await hello(gate, ann), await hello(gate, bob)], [200, 429, 200]);
  await gate.post(undefined, session, { method: "DELETE" });
  assert.equal(await hello(gate, ann), 200);

  const eve = await grant(workspace, "eve");
  const local = team.at("local");
  assert.deepEqual(
    [await hello(local, ann), await hello(local, ann), await hello(local, eve)],
    [200, 429, 200],
  );

  const stalled = gate.connect();
  workspace.defer(() => stalled.destroy());
  stalled.write(
    postHead(
      `Authorization: ${ann.Authorization}\r\nContent-Length: 100000\r\nExpect: 100-continue\r\n\r\n`,
      "/mcp/one",
    ),
  );
  await once(stalled, "data");
  stalled.write(" ".repeat(99_000));
  // If another thread read the next body first, this one would be refused in its place.
  await until(async () => {
    const page = await metricsOf(team.process, bearer(admin.token));
    return Number(page.match(/^callgate_buffered_bytes (\S+)/m)[1]) > 80_000;
  });
  const large = call("read", { text: "x".repeat(100_000) });
  await until(async () => (await gate.post(large, ann)).status === 429);
  assert.equal((await gate.post(large, eve)).status, 200);

  const statuses = [];
  for (let n = 0; n < 4; n++) {
    const agent = new http.Agent({ keepAlive: true });
    workspace.defer(() => agent.destroy());
    statuses.push((await readReply(await gate.open(call("read"), bob, { agent }))).status);
  }
  assert.deepEqual([...statuses, (await gate.post(call("read"), eve)).status], [200, 200, 200, 429, 200]);
});

test("an edit keeps a grant's token and counts, and a rotation ends the old token after its overlap", async (t) => {
  const policy = "tools: {wipe: {roles: [admin]}, read: {rate_limit: {max: 3, window: 1h}}}\n";
  const { workspace, team, gate, bob } = await withGrants(t, { policy });
  const wipes = async (who) => (await gate.post(call("wipe"), who)).text.includes('"done"');
  assert.deepEqual([await passed(gate, 1, bob), await wipes(bob)], [1, false]);
  await administer(workspace, "grants", "edit", "bob", "--role", "admin");
  await until(() => wipes(bob));
  assert.equal((await team.at("local").post(request("initialize", HELLO), bob)).status, 403);

  const rotate = async (overlap) =>
    bearer((await administer(workspace, "grants", "rotate", "bob", "--overlap", overlap)).trim());
  const second = await rotate("1h");
  assert.deepEqual([await passed(gate, 1, second), await passed(gate, 3, bob)], [1, 1]);
  const third = await rotate("0s");
  for (const old of [bob, second])
    await until(async () => (await gate.post(call("wipe"), old)).status === 401);
  assert.ok(await wipes(third));
  await administer(workspace, "grants", "edit", "bob", "--no-roles");
  await until(async () => !(await wipes(third)));
});
