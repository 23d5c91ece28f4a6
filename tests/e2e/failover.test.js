// Limits and approvals under load, while a cluster moves a slot and while a primary is replaced.
import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pending } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { capped, load } from "./support/limits.js";
import { recorder } from "./support/recorder.js";
import { redis } from "./support/redis.js";
import { cluster, sentinels } from "./support/redis-groups.js";

const POLICY = `${capped(1_000_000)}  pay: {action: require_approval}\n`;

/** Two daemons, each under load. */
async function underLoad(workspace, dsn) {
  const server = await recorder(workspace);
  const state = ["--state-dsn", dsn];
  const start = () =>
    workspace.proxy(POLICY, server.url, "--name", "shop", "--approval-hold", "0s", ...state);
  const gates = [await start(), await start()];
  const ran = (tool) => server.calls.filter((x) => x.message.params.name === tool).length;
  const pay = () => Promise.all([...gates, ...gates].map((gate) => gate.post(call("pay"))));
  await pay();
  await workspace.runAside("approvals", "approve", (await pending(workspace, state))[0].id, ...state);
  const loads = gates.map((gate) => load(gate, "read", 2));
  const outcomes = () => loads.flatMap((each) => each.outcomes);
  return {
    pay,
    async goesOn() {
      for (const each of loads) {
        const from = each.outcomes.length;
        await until(() => each.outcomes.slice(from).filter((code) => code === "allowed").length >= 20, 30);
      }
    },
    /** A call that was refused for the store may stay charged, but none that ran may be uncharged. */
    async check() {
      await Promise.all(loads.map((each) => each.stop()));
      await pay();
      const { stdout } = await workspace.runAside("status", ...state);
      const used = Number(stdout.match(/ cap .* (\d+) +1000000/)[1]);
      const refused = outcomes().filter((code) => code !== "allowed").length;
      assert.ok(
        ran("read") <= used && used <= ran("read") + refused,
        `${ran("read")} ran, ${refused} refused, ${used} charged`,
      );
      assert.equal(ran("pay"), 1);
      return refused;
    },
  };
}

test("a cluster's slot moves back and forth, and no call is lost or counted twice", async (t) => {
  const workspace = new Workspace(t);
  const { nodes, dsn, move } = await cluster(workspace, 5000);
  const work = await underLoad(workspace, dsn);
  const slot = await nodes[2].cli("cluster", "keyslot", await nodes[2].cli("randomkey"));
  await work.goesOn();
  await Promise.all([move(slot, nodes[2], nodes[1]), sleep(30).then(work.pay)]);
  await work.goesOn();
  await nodes[2].shows(new RegExp(`${nodes[1].id}.* ${slot}`), "cluster", "nodes");
  await move(slot, nodes[1], nodes[2]);
  await work.goesOn();
  assert.equal(await work.check(), 0);
});

test("a cluster replaces a primary that has died", async (t) => {
  const workspace = new Workspace(t);
  const { nodes, dsn, addReplicaOf } = await cluster(workspace);
  await addReplicaOf(nodes[2]);
  const work = await underLoad(workspace, dsn);
  await work.goesOn();
  await work.pay();
  await nodes[2].process.stop("SIGKILL");
  await work.goesOn();
  await work.check();
});

for (const [what, failOver] of Object.entries({
  "has died": ({ primary }) => primary.process.stop("SIGKILL"),
  "still takes writes": ({ watchers }) => watchers[1].shows(/OK/, "sentinel", "failover", "main"),
})) {
  test(`sentinels replace a primary that ${what}`, async (t) => {
    const workspace = new Workspace(t);
    const group = await sentinels(workspace);
    const work = await underLoad(workspace, group.dsn);
    await group.watchers[0].process.stop("SIGKILL");
    await work.goesOn();
    await work.pay();
    await failOver(group);
    for (const watcher of group.watchers.slice(1))
      await watcher.shows(new RegExp(`${group.replica.port}`), "sentinel", "get-master-addr-by-name", "main");
    await work.goesOn();
    await work.check();
  });
}

test("a write waits for a replica, and a replica that is lost stops calls only for a moment", async (t) => {
  const workspace = new Workspace(t);
  const { replica, dsn } = await sentinels(workspace);
  const server = await recorder(workspace);
  const start = (query) =>
    workspace.proxy(POLICY, server.url, "--state-dsn", dsn + query, "--state-timeout", "1s");
  const [usual, strict] = [await start(""), await start("?replicas=1")];
  const outcome = async (gate) => (await gate.post(call("read"))).decision?.code ?? "allowed";
  // The replica has only half a second to confirm a write, which a busy machine may not give it.
  for (const gate of [usual, strict]) await until(async () => (await outcome(gate)) === "allowed");
  replica.process.child.kill("SIGSTOP");
  assert.equal(await outcome(usual), "state_unavailable");
  await until(async () => (await outcome(usual)) === "allowed");
  assert.equal(await outcome(strict), "state_unavailable");

  const wrong = await workspace.runAside("status", "--state-dsn", dsn.replace("/main", "/other"));
  assert.match(wrong.stderr, /knows no primary called "other"/);
});

test("a daemon that starts while the cluster is down finds its slot later", async (t) => {
  const workspace = new Workspace(t);
  const { nodes, dsn } = await cluster(workspace);
  await nodes[0].cli("cluster", "delslots", 0);
  await nodes[0].shows(/cluster_state:fail/, "cluster", "info");
  const gate = await workspace.proxy(
    POLICY,
    (await recorder(workspace)).url,
    "--state-dsn",
    dsn,
    "--state-timeout",
    "300ms",
  );
  await gate.process.logs(/CLUSTERDOWN/);
  await nodes[0].cli("cluster", "addslots", 0);
  await until(async () => !(await gate.post(call("read"))).decision);
});

test("several hosts that are no cluster are refused", async (t) => {
  const workspace = new Workspace(t);
  const { dsn, port } = await redis(workspace);
  assert.match(workspace.run("status", "--state-dsn", `${dsn},localhost:${port}`).stderr, /it is no cluster/);
});
