// Redis as a cluster, and under sentinels.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { freePort, Process, until } from "./callgate.js";
import { REDIS_SERVER } from "./redis.js";

const PASSWORD = "q8/Zx+1a=";

/** PORT and BUS in its settings become free ports. */
async function start(workspace, settings, flags = []) {
  const [port, bus] = [await freePort(), await freePort()];
  const all = [`port ${port}`, "bind 127.0.0.1", `dir ${workspace.folder}`, ...settings, ""];
  const process = new Process(
    REDIS_SERVER,
    [
      workspace.write(
        `${port}.conf`,
        all.join("\n").replaceAll(/\b(PORT|BUS)\b/g, (word) => (word === "BUS" ? bus : port)),
      ),
      ...flags,
    ],
    { stdio: ["ignore", "pipe", "pipe"] },
  );
  let output = "";
  process.child.stdout.on("data", (data) => (output += data));
  workspace.defer(() => process.stop("SIGKILL"));
  const cli = async (...words) =>
    (
      await promisify(execFile)("redis-cli", ["-p", port, "-a", PASSWORD, "--no-auth-warning", ...words])
    ).stdout.trim();
  await until(() => !process.running || /Ready to accept|Sentinel ID/.test(output));
  assert.ok(process.running, output + process.log);
  return {
    port,
    bus,
    process,
    cli,
    place: `127.0.0.1:${port}`,
    shows: (pattern, ...words) => until(async () => pattern.test(await cli(...words)), 30),
  };
}

const server = (workspace, ...settings) =>
  start(workspace, [
    `requirepass ${PASSWORD}`,
    `masterauth ${PASSWORD}`,
    'save ""',
    "dbfilename PORT.rdb",
    "repl-diskless-sync-delay 0",
    ...settings,
  ]);
const login = (workspace) => `default:\${file:${workspace.write("password", `${PASSWORD}\n`)}}`;

/** Three primaries. Its DSN names only the first. A node that is silent for `nodeTimeout` ms has failed. */
export async function cluster(workspace, nodeTimeout = 1000) {
  async function join() {
    const node = await server(
      workspace,
      "cluster-enabled yes",
      "cluster-port BUS",
      "cluster-config-file PORT.nodes",
      `cluster-node-timeout ${nodeTimeout}`,
    );
    for (const other of nodes) await other.cli("cluster", "meet", "127.0.0.1", node.port, node.bus);
    nodes.push(Object.assign(node, { id: await node.cli("cluster", "myid") }));
    return node;
  }
  const nodes = [];
  for (const range of [
    [0, 0],
    [1, 1],
    [2, 16383],
  ]) {
    const node = await join();
    await node.cli("cluster", "addslotsrange", ...range);
  }
  for (const node of nodes) await node.shows(/cluster_state:ok/, "cluster", "info");
  return {
    nodes,
    dsn: `redis://${login(workspace)}@${nodes[0].place}`,
    async addReplicaOf(primary) {
      const replica = await join();
      await replica.shows(new RegExp(primary.id), "cluster", "nodes");
      await replica.cli("cluster", "replicate", primary.id);
      await replica.shows(/master_link_status:up/, "info", "replication");
      for (const node of nodes) await node.shows(/slave/, "cluster", "nodes");
    },
    /** One key at a time, so that the slot is split for a while. */
    async move(slot, from, to) {
      await to.cli("cluster", "setslot", slot, "importing", from.id);
      await from.cli("cluster", "setslot", slot, "migrating", to.id);
      for (let key; (key = await from.cli("cluster", "getkeysinslot", slot, 1));)
        await from.cli("migrate", "127.0.0.1", to.port, key, 0, 5000, "auth", PASSWORD);
      for (const node of [to, from]) await node.cli("cluster", "setslot", slot, "node", to.id);
    },
  };
}

/** A primary, its replica and three sentinels. */
export async function sentinels(workspace) {
  const primary = await server(workspace);
  const replica = await server(workspace, `replicaof 127.0.0.1 ${primary.port}`);
  await replica.shows(/master_link_status:up/, "info", "replication");
  const watching = [
    `sentinel monitor main 127.0.0.1 ${primary.port} 2`,
    `sentinel auth-pass main ${PASSWORD}`,
    "sentinel down-after-milliseconds main 1000",
    "sentinel failover-timeout main 2000",
  ];
  const watchers = [];
  for (let n = 0; n < 3; n++) watchers.push(await start(workspace, watching, ["--sentinel"]));
  for (const watcher of watchers)
    await watcher.shows(/num-slaves\n1\nnum-other-sentinels\n2/, "sentinel", "master", "main");
  return {
    primary,
    replica,
    watchers,
    dsn: `redis+sentinel://${login(workspace)}@${watchers.map((each) => each.place)}/main`,
  };
}
