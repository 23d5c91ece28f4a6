// The emergency stop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pending, records } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call, request } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { redis, STORES } from "./support/redis.js";

const ASKING = "default: allow\ntools: {wipe: {action: require_approval}}\n";

for (const [store, choose] of Object.entries(STORES)) {
  test(`${store}: a pause ends held calls and refuses others, until it is lifted`, async (t) => {
    const workspace = new Workspace(t);
    const [flags, server] = [await choose(workspace), await recorder(workspace)];
    const start = (name) => workspace.proxy(ASKING, server.url, "--name", name, ...flags);
    const [gate, other] = [await start("files"), await start("mail")];
    const held = gate.post(call("wipe"));
    await pending(workspace, flags);
    workspace.run("pause", "--server", "files", "--note", "incident 7", ...flags);
    assert.equal((await held).decision.code, "paused");
    assert.match((await (await start("files")).post(call("read"))).text, /paused calls: incident 7/);
    await until(
      async () => (await gate.post(request("resources/read", { uri: "a:b" }))).last.error?.code === -31001,
    );
    assert.equal((await other.post(call("read"))).decision, undefined);
    assert.match(workspace.run("status", ...flags).stdout, /PAUSED: server files, by \S+.*incident 7/);
    workspace.run("pause", "--caller", "anonymous", ...flags);
    await until(async () => (await other.post(call("read"))).decision);
    assert.match(
      workspace.run("resume", "--server", "files", ...flags).stdout,
      /caller anonymous: still paused/,
    );
    workspace.run("resume", "--caller", "anonymous", ...flags);
    await until(async () => !(await gate.post(call("read"))).decision);
    assert.deepEqual(
      records(workspace, "admin").map((record) => record.action),
      ["pause", "pause", "resume", "resume"],
    );
  });
}

test("a restart while Redis is down lifts no pause", async (t) => {
  const workspace = new Workspace(t);
  const [store, server] = [await redis(workspace), await recorder(workspace)];
  const start = () => workspace.proxy("default: allow\n", server.url, "--state-dsn", store.dsn);
  const first = await start();
  assert.equal(workspace.run("pause", "--server", "*", "--state-dsn", store.dsn).status, 2);
  workspace.run("pause", "--caller", 'jwt:CORP\\ann "a"', "--state-dsn", store.dsn);
  workspace.run("pause", "--all", "--state-dsn", store.dsn);
  await first.process.logs(/all: paused/);
  await first.process.stop();
  await store.stop();
  assert.equal((await (await start()).post(call("read"))).decision.code, "paused");
});
