// The audit log's folder: compressed files, deletion, and the room that is kept for administrators.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { administered } from "./support/api.js";
import { AUDIT, hasReserve, records } from "./support/audit.js";
import { ALLOW_ALL, BINARY, clientOf, Process, until, Workspace } from "./support/callgate.js";
import { call, framed } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const canMount = spawnSync("unshare", ["-Urm", "true"]).status === 0;

test("closed files are compressed, and are still shown, verified and found by the console", async (t) => {
  const { gate, workspace, api } = await administered(t, ALLOW_ALL, { audit: { rotate: "600KiB" } });
  const calls = Array.from({ length: 2000 }, (_, n) =>
    framed(call(`t${n}`), n === 1999 ? "Connection: close\r\n" : "", "/mcp/one"),
  );
  await gate.raw(calls.join(""));
  const names = () => fs.readdirSync(workspace.path(AUDIT));
  await until(
    () => names().length > 2 && names().filter((name) => !name.endsWith(".jsonl.zst")).length === 1,
  );
  const first = workspace.path(`${AUDIT}/${names()[0]}`);
  assert.ok(fs.statSync(first).size < 200e3);

  const shown = workspace.run("audit", "show", "--format", "csv", "--type", "decision").stdout;
  assert.deepEqual([shown.match(/,t\d+,/g).length, workspace.run("audit", "verify").status], [2000, 0]);
  // Each question reads the log for a bounded time, and says how far it has come.
  const { decisions } = await until(async () => {
    const activity = await api.get("/activity?tool=t500");
    return activity.progress === 100 && activity;
  });
  assert.deepEqual(
    decisions.map(({ record }) => record.tool),
    ["t500"],
  );

  const bytes = fs.readFileSync(first);
  for (const spoilt of [bytes.subarray(0, -100), Buffer.from(bytes).fill(0, 5000, 5010)]) {
    fs.writeFileSync(first, spoilt);
    const { status, stdout, stderr } = workspace.run("audit", "verify");
    assert.deepEqual([status, /000001/.test(stdout + stderr)], [1, true]);
  }
});

test("a call after the state folder is deleted has its record", async (t) => {
  const { gate, workspace } = await guarded(t, ALLOW_ALL);
  await gate.post(call("before"));
  await until(() => records(workspace, "result").length === 1);
  workspace.remove(`${AUDIT}/..`);
  await gate.post(call("after"));
  assert.deepEqual(
    records(workspace, "decision").map((record) => record.tool),
    ["after"],
  );
});

test(
  "on a full disk an administrator can still act, and it is recorded",
  { skip: !canMount && "unshare -Urm is not allowed here" },
  async (t) => {
    const workspace = new Workspace(t);
    fs.mkdirSync(workspace.path("disk"));
    const line = workspace.commandLine(
      ALLOW_ALL,
      (await recorder(workspace)).url,
      "--listen",
      "0",
      "--state-dir",
      "disk/state",
    );
    const mount = 'mount -t tmpfs -o size=2m none disk && exec "$@"';
    const proxy = new Process("unshare", ["-Urm", "sh", "-c", mount, "sh", BINARY, ...line], {
      cwd: workspace.folder,
      env: workspace.env,
    });
    workspace.defer(() => proxy.stop());
    const gate = await clientOf(proxy);
    const disk = `/proc/${proxy.child.pid}/cwd/disk`;
    await until(() => hasReserve(`${disk}/state`));
    assert.throws(() => fs.writeFileSync(`${disk}/filler`, Buffer.alloc(3e6)), /ENOSPC/);
    await until(async () => (await gate.post(call("t"))).decision);

    const inside = (...words) =>
      spawnSync(
        "nsenter",
        [
          "-t",
          proxy.child.pid,
          "-U",
          "-m",
          "-w",
          "--preserve-credentials",
          BINARY,
          ...words,
          "--state-dir",
          "disk/state",
        ],
        { env: workspace.env, encoding: "utf8" },
      );
    for (const command of ["pause", "resume"]) {
      const { status, stderr } = inside(command, "--all");
      assert.equal(status, 0, stderr);
    }
    assert.deepEqual(inside("audit", "show", "--type", "admin").stdout.match(/pause|resume/g), [
      "pause",
      "resume",
    ]);
    await until(async () => (await gate.post(call("t"))).decision?.code === "state_unavailable");
    fs.rmSync(`${disk}/filler`);
    await until(async () => !(await gate.post(call("t"))).decision && fs.existsSync(`${disk}/state/reserve`));
  },
);

test("a file that is being written cannot be taken for compression", async (t) => {
  const { gate, workspace } = await guarded(t, ALLOW_ALL);
  await gate.post(call("t"));
  const file = workspace.path(`${AUDIT}/${fs.readdirSync(workspace.path(AUDIT))[0]}`);
  const isFree = () => spawnSync("flock", ["--exclusive", "--nonblock", file, "true"]).status === 0;
  assert.equal(isFree(), false);
  await gate.process.stop();
  assert.equal(isFree(), true);
});

test("a reserve that was left empty is filled", async (t) => {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path(AUDIT), { recursive: true, mode: 0o700 });
  const reserve = workspace.write(`${AUDIT}/../reserve`, "");
  await workspace.proxy(ALLOW_ALL, (await recorder(workspace)).url);
  await until(() => fs.statSync(reserve).size > 0);
});
