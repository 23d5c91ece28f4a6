// What the admin API shows and changes, but for policies.
import assert from "node:assert/strict";
import { test } from "node:test";

import { administered, Api } from "./support/api.js";
import { records } from "./support/audit.js";
import { adminOriginOf, ALLOW_ALL, freePort, until, Workspace } from "./support/callgate.js";
import { childrenOf } from "./support/processes.js";
import { call, request } from "./support/client.js";
import { capped, passed } from "./support/limits.js";
import { CLASSIC } from "./support/official.js";
import { recorder } from "./support/recorder.js";
import { bearer } from "./support/team.js";

const POLICY = `default: deny
hide: [wipe]
tools:
  read: {conditions: [{path: args.n, op: lte, value: 5}]}
  delete_file: {action: require_approval}
`;

test("the overview waits for news, and a request is shown whole", async (t) => {
  const hook = await recorder(new Workspace(t), (x) => x.send("", 204));
  const { api, gate } = await administered(t, POLICY, {
    approvals: { hold: "0s", webhook: { url: hook.url } },
  });
  const quiet = await api.get("/overview");
  const news = api.get(`/overview?after=${quiet.tag}`);
  await gate.post(
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_file","arguments":{"n":12345678901234567890123,"path":"a\u202eb"},"_meta":{"x":1}}}',
  );
  const {
    approvals: [{ id, risk }],
  } = await news;
  assert.deepEqual([risk.category, risk.from], ["Destructive", "name"]);
  assert.deepEqual(
    (await api.get(`/approvals/${id}`)).fields.map((each) => [
      each.name,
      each.is_argument,
      each.json.replace(/\s/g, "").toLowerCase(),
    ]),
    [
      ["n", true, "12345678901234567890123"],
      ["path", true, '"a\\u202eb"'],
      ["_meta", false, '{"x":1}'],
    ],
  );
  assert.equal((await until(() => hook.seen[0])).message.data.url, `${api.origin}/#/approvals/${id}`);
  await api.refuses(400, /approve or deny/, "POST", `/approvals/${id}`, { decision: "yes" });
  await api.refuses(404, /expired/, "GET", "/approvals/none");
});

test("activity is filtered, paged, counted and explained", async (t) => {
  const { api, gate, team, workspace } = await administered(t, POLICY, { audit: { arguments: "full" } });
  assert.deepEqual((await api.get("/activity")).decisions, []);
  for (let n = 0; n < 8; n++) await gate.post(call("read", { n }));
  for (const tool of ["wipe", "delete_file"]) await gate.post(call(tool));
  await until(() => records(workspace, "decision").length === 10);

  const all = await api.get("/activity?since=1h");
  assert.deepEqual(all.totals, { allowed: 6, denied: 3, pending: 1, would_deny: 0, would_ask: 0 });
  assert.equal(
    all.chart.allowed.reduce((a, b) => a + b),
    6,
  );
  assert.deepEqual(
    all.most_refused.map((each) => [each.tool, each.count]),
    [
      ["read", 2],
      ["wipe", 1],
    ],
  );
  const paged = [];
  for (let next = ""; next !== null;) {
    const page = await api.get(`/activity?limit=3&before=${next}`);
    paged.push(...page.decisions.map((each) => each.record.id));
    next = page.next;
  }
  assert.deepEqual(
    paged,
    records(workspace, "decision")
      .map((each) => each.id)
      .reverse(),
  );

  const { decisions } = await api.get("/activity?tool=*EA*&outcome=denied&server=one");
  const refused = await api.get(`/activity/${decisions[0].record.id}?at=${decisions[0].at}`);
  assert.deepEqual(
    [
      decisions.length,
      refused.why,
      refused.steps.at(-1).effect,
      refused.result,
      JSON.parse(refused.arguments),
    ],
    [2, "args.n must be at most 5.", "refuses", null, { n: 7 }],
  );
  const allowed = await api.get(`/activity/${paged.at(-1)}`);
  assert.deepEqual(
    [allowed.result.ended, allowed.steps.map((step) => step.effect)],
    ["result", ["passes", "passes"]],
  );
  await team.reload(() => workspace.write("p.yaml", ALLOW_ALL));
  assert.match((await api.get(`/activity/${paged[0]}`)).steps_note, /has changed/);

  await api.refuses(404, /no decision/, "GET", "/activity/none?at=0~..%2F..%2Fx~0");
  await api.refuses(400, /did you mean "caller"/, "GET", "/activity?calller=x");
  for (const query of ["since=soon", "limit=0", "outcome=maybe", "since=1h&until=2h", "before=x"])
    await api.refuses(400, /must be/, "GET", `/activity?${query}`);
});

test("without recorded values, only the part of a rule that can give the refusal is blamed", async (t) => {
  const { api, gate, workspace } = await administered(
    t,
    capped(1, ", conditions: [{path: args.n, op: lte, value: 5}]"),
  );
  const ids = [];
  for (const n of [9, 1, 1]) ids.push((await gate.post(call("read", { n }))).decision?.id);
  await until(() => records(workspace, "decision").length === 3);
  const blamed = async (id) => (await api.get(`/activity/${id}`)).steps.map((step) => step.why.split(" ")[0]);
  assert.deepEqual([await blamed(ids[0]), await blamed(ids[2])], [["args.n"], ["limits"]]);
});

test("limits are shown and reset, and the stop stops", async (t) => {
  const { api, gate, workspace } = await administered(t, capped(2));
  assert.equal(await passed(gate, 3), 2);
  const [counter] = (await api.get("/limits")).counters;
  assert.deepEqual([counter.counter, counter.used, counter.max], ["cap", 2, 2]);
  await api.as("ops").ok("DELETE", `/limits/${counter.id}`);
  assert.equal(await passed(gate, 1), 1);

  const code = async () => (await gate.post(call("free"))).decision?.code;
  for (const target of ["everything", "server two", "caller "])
    await api.refuses(400, /target/, "POST", "/pauses", { target });
  await api.ok("POST", "/pauses", { target: "server one", note: "drill" });
  await until(async () => (await code()) === "paused");
  assert.equal((await api.get("/overview")).pauses[0].note, "drill");
  await api.ok("DELETE", "/pauses?target=server+one");
  await until(async () => (await code()) === undefined);
  await api.refuses(404, /not paused/, "DELETE", "/pauses?target=all");
  assert.deepEqual(
    records(workspace, "admin").map((each) => `${each.action} ${each.by}`),
    ["reset ops", "pause admin token", "resume admin token"],
  );
});

test("a grant is created on its terms, or not at all", async (t) => {
  const { api, gate, workspace } = await administered(t, ALLOW_ALL, { auth: { grants: true } });
  const terms = { name: "ci", servers: ["one"] };
  for (const [status, words, more] of [
    [400, /did you mean "expires"/, { expire: "1h" }],
    [400, /expires/, { expires: "" }],
    [400, /servers/, { servers: ["two"] }],
    [400, /list of strings/, { roles: [1] }],
    [422, /cannot be called/, { name: "a:b" }],
    [422, /mistakes/, { policy: "include: [p.yaml]" }],
  ])
    await api.refuses(status, words, "POST", "/grants", { ...terms, ...more });
  assert.deepEqual(await api.get("/grants"), []);

  const { token } = await api.ok("POST", "/grants", { ...terms, expires: "1h", policy: "tools: {read: {}}" });
  assert.deepEqual(
    [
      (await gate.post(call("read"), bearer(token))).decision,
      (await gate.post(call("wipe"), bearer(token))).decision.code,
    ],
    [undefined, "not_listed"],
  );
  await until(async () => (await api.get("/grants"))[0].last_used);
  await api.ok("DELETE", "/grants/ci");
  await until(async () => (await gate.post(call("read"), bearer(token))).status === 401);
  await api.refuses(404, /no such grant/, "DELETE", "/grants/ci");
  assert.deepEqual(
    records(workspace, "admin").map((each) => each.action),
    ["grant", "revoke"],
  );
  assert.ok(!JSON.stringify(records(workspace, "admin")).includes(token));
});

test("servers show their health, their scan, and what the policy does to each tool", async (t) => {
  const { api, gate, team, config, server } = await administered(t, POLICY);
  const down = { url: `http://127.0.0.1:${await freePort()}/secret-path`, policy: "p.yaml" };
  await team.reload({ ...config, servers: { ...config.servers, down } });
  const health = async () => (await api.get("/servers")).map((each) => each.health);
  assert.deepEqual([await health(), server.seen.length], [["unknown", "unknown"], 0]);
  for (const each of [gate, team.at("down")]) await each.post(call("read", { n: 1 }));
  assert.deepEqual(await health(), ["up", "down"]);
  assert.doesNotMatch(JSON.stringify(await api.get("/servers")), /secret-path/);

  const { record, tools } = await api.as("watcher").get("/servers/one/tools");
  assert.deepEqual(
    [record.server.name, ...tools.map((each) => `${each.name} ${each.treatment.effects}`)],
    ["r", "read conditions", "wipe hidden"],
  );
  await api.get("/servers/one/tools");
  assert.deepEqual((await api.get("/servers/one/tools/names")).names, ["read", "wipe"]);
  assert.equal(server.seen.filter((x) => x.method === "tools/list").length, 1);
  const failed = await api.get("/servers/down/tools");
  assert.deepEqual(
    [failed.record, failed.tools.map((each) => each.name)],
    [null, ["delete_file", "read", "wipe"]],
  );
  await api.refuses(404, /no server/, "GET", "/servers/none/tools");
});

test("on stdio, a scan has a child of its own, which then ends", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.CALLGATE_ADMIN_TOKEN = "root";
  const client = workspace.piped(ALLOW_ALL, [...CLASSIC, "stdio"], "--admin", "0", "--name", "a b/c");
  const origin = await adminOriginOf(client.process);
  await client.initialize();
  const { tools, error } = await new Api(origin, bearer("root")).get("/servers/a%20b%2Fc/tools");
  assert.ok(tools.length > 0, error);
  await until(() => childrenOf(client.process.child.pid).length === 1);
  assert.deepEqual((await client.ask(request("ping"))).result, {});
});

test("a scan that hangs holds up neither the stop nor callgate's end", async (t) => {
  const { api, server, team } = await administered(t, ALLOW_ALL, { answer: () => {} });
  const scans = Array.from({ length: 20 }, () => api.send("GET", "/servers/one/tools").catch(() => ({})));
  await until(() => server.seen.length > 0);
  assert.equal((await Promise.race(scans)).status, 503);
  await api.ok("POST", "/pauses", { target: "all" });
  assert.equal(await team.process.stop(), 0);
  assert.ok((await Promise.all(scans)).every((reply) => reply.status !== 200));
});
