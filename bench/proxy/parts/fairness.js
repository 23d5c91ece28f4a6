import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { redis } from "../../../tests/e2e/support/redis.js";
import { openSession, send } from "../rig/client.js";
import { Connection, connectMany } from "../rig/connection.js";
import { asHolderOf, makeGrants, WITH_GRANTS } from "../rig/credentials.js";
import { duration, percentile, verdict, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { exportedRows, FULL_POLICY, largeCall, LIST, request, response, toolList } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";
import { repeat, repeatConcurrently } from "../rig/repeat.js";

const TOLERATED_SECONDS = 0.05;
const here = (name) => fileURLToPath(new URL(`../rig/${name}`, import.meta.url));

/** One call in ten has a new connection, and is too large to be free of the memory budget. */
async function quietCalls(rig, target, count) {
  const [kept] = connectMany(rig, target, 1);
  const body = largeCall(100e3);
  let made = 0;
  return repeat(count, async () => {
    await sleep(5);
    const began = performance.now();
    const connection = ++made % 10 === 0 ? new Connection(target, { body }) : kept;
    await connection.ask();
    if (connection !== kept) connection.close();
    return (performance.now() - began) / 1000;
  });
}

/** `arrange` returns the noisy caller's `server`, any `settings`, and a function that gives its `load`. */
function beside(what, arrange) {
  return async (rig, { rounds }) => {
    const { server = await startFixedServer(rig), settings, load } = await arrange(rig);
    const others = { quiet: (await startFixedServer(rig)).url };
    const gate = await startGate(rig, server, { ...WITH_GRANTS, others, ...settings });
    const [ann, bob] = await makeGrants(gate, 2);
    const quiet = asHolderOf(bob, { url: new URL("quiet", gate.url).href });
    const noise = await load(asHolderOf(ann, { url: gate.url }));
    const alone = percentile(await quietCalls(rig, quiet, 100 * rounds), 99);

    const noisy = fork(here("noise.js"));
    rig.defer(() => noisy.kill("SIGKILL"));
    noisy.send(noise);
    await sleep(500);
    const amid = percentile(await quietCalls(rig, quiet, 100 * rounds), 99);
    noisy.send("report");
    const [sent] = await once(noisy, "message");
    return [
      [
        what,
        whole(sent),
        duration(alone),
        duration(amid),
        verdict("50 ms more", amid - alone <= TOLERATED_SECONDS),
      ],
    ];
  };
}

const policyWith = (tools) => ({ ...FULL_POLICY, tools: { ...FULL_POLICY.tools, ...tools } });
const SMALL_BUDGET = { limits: { max_buffered: "64MiB" } };

async function manyTasks(rig) {
  const answer = response({ tasks: [{ taskId: "$request_id" }], task: { taskId: "$request_id" } });
  return {
    server: await startFixedServer(rig, { answer }),
    settings: { state: { dsn: (await redis(rig)).dsn } },
    async load(target) {
      await repeatConcurrently(10_000, () =>
        send(target, "POST", request("tools/call", { name: "get_task", task: {} })),
      );
      return { target, body: request("tasks/list", {}), connections: 300 };
    },
  };
}

const hungChild = () => ({
  server: { command: [process.execPath, here("fixed-child.js")] },
  settings: SMALL_BUDGET,
  load: async (target) => ({
    target: await openSession(target),
    body: largeCall(2e6),
    connections: 4,
    leavesAfterMs: 50,
  }),
});

const unreadLists = async (rig) => ({
  server: await startFixedServer(rig, { answer: toolList(40_000) }),
  settings: SMALL_BUDGET,
  load: (target) => ({ target, body: LIST, connections: 24, leavesAfterMs: 2000 }),
});

const redactedResults = async (rig) => ({
  server: await startFixedServer(rig, { answer: exportedRows(8e6, 100) }),
  settings: { policy: policyWith({ export: { redact: ["secrets"] } }) },
  load: (target) => ({ target, body: request("tools/call", { name: "export" }), connections: 4 }),
});

function costlyPattern() {
  const conditions = [{ path: "args.text", op: "regex", value: "(a|b)*a(a|b){200}c" }];
  const text = Array.from({ length: 1e6 }, () => (Math.random() < 0.5 ? "a" : "b")).join("");
  return {
    settings: { policy: policyWith({ check: { conditions } }) },
    load: (target) => ({
      target,
      body: request("tools/call", { name: "check", arguments: { text } }),
      connections: 4,
    }),
  };
}

const refusedCalls = () => ({
  load: (target) => ({ target, body: request("tools/call", { name: "unlisted" }), connections: 64 }),
});

const strangers = () => ({
  settings: { limits: { max_connections: 200 } },
  load: ({ url }) => ({ target: { url }, connections: 400, leavesAfterMs: 500 }),
});

export default {
  title: "A quiet caller beside a noisy one",
  method: [
    "The quiet caller makes a call every 5 ms, and each tenth has 100 KB and a new connection. Every one must succeed. The noisy caller",
    "repeats its request without a pause, from another process. Both share the cores with callgate's two threads and the servers.",
  ],
  columns: ["The noisy caller", "Its requests", "p99 alone", "p99 beside it", "Target"],
  cases: {
    "fair-tasks": beside("Has 10,000 tasks in Redis, and lists them on 300 connections", manyTasks),
    "fair-child": beside("Sends calls of 2 MB to a hung command", hungChild),
    "fair-unread": beside("Leaves lists of 8 MB unread on 24 connections", unreadLists),
    "fair-redact": beside("Has results of 8 MB redacted", redactedResults),
    "fair-pattern": beside("Sends 1 MB to a costly regular expression", costlyPattern),
    "fair-refused": beside("Floods with calls that are refused", refusedCalls),
    "fair-strangers": beside("Opens twice `max_connections` with no token", strangers),
  },
};
