// Servers that are commands, behind a listener.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ALLOW_ALL, until, Workspace } from "./support/callgate.js";
import { descendantsOf, exists, processesIn } from "./support/processes.js";
import { call, events, HELLO, modern, nextMessage, notification, request, result } from "./support/client.js";
import { CLASSIC, MODERN, UNTIDY } from "./support/official.js";

const start = (t, command = UNTIDY, ...flags) =>
  new Workspace(t).proxy(ALLOW_ALL, command, "--threads", "3", ...flags);
const report = async (gate, session, args, id) =>
  (await gate.post(call("t", args, id), session)).last.result.report;
const processesOf = async (gate, session, args) => processesIn(await report(gate, session, args));
const shared = (gate, args, id) => gate.post(...modern("tools/call", { name: "t", arguments: args }, id));
const gone = (...pids) => until(() => !pids.some(exists));

/** False if the process has gone. */
const statMatches = (pid, pattern) => spawnSync("grep", ["-q", pattern, `/proc/${pid}/stat`]).status === 0;

/** Each as its number and what it is open on. One that closes meanwhile is left out. */
const descriptors = (pid) =>
  spawnSync("find", [`/proc/${pid}/fd`, "-type", "l", "-printf", "%f %l\\n"], {
    encoding: "utf8",
  }).stdout.match(/^\d+ .+/gm);

test("an older child's error to server/discover is the 400 that makes a client fall back", async (t) => {
  const reply = await (await start(t, [...CLASSIC, "stdio"])).post(...modern("server/discover"));
  assert.deepEqual([reply.status, reply.last.error.code], [400, -32601]);
});

test("each session has a child, and DELETE leaves no process or descriptor behind", async (t) => {
  const gate = await start(t, [...UNTIDY, "stubborn"]);
  const before = descriptors(gate.process.child.pid);
  const sessions = [await gate.initialize(), await gate.initialize()];
  const reports = await Promise.all(
    sessions.map((session) => processesOf(gate, session, { grandchild: true })),
  );
  assert.notEqual(reports[0].pid, reports[1].pid);
  for (const session of sessions)
    assert.equal((await gate.post(undefined, session, { method: "DELETE" })).status, 200);
  assert.equal((await gate.post(call("t"), sessions[0])).status, 404);
  await gone(...reports.flatMap(({ pid, grandchild }) => [pid, grandchild]));
  const added = () => descriptors(gate.process.child.pid).filter((each) => !before.includes(each));
  // The first child brings about a watch on callgate's files, whose two descriptors stay.
  await until(() => added().length <= 2);
  assert.equal(added().filter((each) => each.endsWith("inotify")).length, 2);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`children and grandchildren do not outlive a ${signal}`, async (t) => {
    const gate = await start(t, [...UNTIDY, "stubborn"]);
    const { pid, grandchild } = await processesOf(gate, await gate.initialize(), { grandchild: true });
    await gate.process.stop(signal);
    // After a SIGKILL it falls to init to reap them, which a container's may not.
    const isDead = (each) => !exists(each) || (signal === "SIGKILL" && statMatches(each, ") Z"));
    await until(() => [pid, grandchild].every(isDead));
  });
}

test("a child's death answers its calls, ends its session and takes its grandchild along", async (t) => {
  const gate = await start(t);
  const session = await gate.initialize();
  const { grandchild } = await processesOf(gate, session, { grandchild: true });
  const stream = events(await gate.open(undefined, session, { method: "GET" }));
  const { status, last } = await gate.post(
    call("t", { exit: 3, stderr: "out of \x1b[31mluck" }, "mine"),
    session,
  );
  assert.deepEqual([status, last.id, /status 3/.test(last.error.message)], [502, "mine", true]);
  assert.deepEqual(
    [await nextMessage(stream), (await gate.post(call("t"), session)).status],
    [undefined, 404],
  );
  await gate.process.logs(/\[node \d+\] out of \S+\[31mluck/);
  assert.ok(!gate.process.log.includes("\x1b"));
  await gone(grandchild);
});

test("sessions are capped, a refused one holds no place, and an idle one ends", async (t) => {
  const gate = await start(t, UNTIDY, "--max-sessions", "2", "--idle-timeout", "3s");
  const refused = await gate.post(request("initialize", { refuse: true }));
  assert.deepEqual([refused.last.error.code, refused.headers["mcp-session-id"]], [-32601, undefined]);
  const listening = await gate.initialize();
  await gate.open(undefined, listening, { method: "GET" });
  const idle = await gate.initialize();
  assert.match((await gate.post(request("initialize", HELLO))).text, /--max-sessions/);
  const { pid } = await processesOf(gate, idle);
  await gone(pid);
  assert.deepEqual(
    [
      (await gate.post(call("t"), idle)).status,
      (await gate.post(call("t"), listening)).status,
      (await gate.post(call("t"))).status,
    ],
    [404, 200, 400],
  );
});

test("equal ids and tokens are kept apart, and come back as they were written", async (t) => {
  const gate = await start(t);
  const session = await gate.initialize();
  const body = (say, ms) =>
    `{"jsonrpc":"2.0","id":1.0,"method":"tools/call",\n"params":{"name":"t","arguments":{"say":"${say}","sleep":${ms}},"_meta":{"progressToken":12345678901234567890}}}`;
  const replies = await Promise.all([
    gate.post(body("slow", 300), session),
    gate.post(body("quick", 0), session),
  ]);
  assert.deepEqual(
    replies.map((reply) => [reply.events.length, reply.last.result.report.say]),
    [
      [2, "slow"],
      [2, "quick"],
    ],
  );
  assert.match(
    replies[0].events[0].data + replies[0].text,
    /"progressToken":12345678901234567890,.*"id":1\.0,/,
  );
});

test("a time-out cancels the child's call, and only answers that it asked for reach it", async (t) => {
  const gate = await start(t, UNTIDY, "--timeout", "3s");
  const session = await gate.initialize();
  assert.equal((await gate.post(call("t", { sleep: 60_000 }), session)).status, 504);
  await report(gate, session, { before: [request("ping", {}, "asked")] });
  for (const id of ["unasked", "asked", "asked"]) await gate.post(result({}, id), session);
  const { heard } = await report(gate, session);
  assert.equal(heard.find((each) => each.method === "notifications/cancelled").requestId, heard[2].id);
  assert.deepEqual(
    heard.filter((each) => !each.method),
    [{ id: "asked" }],
  );
});

test("a line that is garbled or too long fails its call alone", async (t) => {
  const gate = await start(t, UNTIDY, "--max-message", "1MiB");
  const session = await gate.initialize();
  assert.match((await gate.post(call("t", { garbled: true }), session)).last.error.message, /not valid JSON/);
  assert.match(
    (await gate.post(call("t", { say: "x", times: 2e6 }), session)).last.error.message,
    /--max-message/,
  );
  assert.equal((await report(gate, session, { say: "still here", debug: true })).say, "still here");
});

test("requests without a session share a child, and closing a stream cancels", async (t) => {
  const gate = await start(t);
  const subscription = await gate.open(...modern("subscriptions/listen", { notifications: {} }, "s"));
  assert.deepEqual((await nextMessage(events(subscription))).params._meta, {
    "io.modelcontextprotocol/subscriptionId": "s",
  });
  await gate.post(notification("notifications/cancelled", { requestId: "s" }), {
    "MCP-Protocol-Version": "2026-07-28",
  });
  const cancellations = async () =>
    (await shared(gate)).last.result.report.heard.filter((each) => each.requestId).length;
  assert.equal(await cancellations(), 0);
  subscription.destroy();
  await until(async () => (await cancellations()) === 1);
  assert.equal((await gate.post(...modern("prompts/list"))).status, 404);
});

test("the shared child is started again, ever more slowly while it is of no use", async (t) => {
  const gate = await start(t);
  const running = async () => processesIn((await shared(gate)).last.result.report).pid;
  const pid = await running();
  await shared(gate, { exit: 1 });
  assert.notEqual(await running(), pid);
  await until(async () => /keeps exiting/.test((await shared(gate, { exit: 1 })).text));
  await until(async () => (await sleep(50), (await shared(gate)).status === 200));
});

test("Mcp-Param headers are checked for a child, which cannot see them", async (t) => {
  const gate = await start(t, [...MODERN, "stdio"]);
  await gate.post(...modern("tools/list"));
  const [body, headers] = modern("tools/call", { name: "locate", arguments: { region: "eu" } });
  const wrong = await gate.post(body, { ...headers, "Mcp-Param-Region": "us" });
  assert.deepEqual([wrong.status, wrong.last.error.code], [400, -32020]);
  assert.equal((await gate.post(body, { ...headers, "Mcp-Param-Region": "eu" })).status, 200);
});

test("a child inherits no descriptor, no ignored signal and none of callgate's variables", async (t) => {
  const workspace = new Workspace(t);
  Object.assign(workspace.env, { CALLGATE_ADMIN_TOKEN: "ours", API_KEY: "theirs" });
  const proxy = workspace.spawn(workspace.commandLine(ALLOW_ALL, ["sleep", "600"]), {
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const { pid } = proxy.child;
  // An earlier child tries out the sandbox, and is gone at once.
  const isSleep = (id) => statMatches(id, "(sleep) S");
  const child = await until(() => descendantsOf(pid).find(isSleep));
  const about = (name) => fs.readFileSync(`/proc/${child}/${name}`, "utf8");
  assert.deepEqual(fs.readdirSync(`/proc/${child}/fd`), ["0", "1", "2"]);
  assert.match(about("status"), /SigIgn:.*0{7}\n/);
  assert.match(about("environ"), /API_KEY=theirs/);
  assert.doesNotMatch(about("environ"), /CALLGATE/);
});

test("a command that is missing is named, at the start and to the client", async (t) => {
  const gate = await start(t, ["no-such-server"]);
  const { status, text } = await gate.post(request("initialize", HELLO));
  assert.deepEqual(
    [status, /no-such-server/.test(text), /not installed/.test(gate.process.log)],
    [502, true, true],
  );
});
