// What each store does when things go wrong.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Process, ROOT, until, Workspace } from "./support/callgate.js";
import { certify } from "./support/certificates.js";
import { call, notification } from "./support/client.js";
import { capped, load, passed } from "./support/limits.js";
import { recorder } from "./support/recorder.js";
import { redis } from "./support/redis.js";
import { guarded } from "./support/setup.js";
import { DATABASE, sql } from "./support/sqlite.js";

const code = async (gate, tool, headers) =>
  (await gate.post(call(tool), headers)).decision?.code ?? "allowed";
const startOnce = (workspace, ...flags) =>
  workspace.run("-c", "policy.yaml", "--listen", "0", "--upstream", "http://127.0.0.1:1/mcp", ...flags);

async function lockDatabase(workspace) {
  const holder = new Process("sqlite3", [workspace.path(DATABASE)], { stdio: "pipe" });
  workspace.defer(() => holder.stop("SIGKILL"));
  holder.child.stdin.write(".timeout 5000\nBEGIN IMMEDIATE; SELECT 1;\n");
  await once(holder.child.stdout, "data");
  return holder;
}

async function withRedis(t, ...settings) {
  const workspace = new Workspace(t);
  const [store, server] = [await redis(workspace, ...settings), await recorder(workspace)];
  const start = (max, ...flags) =>
    workspace.proxy(
      capped(max),
      server.url,
      ...(flags.includes("--state-dsn") ? [] : ["--state-dsn", store.dsn]),
      ...flags,
    );
  return { workspace, store, server, start };
}

test("a locked database delays only the calls that need it, and then refuses them", async (t) => {
  const { gate, workspace } = await guarded(
    t,
    capped(5),
    undefined,
    "--threads",
    "1",
    "--state-timeout",
    "1500ms",
  );
  const holder = await lockDatabase(workspace);
  const waiting = code(gate, "read");
  assert.equal(await Promise.race([waiting, code(gate, "free")]), "allowed");
  assert.equal(await waiting, "state_unavailable");
  await holder.stop("SIGKILL");
  assert.equal(await passed(gate, 6), 5);
});

test("a call that is cancelled while it waits for the store is never sent, and costs nothing", async (t) => {
  const { gate, server, workspace } = await guarded(t, capped(1), undefined, "--state-timeout", "30s");
  const session = await gate.initialize();
  const holder = await lockDatabase(workspace);
  const twins = [gate.post(call("read"), session), gate.post(call("read"), session)];
  assert.equal((await Promise.race(twins)).status, 400);
  await gate.post(notification("notifications/cancelled", { requestId: 1 }), session);
  await holder.stop("SIGKILL");
  await Promise.all(twins);
  assert.deepEqual([server.calls.length, await passed(gate, 2)], [0, 1]);
});

test("a newer or damaged database stops the start, and is left as it is", async (t) => {
  const { gate, workspace } = await guarded(t, capped(5));
  await passed(gate, 1);
  assert.equal(fs.statSync(workspace.path(DATABASE)).mode & 0o777, 0o600);
  sql(workspace, "PRAGMA user_version = 2");
  assert.equal(await code(gate, "read"), "state_unavailable");
  await gate.process.stop();
  assert.match(startOnce(workspace).stderr, /format 2, from a newer callgate/);

  sql(workspace, "PRAGMA user_version = 1");
  const sound = fs.readFileSync(workspace.path(DATABASE));
  for (const damaged of [
    Buffer.alloc(0),
    Buffer.from("not a database".repeat(99)),
    sound.subarray(0, 5000),
    Buffer.from(sound).fill(7, 4096, 8192),
  ]) {
    workspace.write(DATABASE, damaged);
    const { status, stderr } = startOnce(workspace);
    assert.deepEqual([status, /state\.db is damaged/.test(stderr)], [1, true], stderr);
    assert.deepEqual(fs.readFileSync(workspace.path(DATABASE)), damaged);
  }
});

test("processes go on sharing one count after the folder is removed", async (t) => {
  const { gate, server, workspace } = await guarded(t, capped(2));
  workspace.remove(".local");
  const other = await workspace.proxy(capped(2), server.url);
  assert.deepEqual([await passed(gate, 1), await passed(other, 3), await passed(gate, 1)], [1, 1, 0]);
});

test("a database that is removed without its write-ahead log begins anew", async (t) => {
  const { gate, workspace, server } = await guarded(t, capped(3));
  assert.equal(await passed(gate, 4), 3);
  await gate.process.stop("SIGKILL");
  fs.rmSync(workspace.path(DATABASE));
  assert.equal(await passed(await workspace.proxy(capped(3), server.url), 4), 3);
});

test("a full Redis refuses new counts, and still serves what only reads or removes", async (t) => {
  const { workspace, store, start } = await withRedis(t, "--maxmemory-policy", "noeviction");
  const gate = await start(5);
  assert.equal(await passed(gate, 1), 1);
  store.cli("config", "set", "maxmemory", "1");
  assert.equal((await gate.post(call("read"))).decision.code, "state_unavailable");
  assert.match(
    (await workspace.runAside("reset", "--counter", "cap", "--state-dsn", store.dsn)).stdout,
    /cleared/,
  );
});

test("dead counters leave the database", async (t) => {
  const { gate, server, workspace } = await guarded(t, capped(5).replace("1h", "1ms"));
  await passed(gate, 1);
  await passed(await workspace.proxy(capped(5), server.url), 1);
  await until(() => sql(workspace, "SELECT count(*) FROM counters WHERE key LIKE '%0.001s%'") === "0");
});

test("with Redis stopped under load, calls that need it are refused, the rest pass, and it recovers", async (t) => {
  const { store, server, start } = await withRedis(t);
  const gate = await start(1_000_000);
  const [limited, free] = [load(gate, "read", 4), load(gate, "free", 2)];
  await until(() => limited.outcomes.length > 20);
  await store.stop();
  await until(() => limited.outcomes.slice(-20).every((each) => each === "state_unavailable"));
  const reads = () => server.calls.filter((x) => x.message.params.name === "read").length;
  const [readsBefore, freeBefore] = [reads(), free.outcomes.length];
  await until(() => free.outcomes.length > freeBefore + 50);
  assert.equal(reads(), readsBefore);
  await store.start();
  await until(() => limited.outcomes.slice(-20).every((each) => each === "allowed"));
  await Promise.all([limited.stop(), free.stop()]);
  assert.deepEqual(new Set(free.outcomes), new Set(["allowed"]));
  assert.ok(Number(store.cli("hget", store.cli("keys", "*counter*"), "value")) >= reads() * 1e6);
  await gate.process.logs(/store is unavailable[^]*store is back/);
});

test("a Redis that hangs or forgets the script is outlasted", async (t) => {
  const { store, start } = await withRedis(t);
  const gate = await start(9, "--state-timeout", "1s");
  store.cli("script", "flush");
  assert.equal(await code(gate, "read"), "allowed");
  store.process.child.kill("SIGSTOP");
  assert.equal(await code(gate, "read"), "state_unavailable");
  store.process.child.kill("SIGCONT");
  await until(async () => (await code(gate, "read")) === "allowed");
  assert.equal(await passed(gate, 9), 7, "the refused call cost nothing");
});

/** What happens while a charge waits in a Redis that hangs. Each ends with Redis awake. */
const HANGS = {
  "Redis wakes after an earlier poll has timed out": async (store, gate) => {
    await gate.logs(/store is unavailable/);
    store.child.kill("SIGCONT");
  },
  "Redis answers in time, and callgate stalls": async (store, gate) => {
    await sleep(200);
    gate.child.kill("SIGSTOP");
    store.child.kill("SIGCONT");
    await sleep(2200);
    gate.child.kill("SIGCONT");
  },
};

for (const [name, hang] of Object.entries(HANGS)) {
  test(`only calls that ran are charged if ${name}`, async (t) => {
    const { workspace, store, server } = await withRedis(t);
    // The mark is a second write, which must follow the charge.
    const gate = await workspace.proxy(capped(5, ", marks: [seen]"), server.url, "--state-dsn", store.dsn);
    assert.equal(await code(gate, "read"), "allowed");
    store.process.child.kill("SIGSTOP");
    // A poll goes out meanwhile, so its deadline comes well before the call's.
    await sleep(1000);
    await Promise.all([code(gate, "read"), hang(store.process, gate.process)]);
    await until(async () => (await code(gate, "read")) === "limit_exceeded");
    assert.equal(server.calls.length, 5);
    assert.doesNotMatch(gate.process.log, /by "marks"/);
  });
}

test("without Redis callgate starts, cannot check others' sessions, and may waive limits", async (t) => {
  const { store, start } = await withRedis(t);
  const older = await (await start(1)).initialize();
  await store.stop();
  const [closed, open] = [await start(1), await start(1, "--state-fail-mode", "open")];
  assert.equal((await closed.post(call("free"), older)).status, 503);
  const own = await closed.initialize();
  assert.deepEqual(
    [await code(closed, "free", own), await code(closed, "read", own)],
    ["allowed", "state_unavailable"],
  );
  assert.deepEqual([await passed(open, 3), await code(open, "other")], [3, "not_listed"]);
  await open.process.logs(/allowed "read" .* uncounted/);
  await store.start();
  await until(async () => (await closed.post(call("free"), older)).status === 200);
  assert.equal(await code(closed, "read", own), "allowed");
});

test("Redis keys have the prefix, a format and an expiry", async (t) => {
  const { workspace, store, start } = await withRedis(t);
  assert.deepEqual(
    [
      await passed(await start(1, "--state-prefix", "a:"), 2),
      await passed(await start(1, "--state-prefix", "b:"), 2),
    ],
    [1, 1],
  );
  const ttl = Number(store.cli("ttl", store.cli("keys", "a:callgate:counter:*")));
  assert.ok(ttl > 3500 && ttl <= 3600);
  store.cli("hset", "a:callgate:meta", "format", "2");
  const { status, stderr } = startOnce(workspace, "--state-dsn", store.dsn, "--state-prefix", "a:");
  assert.deepEqual([status, /newer callgate/.test(stderr)], [1, true]);
});

test("Redis is reached over verified TLS, as an ACL user, in the database that is named", async (t) => {
  const { certificate, key } = certify(new Workspace(t), "IP:127.0.0.1");
  const { workspace, store, server, start } = await withRedis(
    t,
    "--tls-cert-file",
    certificate,
    "--tls-key-file",
    key,
    "--tls-auth-clients",
    "no",
  );
  const manual = fs.readFileSync(`${ROOT}/docs/guides/state.md`, "utf8");
  const commands = manual.match(/ACL SETUSER[^`]*/)[0].match(/\+\w+/g);
  store.cli("acl", "setuser", "gate", "on", ">p@ss", "~callgate:*", ...commands);
  const dsn = (password) => ["--state-dsn", `rediss://gate:${password}@127.0.0.1:${store.port}/3`];
  for (const flags of [dsn("p%40ss"), [...dsn("hunter2"), "--ca-file", certificate]]) {
    const gate = await start(1, ...flags);
    assert.equal(await code(gate, "read"), "state_unavailable");
    assert.doesNotMatch(gate.process.log, /hunter2|p@ss|p%40ss/);
  }
  assert.equal(await passed(await start(1, ...dsn("p%40ss"), "--ca-file", certificate), 2), 1);
  assert.deepEqual([store.cli("dbsize"), store.cli("-n", "3", "dbsize")], ["0", "2"]);
  const flags = [...dsn("p%40ss"), "--ca-file", certificate];
  const asking = await workspace.proxy(
    "tools: {t: {action: require_approval}}",
    server.url,
    ...flags,
    "--approval-hold",
    "0s",
  );
  const { approvalId } = (await asking.post(call("t"))).decision;
  for (const words of [
    ["approvals", "approve", approvalId],
    ["pause", "--caller", "x"],
    ["resume", "--caller", "x"],
    ["status"],
    ["grants", "create", "ann", "--server", "*"],
  ])
    assert.equal(workspace.run(...words, ...flags).status, 0, words[0]);
  store.cli("acl", "setuser", "gate", "-persist");
  assert.equal(workspace.run("grants", "create", "bob", "--server", "*", ...flags).status, 0);
  assert.equal(await code(asking, "t"), "allowed");
});

test("Redis takes a password alone", async (t) => {
  const { store, start } = await withRedis(t, "--requirepass", "secret");
  assert.equal(await passed(await start(1, "--state-dsn", store.dsn.replace("//", "//:secret@")), 2), 1);
});
