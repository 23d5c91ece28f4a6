// What /metrics shows, and to whom.
import assert from "node:assert/strict";
import test from "node:test";
import { freePort, READ_ONLY, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { administer, bearer, daemon } from "./support/team.js";

test("metrics need an admin token, and agents cannot grow their labels", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write(
    "p.yaml",
    "default: allow\ntools: {pay: {rules: [{action: require_approval}]}, wipe: {rules: [{action: deny}]}}\n",
  );
  const team = await daemon(workspace, {
    approvals: { hold: "0s" },
    admin: { listen: "127.0.0.1:0", token: "root", users: [{ name: "desk", token: "desk" }] },
    servers: {
      one: { url: server.url, policy: "p.yaml" },
      down: { url: `http://127.0.0.1:${await freePort()}/` },
    },
  });
  const [, url] = await team.process.logs(/metrics are at (\S+)/);
  for (let n = 0; n < 80; n++) await team.at("one").post(call(`made-up-${n}`));
  for (const tool of ["wipe", "pay"]) await team.at("one").post(call(tool));
  await team.at("down").post(call("read"));
  await administer(workspace, "pause", "--caller", "nobody");
  for (const headers of [{}, bearer("wrong")]) assert.equal((await fetch(url, { headers })).status, 401);
  assert.equal((await fetch(new URL("/readyz", url))).status, 200);
  const lines = (await (await fetch(url, { headers: bearer("desk") })).text()).split("\n");
  for (const start of [
    'calls_total{server="one",tool="(other)",outcome="allowed",code=""} 16',
    'calls_total{server="one",tool="wipe",outcome="denied"',
    'call_duration_seconds_count{server="one"} 80',
    'upstream_up{server="down"} 0',
    "approvals_pending 1",
    "auth_failures_total 2",
    "pauses 1",
    "store_up 1",
  ])
    assert.ok(
      lines.some((line) => line.startsWith(`callgate_${start}`)),
      `${start} in ${lines.join("\n")}`,
    );
});

test("the single-server form serves metrics too", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.env.CALLGATE_ADMIN_TOKEN = "root";
  const gate = await workspace.proxy(READ_ONLY, server.url, "--admin", "0", "--name", "one");
  await gate.post(call("read"));
  const [, url] = await gate.process.logs(/metrics are at (\S+)/);
  assert.match(
    await (await fetch(url, { headers: bearer("root") })).text(),
    /calls_total\{server="one",tool="read",outcome="allowed".* 1/,
  );
});
