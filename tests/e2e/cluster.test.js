// Two daemons on one Redis, behind nginx.
import assert from "node:assert/strict";
import test from "node:test";
import { pending } from "./support/audit.js";
import { balancer } from "./support/balancer.js";
import { until, Workspace } from "./support/callgate.js";
import { call, text } from "./support/client.js";
import { capped, passed } from "./support/limits.js";
import { recorder } from "./support/recorder.js";
import { redis } from "./support/redis.js";
import { administer, daemon, grant } from "./support/team.js";

test("two daemons share sessions, grants, limits and approvals, and killing one loses none", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  const policy = workspace.write("p.yaml", `${capped(6)}  pay: {rules: [{action: require_approval}]}\n`);
  const config = {
    auth: { grants: true },
    state: { dsn: (await redis(workspace)).dsn },
    trusted_proxies: ["127.0.0.1"],
    approvals: { hold: "0s" },
    servers: { one: { url: server.url, policy } },
  };
  // Each has a state folder of its own, as on two machines.
  const nodes = [await daemon(new Workspace(t), config), await daemon(workspace, config)];
  const gate = await balancer(workspace, nodes);
  const [ann, bob] = [await grant(workspace, "ann"), await grant(workspace, "bob")];
  const session = await nodes[0].at("one").initialize(ann);
  assert.equal(await passed(gate, 4, session), 4);
  assert.equal((await nodes[0].at("one").post(call("pay"), session)).decision.code, "approval_pending");

  for (const node of nodes) assert.equal((await node.at("one").post(call("free"), bob)).status, 200);
  await administer(workspace, "grants", "revoke", "bob");
  for (const node of nodes)
    await until(async () => (await node.at("one").post(call("free"), bob)).status === 401);

  await nodes[0].process.stop("SIGKILL");
  assert.equal(await passed(gate, 4, session), 2);
  const [{ id }] = await pending(workspace, ["--server-config", "callgate.yaml"]);
  await administer(workspace, "approvals", "approve", id);
  assert.deepEqual((await gate.post(call("pay"), session)).last.result, text("done"));
  const sessions = server.calls
    .filter((x) => x.message.params.name !== "free")
    .map((x) => x.headers["mcp-session-id"]);
  assert.deepEqual([sessions.length, new Set(sessions).size], [7, 1]);
});
