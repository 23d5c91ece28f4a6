// The audit log of a running proxy.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { AUDIT, hasReserve, records } from "./support/audit.js";
import { ALLOW_ALL, BINARY, clientOf, Process, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { call, result, text } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

for (const flags of [[], ["--audit-sync"]]) {
  test(`a decision is written before its call, and a result after ${flags}`, async (t) => {
    const seen = [];
    const answers = [
      (x) => x.plainly(),
      (x) => x.send(result({ ...text("no"), isError: true })),
      (x) => x.socket.destroy(),
    ];
    const { gate, workspace } = await guarded(
      t,
      READ_ONLY,
      (x) => answers[seen.push(records(workspace, "decision").length) - 1](x),
      ...flags,
    );
    const trace = "0af7651916cd43dd8448eb211c80319c";
    for (const args of [{ a: 1, b: "swordfish" }, { b: "swordfish", a: 1 }, { a: 2 }])
      await gate.post(call("read", args), { traceparent: `00-${trace}-b7ad6b7169203331-01` });
    const { decision } = await gate.post(call("wipe"));
    await gate.process.stop();
    const decisions = records(workspace, "decision");
    assert.deepEqual(seen, [1, 2, 3]);
    assert.deepEqual(
      records(workspace, "result").map(({ id, ended }) => [id, ended]),
      ["result", "tool_error", "failed"].map((ended, n) => [decisions[n].id, ended]),
    );
    assert.deepEqual(
      [decisions[0].argument_keys, decisions[0].trace_id, decisions[3].id, decisions[3].code],
      [["a", "b"], trace, decision.id, "hidden"],
    );
    assert.deepEqual(
      decisions.map((each) => each.arguments_hash === decisions[0].arguments_hash),
      [true, true, false, false],
    );
    assert.doesNotMatch(JSON.stringify(decisions), /swordfish/);
    assert.equal(
      workspace.run("audit", "verify", "--head", gate.process.log.match(/audit head (\S+)\n$/)[1]).status,
      0,
    );
  });
}

test("values are recorded only as asked, with their secrets masked", async (t) => {
  const args = {
    to: "a",
    items: [{ price: 1, note: "n" }, { note: "m" }],
    token: "t",
    body: `key ${"ghp_".padEnd(40, "7")}`,
  };
  const masked = { token: "[masked]", body: "key [masked]" };
  for (const [choice, expected] of [
    ["full", { ...args, ...masked }],
    ["args.items[*].price,args.token,args.body,args.none", { items: [{ price: 1 }, null], ...masked }],
  ]) {
    const { gate, workspace } = await guarded(t, ALLOW_ALL, undefined, "--audit-arguments", choice);
    await gate.post(call("t", args));
    await gate.post(call("t", { body: "x".repeat(2e6) }));
    const [usual, huge] = records(workspace, "decision");
    assert.deepEqual(
      [usual.arguments, huge.arguments, huge.arguments_too_large],
      [expected, undefined, true],
    );
  }
});

test("reloads and failed authentication are recorded, the latter throttled, and a copy can go to stdout", async (t) => {
  const workspace = new Workspace(t);
  Object.assign(workspace.env, {
    CALLGATE_TOKEN: "right",
    CALLGATE_AUDIT_KEY_FILE: workspace.write("key", "a key"),
  });
  const flags = ["--listen", "0", "--threads", "1", "--audit-also", "stdout", "--audit-rotate", "1KiB"];
  const proxy = workspace.spawn(workspace.commandLine(READ_ONLY, "http://127.0.0.1:1/mcp", ...flags), {
    stdio: "pipe",
  });
  let copy = "";
  proxy.child.stdout.on("data", (data) => (copy += data));
  const gate = await clientOf(proxy);
  await Promise.all(
    Array.from({ length: 60 }, () => gate.post(call("read"), { Authorization: "Bearer hunter2" })),
  );
  workspace.write("policy.yaml", ALLOW_ALL);
  await proxy.logs(/reloaded/);
  await proxy.stop();
  const failures = records(workspace, "auth");
  assert.ok(
    failures.length < 40 &&
      failures.reduce((sum, each) => sum + each.unrecorded + (each.address ? 1 : 0), 0) === 60,
  );
  assert.notEqual(records(workspace, "reload")[0].policy, records(workspace, "start")[0].policy);
  assert.deepEqual([copy, /hunter2/.test(copy)], [workspace.run("audit", "show", "--json").stdout, false]);
  assert.ok(fs.readdirSync(workspace.path(AUDIT)).length > 1);
  assert.equal(workspace.run("audit", "verify").status, 0);
});

test("show filters, follows, and keeps the agent's text as text", async (t) => {
  const { gate, workspace } = await guarded(t, READ_ONLY);
  const { decision } = await gate.post(call('=cmd|"x"\x1b[2J'));
  await gate.post(call("read"));
  const show = (...flags) =>
    workspace
      .run("audit", "show", ...flags)
      .stdout.trimEnd()
      .split("\n");
  const tools = (...flags) =>
    show("--json", ...flags)
      .filter(Boolean)
      .map((line) => JSON.parse(line).tool[0]);
  assert.deepEqual(
    [
      tools("--outcome", "allowed"),
      tools("--id", decision.id),
      tools("--tool", "r*", "--since", "1h", "--caller", "anonymous"),
      tools("--until", "2020-01-01"),
      tools("--server", "other"),
    ],
    [["r"], ["="], ["r"], [], []],
  );
  assert.match(show("--format", "csv", "--id", decision.id)[1], /,"'=cmd\|""x""\\\S+2J",denied,not_listed,/);
  assert.ok(!show().join().includes("\x1b"));
  const follower = new Process(BINARY, ["audit", "show", "-f", "--type", "decision"], {
    env: workspace.env,
    stdio: "pipe",
  });
  workspace.defer(() => follower.stop("SIGKILL"));
  let shown = "";
  follower.child.stdout.on("data", (data) => (shown += data));
  await until(() => /read/.test(shown));
  await gate.post(call("later"));
  await until(() => /later/.test(shown));
  assert.equal(shown.trimEnd().split("\n").length, 4);
});

const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;
test(
  "a full disk refuses calls, and service returns with the space",
  { skip: !canMount && "unshare -Urm is not allowed here" },
  async (t) => {
    const workspace = new Workspace(t);
    const server = await recorder(workspace);
    fs.mkdirSync(workspace.path("disk"));
    const line = workspace.commandLine(ALLOW_ALL, server.url, "--listen", "0", "--state-dir", "disk/state");
    const proxy = new Process(
      "unshare",
      ["-Urm", "sh", "-c", 'mount -t tmpfs -o size=1m none disk && exec "$@"', "sh", BINARY, ...line],
      { cwd: workspace.folder, env: workspace.env },
    );
    workspace.defer(() => proxy.stop());
    const gate = await clientOf(proxy);
    const disk = `/proc/${proxy.child.pid}/cwd/disk`;
    const readiness = () => gate.post(undefined, {}, { method: "GET", path: "/readyz" });
    // Another thread takes the reserve, and reports another trouble if the disk is full by then.
    await until(() => hasReserve(`${disk}/state`));
    assert.throws(() => fs.writeFileSync(`${disk}/filler`, Buffer.alloc(2e6)), /ENOSPC/);
    const refused = await until(async () => ((reply) => reply.decision && reply)(await gate.post(call("t"))));
    const sent = server.calls.length;
    assert.deepEqual(
      [refused.decision.code, /audit log cannot be written/.test(refused.text)],
      ["state_unavailable", true],
    );
    assert.ok((await gate.post(call("t"))).decision && server.calls.length === sent);
    assert.match((await readiness()).text, /No space left/);
    fs.rmSync(`${disk}/filler`);
    await until(async () => (await readiness()).status === 200);
    assert.equal((await gate.post(call("t"))).decision, undefined);
    const inspect = (...words) => workspace.run("audit", ...words, "--state-dir", `${disk}/state`);
    assert.deepEqual(
      [
        inspect("verify").status,
        inspect("show", "--json", "--outcome", "allowed").stdout.split("\n").length - 1,
      ],
      [0, sent + 1],
    );
  },
);

test("after 100 kill -9 under load, every call has its record and no approval was used twice", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  const policy = "default: allow\ntools: {pay: {action: require_approval}}";
  const approver = new Process("sh", ["-c", 'yes a | "$0" approvals watch', BINARY], {
    env: workspace.env,
    detached: true,
  });
  const stopApprover = () => approver.running && process.kill(-approver.child.pid, "SIGKILL");
  workspace.defer(stopApprover);
  const callsOf = (name) => server.calls.filter((x) => x.message.params.name === name);
  let [serial, seed] = [0, 1];
  const lane = async () => {
    for (let round = 0; round < 50; round++) {
      const gate = await workspace.proxy(
        policy,
        server.url,
        "--approval-hold",
        "0s",
        "--audit-arguments",
        "full",
        "--threads",
        "2",
      );
      const loop = async (make) => {
        for (;;) await gate.post(make());
      };
      const loops = [0, 1, 2].flatMap((n) => [
        loop(() => call("read", { serial: serial++ })),
        loop(() => call("pay", { n: n % 2 })),
      ]);
      const ended = Promise.allSettled(loops);
      // On a busy machine, few rounds would otherwise last until a payment is approved.
      const before = callsOf("pay").length;
      if (round % 8 === 0) await until(() => callsOf("pay").length > before);
      seed = (seed * 48271) % 2147483647;
      await sleep(10 + (seed % 90));
      await gate.process.stop("SIGKILL");
      await ended;
    }
  };
  await Promise.all([lane(), lane()]);
  stopApprover();
  await approver.exited;

  const allowed = records(workspace, "decision").filter((each) => each.outcome === "allowed");
  const serials = new Set(allowed.map((each) => each.arguments.serial));
  const [reads, pays] = ["read", "pay"].map(callsOf);
  assert.deepEqual(
    reads.filter((x) => !serials.has(x.message.params.arguments.serial)),
    [],
  );
  const used = allowed.filter((each) => each.tool === "pay").map((each) => each.approval_id);
  assert.ok(
    reads.length > 100 && pays.length > 5 && pays.length <= used.length,
    `${reads.length} reads, ${pays.length} payments`,
  );
  assert.equal(new Set(used).size, used.length);
  const { status, stdout } = workspace.run("audit", "verify");
  assert.equal(status, 0, stdout);
});

test("a command without the log's key does not spoil it", async (t) => {
  const workspace = new Workspace(t);
  const key = ["--audit-key-file", workspace.write("key", "secret")];
  await (await workspace.proxy(ALLOW_ALL, (await recorder(workspace)).url, ...key)).process.stop();
  assert.match(workspace.run("pause", "--all").stderr, /not in the audit log/);
  assert.match(workspace.run("resume", "--all").stderr, /nothing was done/);
  assert.equal(workspace.run("resume", "--all", ...key).stdout, "all: resumed\n");
  assert.equal(workspace.run("audit", "verify", ...key).status, 0);
});

test("a log that is moved away goes on in its place", async (t) => {
  const { workspace, gate } = await guarded(t, ALLOW_ALL);
  fs.renameSync(workspace.path(AUDIT), workspace.path("moved"));
  await until(
    async () =>
      (await gate.post(call("read"))) &&
      fs.existsSync(workspace.path(AUDIT)) &&
      records(workspace, "decision").length > 0,
  );
});
