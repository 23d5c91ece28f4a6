import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { BINARY } from "../../../tests/e2e/support/callgate.js";
import { expectAnswer } from "../rig/client.js";
import { connectMany } from "../rig/connection.js";
import { duration, medianOf, megabytes, verdict, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { guardedTool, halfOf, largeCall, LIST, RESULT, toolList } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";
import { repeat, repeatAcross } from "../rig/repeat.js";
import { cpuSeconds, peakBytes } from "../rig/usage.js";

const FACTOR = 10;
// Work that is linear still slows a little once it outgrows the processor's caches.
const TOLERATED = 12;

const withLarger = (usual) => [usual, usual * FACTOR];

/** `measure` gives the `seconds` and `bytes` for one of two inputs, which alternate. */
async function compare(what, rounds, [usual, larger], measure) {
  const pairs = await repeat(rounds, async () => [await measure(usual), await measure(larger)]);
  const both = (key, format) =>
    [0, 1].map((place) => format(medianOf(pairs, (pair) => pair[place][key]))).join(", ");
  const [time, memory] = ["seconds", "bytes"].map((key) =>
    medianOf(pairs, ([small, large]) => large[key] / small[key]),
  );
  const target = verdict("Linear", Math.max(time, memory) <= TOLERATED);
  return [
    what,
    both("seconds", duration),
    time.toFixed(1),
    both("bytes", megabytes),
    memory.toFixed(1),
    target,
  ];
}

async function policy(rig, { rounds, scale }) {
  const server = await startFixedServer(rig);
  const usual = 1000 * scale;
  async function load(count) {
    const entries = Array.from({ length: count }, (_, number) => [
      `tool_${number}`,
      guardedTool(`^[a-z]+-${number}$`),
    ]);
    const gate = await startGate(rig, server, {
      policy: { default: "deny", tools: Object.fromEntries(entries) },
    });
    const cost = { seconds: cpuSeconds(gate.pid), bytes: peakBytes(gate.pid) };
    await gate.process.stop();
    return cost;
  }
  return [await compare(`Starting with a policy of ${whole(usual)} tools`, rounds, withLarger(usual), load)];
}

/** Each size has a callgate of its own, since a peak never falls. */
async function relaying(rig, { rounds, turns }, what, exchanges) {
  const inputs = [];
  for (const { answer, ...exchange } of exchanges) {
    const gate = await startGate(rig, await startFixedServer(rig, { answer }), { threads: 1 });
    await expectAnswer(gate, exchange.body, exchange.expected);
    inputs.push({ gate, ...exchange });
  }
  async function relay({ gate, body, expected }) {
    const before = cpuSeconds(gate.pid);
    await expectAnswer(gate, body, expected);
    // The scheduler's count is exact only once the thread has left its core.
    await sleep(2);
    return { seconds: cpuSeconds(gate.pid) - before, bytes: peakBytes(gate.pid) };
  }
  return [await compare(what, rounds * turns, inputs, relay)];
}

function requestBody(rig, effort) {
  const exchanges = withLarger(100e3).map((bytes) => ({ body: largeCall(bytes), expected: RESULT }));
  return relaying(rig, effort, "A call of 100 KB", exchanges);
}

function listOfTools(rig, effort) {
  const lists = withLarger(1000).map(toolList);
  const exchanges = lists.map((answer) => ({ body: LIST, answer, expected: halfOf(answer) }));
  return relaying(rig, effort, "A list of 1,000 tools, of which half are taken out", exchanges);
}

/** Returns the callgate, stopped, that has recorded them. */
async function recordCalls(rig, server, count) {
  const gate = await startGate(rig, server, { audit: { arguments: "full" } });
  await repeatAcross(connectMany(rig, gate, 64), count, (connection) => connection.ask());
  await gate.process.stop();
  return gate;
}

async function runCommand(rig, words) {
  const began = performance.now();
  const command = rig.spawn([BINARY, ...words]);
  let bytes = 0;
  // Node does not pass on a child's resource usage, so the peak is read while it lives.
  const watching = setInterval(() => {
    if (command.running) bytes = Math.max(bytes, peakBytes(command.child.pid));
  }, 2);
  const status = await command.exited;
  clearInterval(watching);
  assert.equal(status, 0, command.log);
  return { seconds: (performance.now() - began) / 1000, bytes };
}

async function auditLog(rig, { rounds, scale }) {
  const server = await startFixedServer(rig);
  const usual = 10_000 * scale;
  const gates = [];
  for (const count of withLarger(usual)) gates.push(await recordCalls(rig, server, count));
  const commands = {
    "audit verify": () => [],
    "audit show": () => [],
    replay: (gate) => ["--strict", "-c", gate.policyFile],
  };
  const rows = [];
  for (const [name, flags] of Object.entries(commands)) {
    const read = (gate) =>
      runCommand(rig, [...name.split(" "), ...flags(gate), "--state-dir", gate.stateDir]);
    rows.push(await compare(`\`${name}\` on ${whole(usual)} calls`, rounds, gates, read));
  }
  return rows;
}

export default {
  title: "Growth",
  method: [
    `Each input at a usual size and at ${FACTOR} times that, alternating. Time is callgate's CPU time, or for a command, how long it runs.`,
    `Peak memory includes what callgate needs at rest. Linear means that neither ratio is over ${TOLERATED}, which allows for caches and noise.`,
  ],
  columns: ["Usual size", "Times", "Ratio", "Peak memory", "Ratio", "Target"],
  cases: { policy, body: requestBody, tools: listOfTools, log: auditLog },
};
