// One caller's share of what all share, and work that is done off the loop.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { administered } from "./support/api.js";
import { pending, records } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call, framed, request, result, text } from "./support/client.js";
import { event, onCall, recorder } from "./support/recorder.js";
import { redis, STORES } from "./support/redis.js";
import { guarded } from "./support/setup.js";
import { sql } from "./support/sqlite.js";
import { daemon, grant } from "./support/team.js";

const HANGS = `require("readline").createInterface({ input: process.stdin }).once("line", (line) => {
  console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result: { protocolVersion: "2025-11-25" } }));
  process.stdin.pause();
  setInterval(() => {}, 1000);
});`;
const large = (bytes, id) => call("write", { text: "x".repeat(bytes) }, id);

/** Ann uses the server `noisy`, and Bob `other`. */
async function team(t, noisy, more) {
  const workspace = new Workspace(t);
  const server = typeof noisy === "function" ? await recorder(workspace, noisy) : undefined;
  const servers = {
    noisy: server ? { url: server.url } : noisy,
    other: { url: (await recorder(workspace)).url },
  };
  const gate = await daemon(workspace, { auth: { grants: true }, servers, ...(await more?.(workspace)) });
  const [ann, bob] = [await grant(workspace, "ann"), await grant(workspace, "bob")];
  const asBob = async (body) =>
    assert.deepEqual((await gate.at("other").post(body, bob)).last, result(text("done")));
  return { workspace, server, noisy: gate.at("noisy"), ann, bob, asBob };
}
const smallBudget = () => ({ limits: { max_buffered: "8MiB" } });

test("what a hung child has not read counts against its caller alone", async (t) => {
  const { noisy, ann, asBob, workspace } = await team(
    t,
    { command: [process.execPath, "-e", HANGS] },
    smallBudget,
  );
  const hello = await noisy.post(request("initialize", {}), ann);
  const session = { ...ann, "Mcp-Session-Id": hello.headers["mcp-session-id"] };
  const statuses = [];
  for (let id = 0; id < 20; id++) {
    const before = records(workspace, "decision").length;
    const seen = statuses.length;
    noisy.post(large(500e3, id), session).then(
      ({ status }) => statuses.push(status),
      () => statuses.push(429),
    );
    await until(() => statuses.length > seen || records(workspace, "decision").length > before);
  }
  assert.ok(
    statuses.length >= 14 && statuses.every((status) => status === 429 || status === 503),
    `${statuses}`,
  );
  await asBob(large(3e6));
});

test("lists that a client does not read count against it alone", async (t) => {
  const tools = Array.from({ length: 4000 }, (_, n) => ({ name: `t${n}`, description: "d".repeat(1500) }));
  const { noisy, ann, asBob, workspace } = await team(
    t,
    (x) => x.send(result({ tools })),
    () => ({ limits: { max_buffered: "32MiB" } }),
  );
  const heads = [];
  for (let i = 0; i < 12; i++) {
    const socket = noisy.connect();
    workspace.defer(() => socket.destroy());
    socket.write(framed(request("tools/list"), `Authorization: ${ann.Authorization}\r\n`, "/mcp/noisy"));
    await once(socket, "readable");
    heads.push(String(socket.read(12)));
  }
  assert.deepEqual([heads[0], heads.at(-1)], ["HTTP/1.1 200", "HTTP/1.1 429"]);
  await asBob(large(8e6));
});

test("strangers' connections give way to callers'", async (t) => {
  const { noisy, asBob, workspace } = await team(
    t,
    (x) => x.plainly(),
    () => ({ limits: { max_connections: 10 } }),
  );
  let closed = 0;
  for (let i = 0; i < 30; i++) {
    const socket = noisy
      .connect()
      .resume()
      .on("error", () => {})
      .on("close", () => (closed += 1));
    workspace.defer(() => socket.destroy());
    await once(socket, "connect");
  }
  await until(() => closed >= 19);
  await asBob(call("read"));
});

test("a list of tasks asks the store only about those that the server has listed", async (t) => {
  let store;
  const ids = Array.from({ length: 600 }, (_, n) => `t${n}`);
  const answer = (x) =>
    x.send(
      result(
        x.method === "tasks/list"
          ? { tasks: ids.map((taskId) => ({ taskId })) }
          : { task: x.message.params.arguments },
      ),
    );
  const { noisy, ann, bob } = await team(t, answer, async (workspace) => ({
    state: { dsn: (store = await redis(workspace)).dsn },
  }));
  for (const taskId of ["t0", "t300", "t599", "gone"]) await noisy.post(call("start", { taskId }), ann);
  const listed = async (caller) =>
    (await noisy.post(request("tasks/list"), caller)).last.result.tasks.map((task) => task.taskId);
  // Reading the whole collection would now fail, as its stray entry is no item.
  store.cli("hset", store.cli("keys", "*shelf:tasks*"), "stray", "no item");
  assert.deepEqual([await listed(ann), await listed(bob)], [["t0", "t300", "t599"], []]);
});

test("a flood of refusals is counted in a summary, whose id the agent is given", async (t) => {
  const { gate, workspace } = await guarded(t, "hide: [wipe]");
  const total = 1200;
  const replies = await gate.raw(
    framed(call("wipe")).repeat(total - 1) + framed(call("wipe"), "Connection: close\r\n"),
  );
  await gate.process.stop();
  const [summary] = records(workspace, "refusals");
  assert.deepEqual(
    [records(workspace, "decision").length + summary.count, summary.count > 100],
    [total, true],
  );
  assert.deepEqual(
    summary.kinds.map(({ tool, code, count }) => [tool, code, count]),
    [["wipe", "hidden", summary.count]],
  );
  assert.ok(replies.includes(summary.id));
  assert.match(
    workspace.run("audit", "show", "--type", "refusals").stdout,
    new RegExp(`count=${summary.count}`),
  );
  const replayed = JSON.parse(workspace.run("replay", "-c", "policy.yaml", "--json").stdout);
  assert.deepEqual([replayed.calls, replayed.unjudged[0].calls], [total, summary.count]);
});

test("a call that is costly to judge gets the same decisions, charges and approvals", async (t) => {
  const rules =
    '[{conditions: [{path: args.text, op: regex, value: "^x+$"}]}, {rate_limit: {max: 2, window: 1h}}, {action: require_approval}]';
  const { gate, server, workspace } = await guarded(t, `tools: {write: {rules: ${rules}}}`);
  assert.equal(
    (await gate.post(call("write", { text: "xy".repeat(150e3) }))).decision.code,
    "condition_failed",
  );
  for (const bytes of [300e3, 300e3 + 1]) {
    const reply = gate.post(large(bytes));
    await workspace.runAside("approvals", "approve", (await pending(workspace))[0].id);
    assert.deepEqual((await reply).last, result(text("done")));
  }
  assert.deepEqual(
    [(await gate.post(large(300e3))).decision.code, server.calls.length],
    ["limit_exceeded", 2],
  );
});

const COSTLY = `default: allow
tools: {check: {conditions: [{path: args.text, op: not_regex, value: "(a|b)*a(a|b){200}c"}]}}
`;
function costly(id, length = 200e3) {
  let seed = 1;
  const letter = () => "ab"[((seed = (seed * 48271) % 2147483647) >> 8) & 1];
  return call("check", { text: Array.from({ length }, letter).join("") }, id);
}

test("a call that waits for a thread is judged by the policy then in force, and not at all if its client leaves", async (t) => {
  const { gate, server, workspace } = await guarded(t, COSTLY, undefined, "--threads", "1");
  const sent = async (message) => {
    const socket = gate.connect();
    await new Promise((resolve) => socket.write(framed(message), resolve));
    await gate.post(call("read"));
    return socket;
  };
  const backlog = [];
  for (let i = 0; i < 100; i++) backlog.push(await sent(costly(i, 100e3)));
  const last = gate.post(call("wipe", { text: "x".repeat(300e3) }));
  for (let i = 0; i < 20; i++) await gate.post(call("read"));
  workspace.write("policy.yaml", `${COSTLY}hide: [wipe]`);
  await gate.process.logs(/reloaded/);
  for (const socket of backlog) socket.destroy();
  assert.equal((await last).decision.code, "hidden");
  assert.ok(server.calls.filter((x) => x.message.params.name === "check").length < 100);
});

test("another call is answered while a costly one is judged, and one whose client leaves is not sent", async (t) => {
  const { gate, server } = await guarded(t, COSTLY, undefined, "--threads", "1");
  // It leaves at once, as a stall of this process could outlast the judging.
  await new Promise((resolve) => gate.connect().end(framed(costly("left")), resolve));
  const staying = gate.post(costly("stayed"));
  await gate.post(call("read", {}, "quick"));
  await staying;
  assert.deepEqual(
    server.calls.map((x) => x.id),
    ["quick", "stayed"],
  );
});

test("large messages that are redacted off the loop keep their order on a stream", async (t) => {
  const log = (data) => event({ jsonrpc: "2.0", method: "notifications/message", params: { data } });
  const padding = "x ".repeat(20e3);
  const secret = `ghp_${"a1".repeat(18)}`;
  const answer = onCall((x) =>
    x.stream(log(`${padding}${secret}`) + log("small") + event(result(text(`${padding}${secret}`)))).end(),
  );
  const { gate } = await guarded(t, "tools: {read: {redact: [secrets]}}", answer);
  const messages = (await gate.post(call("read"))).events.map(({ data }) => JSON.parse(data));
  assert.deepEqual(
    messages.map((each) => each.params?.data ?? each.result.content[0].text),
    [`${padding}[masked]`, "small", `${padding}[masked]`],
  );
});

test("calls of one session share one fetch of the tools, which also answers for a tool that is not listed", async (t) => {
  const { gate, server } = await guarded(
    t,
    "tools: {'*': {validate: {required_args: true}}}\ndefault: allow",
  );
  const session = await gate.initialize();
  await gate.post(call("read"), session);
  for (const name of ["read", "absent", "absent"]) await gate.post(call(name), session);
  assert.deepEqual(
    [server.seen.filter((x) => x.method === "tools/list").length, server.calls.length],
    [1, 2],
  );
});

for (const [name, flagsOf] of Object.entries(STORES)) {
  test(`${name}: among many calls that wait, a decision and a pause reach theirs`, async (t) => {
    const workspace = new Workspace(t);
    const flags = await flagsOf(workspace);
    const { url } = await recorder(workspace);
    const gate = await workspace.proxy(
      "tools: {pay: {action: require_approval}}",
      url,
      "--approval-max-pending",
      "500",
      ...flags,
    );
    const replies = Array.from({ length: 200 }, (_, n) => gate.post(call("pay", { n })));
    await until(async () => (await pending(workspace, flags)).length === 200);
    const { id, arguments: args } = (await pending(workspace, flags))[100];
    await workspace.runAside("approvals", "approve", id, ...flags);
    assert.deepEqual((await replies[args.n]).last, result(text("done")));
    await workspace.runAside("pause", "--all", ...flags);
    assert.equal(
      (await Promise.all(replies)).filter((reply) => reply.decision?.code === "paused").length,
      199,
    );
  });
}

test("a limit from before the clock was put back is not shut for the length of the step", async (t) => {
  const workspace = new Workspace(t);
  const [store, { url }] = [await redis(workspace), await recorder(workspace)];
  const steps = {
    SQLite: (ms) => sql(workspace, `UPDATE counters SET opened = opened + ${ms}, ends = ends + ${ms}`),
    Redis: (ms) =>
      ["opened", "ends"].forEach((field) => store.cli("hincrby", store.cli("keys", "*counter*"), field, ms)),
  };
  for (const [name, stepBack] of Object.entries(steps)) {
    const gate = await workspace.proxy(
      // This window opens with the first call, where a calendar minute could end between two calls.
      "tools: {read: {rate_limit: {max: 1, window: 1m}}}",
      url,
      ...(name === "Redis" ? ["--state-dsn", store.dsn] : []),
    );
    const codes = [];
    for (const step of [0, 5000, 7_200_000, 0]) {
      if (step > 0) stepBack(step);
      codes.push((await gate.post(call("read"))).decision?.code ?? "ran");
    }
    assert.deepEqual(codes, ["ran", "limit_exceeded", "ran", "limit_exceeded"], name);
  }
});

test("a change that the store has not confirmed is recorded as that", async (t) => {
  const store = await redis(new Workspace(t));
  const { api, workspace } = await administered(t, "default: allow", {
    state: { dsn: store.dsn, timeout: "200ms" },
  });
  store.process.child.kill("SIGSTOP");
  await api.refuses(503, /may or may not/, "POST", "/pauses", { target: "all" });
  store.process.child.kill("SIGCONT");
  assert.deepEqual(
    records(workspace, "admin").map(({ action, target, unconfirmed }) => [action, target, unconfirmed]),
    [["pause", "all", true]],
  );
});
